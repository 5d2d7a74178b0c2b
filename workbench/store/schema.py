"""Every table of the store, for code that treats the database as a whole, such as deletion."""

from sqlalchemy import MetaData, select

from workbench.store import (
    audits,
    batches,
    comparisons,
    invites,
    judges,
    labels,
    modes,
    outcomes,
    pair_labels,
    pair_seal,
    pair_splits,
    probes,
    replies,
    runs,
    scores,
    seal,
    splits,
    tickets,
    traces,
    validations,
)
from workbench.store.sql import Db, metadata

# Importing a module registers its tables. A test holds this list against the tables that the migrations make.
TABLE_MODULES = (
    audits,
    batches,
    comparisons,
    invites,
    judges,
    labels,
    modes,
    outcomes,
    pair_labels,
    pair_seal,
    pair_splits,
    probes,
    replies,
    runs,
    scores,
    seal,
    splits,
    tickets,
    traces,
    validations,
)


def whole_schema() -> MetaData:
    return metadata


def is_empty(db: Db) -> bool:
    return not any(db.scalar(select(select(table).exists())) for table in whole_schema().sorted_tables)
