"""Which reply reader each judge's stored results were read with."""

from sqlalchemy import Column, Table, Text, select

from workbench.store.db.sql import Db, metadata, replace_rows

readers = Table(
    "reply_readers",
    metadata,
    Column("results", Text, primary_key=True),
    Column("fingerprint", Text, nullable=False),
)


def fingerprint_of(db: Db, results: str) -> str | None:
    fingerprint: str | None = db.scalar(select(readers.c.fingerprint).where(readers.c.results == results))
    return fingerprint


def save(db: Db, results: str, fingerprint: str) -> None:
    replace_rows(db, readers, [(results, fingerprint)])
