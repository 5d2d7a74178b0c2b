"""The browsers in which the owner is signed in.

No backup or copy holds these rows. Each token is hashed together with the project's location, so that a copy
made by other means, such as of the folder, lets nobody in either.
"""

from hashlib import sha256

from sqlalchemy import Column, Table, Text, delete, insert, select

from workbench.store.db.sql import Db, metadata, now

sign_ins = Table(
    "owner_sign_ins",
    metadata,
    Column("token_hash", Text, primary_key=True),
    Column("created", Text, nullable=False),
)


def add(db: Db, project: str, token: str) -> None:
    db.execute(insert(sign_ins).values(token_hash=_hashed(project, token), created=now()))


def time_of(db: Db, project: str, token: str) -> str | None:
    created: str | None = db.scalar(
        select(sign_ins.c.created).where(sign_ins.c.token_hash == _hashed(project, token))
    )
    return created


def remove(db: Db, project: str, token: str) -> None:
    db.execute(delete(sign_ins).where(sign_ins.c.token_hash == _hashed(project, token)))


def remove_all(db: Db) -> None:
    db.execute(delete(sign_ins))


def _hashed(project: str, token: str) -> str:
    return sha256(f"{project}\n{token}".encode()).hexdigest()
