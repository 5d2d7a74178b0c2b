"""Every table of the store, for code that treats the database as a whole."""

import pkgutil
from importlib import import_module

from sqlalchemy import MetaData, select

from workbench import store
from workbench.store.sql import Db, metadata


def whole_schema() -> MetaData:
    for module in pkgutil.iter_modules(store.__path__, f"{store.__name__}."):
        import_module(module.name)
    return metadata


def is_empty(db: Db) -> bool:
    return not any(db.scalar(select(select(table).exists())) for table in whole_schema().sorted_tables)
