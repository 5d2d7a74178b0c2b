"""The keys that servers have signed their item tokens with."""

from sqlalchemy import Column, Table, Text, select

from workbench.store.db.sql import Db, insert_rows, metadata

token_keys = Table("ticket_keys", metadata, Column("key", Text, primary_key=True))


def keep(db: Db, key: str) -> None:
    insert_rows(db, token_keys, [(key,)])


def keys(db: Db) -> list[str]:
    return list(db.scalars(select(token_keys.c.key)))
