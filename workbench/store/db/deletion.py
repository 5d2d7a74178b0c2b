"""Removes a batch's traces from every table."""

from collections.abc import Iterable, Sequence

from sqlalchemy import ColumnElement, Engine, Select, Table, delete, exists, func, select, update

from workbench.core.hashing import trace_key
from workbench.store.data import search_index
from workbench.store.data.batches import Batch, batches, members
from workbench.store.data.traces import traces
from workbench.store.db import quotations
from workbench.store.db.engines import autocommit
from workbench.store.db.quotations import Quotations
from workbench.store.db.schema import whole_schema
from workbench.store.db.sql import Db
from workbench.store.db.statistics import forget_deleted_text
from workbench.store.judges.judge_versions import Version, judges, versions
from workbench.store.labelling import counts
from workbench.store.notes import notes
from workbench.store.pairs.comparisons import outputs, outputs_in
from workbench.store.runs import replies


def _only_in(batch: Batch) -> Select[int]:
    here, other = members.alias(), members.alias()
    elsewhere = exists().where(other.c.trace_key == here.c.trace_key, other.c.batch_id != batch.id)
    return select(here.c.trace_key).where(here.c.batch_id == batch.id, ~elsewhere)


def _doomed_in(table: Table, batch: Batch) -> ColumnElement[bool]:
    """Pick the table's rows that go with the batch.

    A system leaves its comparison with its batch, even where other batches keep its answers.
    """
    about = table.c.trace_key.in_(_only_in(batch))
    if table is outputs:
        return about | outputs_in(batch.name)
    return about


def rows_about(db: Db, batch: Batch) -> dict[str, int]:
    """Count the rows that would go with the batch, in each table that points at traces."""
    return {
        table.name: db.execute(
            select(func.count()).select_from(table).where(_doomed_in(table, batch))
        ).scalar_one()
        for table in whole_schema().sorted_tables
        if "trace_key" in table.c
    }


def takes_any(db: Db, batch: Batch, trace_ids: Iterable[str]) -> bool:
    """Whether any of these traces would go with the batch."""
    doomed = _only_in(batch)
    among_them = doomed.where(doomed.selected_columns.trace_key.in_(map(trace_key, trace_ids)))
    return bool(db.scalar(select(among_them.exists())))


def quotations_of(db: Db, batch: Batch, quoting_versions: Sequence[Version]) -> Quotations:
    doomed_outputs = select(outputs.c.id).where(_doomed_in(outputs, batch))
    return quotations.find(db, _only_in(batch), doomed_outputs, quoting_versions)


def delete_batch(db: Db, batch: Batch) -> None:
    doomed = _only_in(batch)
    replies.forget(db, doomed)
    search_index.forget(db, doomed)
    for table in whole_schema().sorted_tables:
        if "trace_key" in table.c and table is not members:
            db.execute(delete(table).where(_doomed_in(table, batch)))
    counts.discard_all(db)
    notes.drop_empty_groups(db)
    db.execute(delete(traces).where(traces.c.key.in_(doomed)))
    db.execute(delete(batches).where(batches.c.id == batch.id))


def delete_versions(db: Db, doomed: Iterable[Version]) -> None:
    """Delete judge versions. A judge falls back to its latest version, or goes too if it has none."""
    db.execute(delete(versions).where(versions.c.id.in_([version.id for version in doomed])))
    of_judge = versions.c.judge_id == judges.c.id
    db.execute(delete(judges).where(~exists().where(of_judge)))
    latest = select(func.max(versions.c.number)).where(of_judge).scalar_subquery()
    orphaned = ~exists().where(of_judge, versions.c.number == judges.c.current_number)
    db.execute(update(judges).where(orphaned).values(current_number=latest))
    counts.discard_all(db)  # their validations went too


def scrub(engine: Engine) -> None:
    """Rewrite the database's files, since deleted rows linger in free space and in the log."""
    with autocommit(engine) as db:
        if engine.name == "sqlite":
            db.exec_driver_sql("VACUUM")
            db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
        else:
            db.exec_driver_sql(f"VACUUM {', '.join(whole_schema().tables)}")
            forget_deleted_text(db, whole_schema().tables)


def keepers(db: Db, batch: Batch) -> list[str]:
    """Name the other batches that hold any of this one's traces."""
    other = members.alias()
    shared = select(other.c.batch_id).join_from(members, other, other.c.trace_key == members.c.trace_key)
    holding = batches.c.id.in_(shared.where(members.c.batch_id == batch.id))
    return list(
        db.scalars(select(batches.c.name).where(holding, batches.c.id != batch.id).order_by(batches.c.id))
    )
