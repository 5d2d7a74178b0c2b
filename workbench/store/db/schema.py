"""Every table of the store, for code that treats the database as a whole, such as deletion."""

from sqlalchemy import MetaData, select

from workbench.store import probes, scores
from workbench.store.admin import invites, sign_ins
from workbench.store.data import (
    batches,
    earlier_traces,
    editions,
    reruns,
    search_backlog,
    search_index,
    traces,
)
from workbench.store.db.sql import Db, metadata
from workbench.store.judges import (
    cross_validated,
    judge_versions,
    outcomes,
    releases,
    seal,
    validations,
    worn_tests,
)
from workbench.store.labelling import counts, held_out, item_tokens, labels, modes, parts, sightings, splits
from workbench.store.notes import groups, notes, readings
from workbench.store.pairs import comparisons, pair_labels, pair_seal, pair_splits
from workbench.store.rates import all_mode_audits, audits, lost_audits, paired_audits
from workbench.store.runs import jobs, readers, replies

# Importing a module registers its tables. A test holds this list against the tables that the migrations make.
TABLE_MODULES = (
    all_mode_audits,
    audits,
    batches,
    comparisons,
    counts,
    cross_validated,
    earlier_traces,
    editions,
    groups,
    held_out,
    invites,
    judge_versions,
    labels,
    lost_audits,
    modes,
    notes,
    outcomes,
    pair_labels,
    pair_seal,
    pair_splits,
    paired_audits,
    parts,
    probes,
    readers,
    readings,
    releases,
    replies,
    reruns,
    jobs,
    scores,
    seal,
    search_backlog,
    search_index,
    sightings,
    sign_ins,
    splits,
    item_tokens,
    traces,
    validations,
    worn_tests,
)


def whole_schema() -> MetaData:
    return metadata


def is_empty(db: Db) -> bool:
    """Whether the project holds no work. Serving it and inviting people leave it empty."""
    access = (invites.invites, invites.site, sign_ins.sign_ins)
    work = (table for table in whole_schema().sorted_tables if table not in access)
    return not any(db.scalar(select(select(table).exists())) for table in work)
