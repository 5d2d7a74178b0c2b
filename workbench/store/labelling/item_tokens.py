"""The keys that servers have signed their tickets with."""

from sqlalchemy import Column, Table, Text, select

from workbench.store.db.sql import Db, insert_rows, metadata

ticket_keys = Table("ticket_keys", metadata, Column("key", Text, primary_key=True))


def keep(db: Db, key: str) -> None:
    insert_rows(db, ticket_keys, [(key,)])


def keys(db: Db) -> list[str]:
    return list(db.scalars(select(ticket_keys.c.key)))
