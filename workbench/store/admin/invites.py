"""Who has been invited. Only a hash of each link's token is kept, so a copy of the project lets nobody in."""

from dataclasses import dataclass
from hashlib import sha256

from sqlalchemy import Column, ColumnElement, Integer, Table, Text, insert, select, update

from workbench.core.users import Role
from workbench.store.db.sql import Db, metadata, now, replace_rows

invites = Table(
    "invites",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("token_hash", Text, nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("created", Text, nullable=False),
    Column("revoked", Text),
)
# One row: where the app was last served to others, which is where links made outside the app lead.
site = Table("site", metadata, Column("id", Integer, primary_key=True), Column("url", Text, nullable=False))


@dataclass(frozen=True, slots=True)
class Invite:
    name: str
    role: Role
    created: str
    revoked: str | None


def add(db: Db, name: str, role: Role, token: str) -> None:
    db.execute(insert(invites).values(token_hash=_hashed(token), name=name, role=role, created=now()))


def revoke(db: Db, name: str) -> bool:
    """Stop this person's link, and return whether they had one that worked."""
    working = (invites.c.name == name) & invites.c.revoked.is_(None)
    return db.execute(update(invites).where(working).values(revoked=now())).rowcount > 0


def listed(db: Db) -> list[Invite]:
    """List each person's latest invite."""
    return list({invite.name: invite for invite in _invites(db)}.values())


def with_token(db: Db, token: str) -> Invite | None:
    return next(iter(_invites(db, invites.c.token_hash == _hashed(token))), None)


def site_url(db: Db) -> str | None:
    url: str | None = db.scalar(select(site.c.url))
    return url


def set_site_url(db: Db, url: str) -> None:
    replace_rows(db, site, [(1, url)])


def _invites(db: Db, *where: ColumnElement[bool]) -> list[Invite]:
    query = select(*invites.c["name", "role", "created", "revoked"]).where(*where).order_by(invites.c.id)
    return [Invite(row.name, Role(row.role), row.created, row.revoked) for row in db.execute(query)]


def _hashed(token: str) -> str:
    """Hash a token. Tokens are long and random, so a fast hash with no salt is enough."""
    return sha256(token.encode()).hexdigest()
