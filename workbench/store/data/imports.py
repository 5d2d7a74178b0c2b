"""What an import compares its rows with. Nothing here is for showing."""

from collections.abc import Collection, Iterable, Iterator

from sqlalchemy import Select, exists, func, select

from workbench.core.hashing import ids_by_key, trace_key
from workbench.core.labels import Mode, Part, Queue
from workbench.core.verdicts import Cause, Outcome
from workbench.store.data.batches import Batch, members
from workbench.store.data.traces import TRACES_AT_ONCE, traces
from workbench.store.db.sql import Db, chunks
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.outcomes import OUTCOME_COLUMNS, VERDICTS, as_outcome, outcomes
from workbench.store.labelling.labels import labels
from workbench.store.labelling.modes import modes
from workbench.store.labelling.splits import splits


def _ids_selected(db: Db, query: Select[int], ids: Collection[str]) -> set[str]:
    """Return those of the ids whose keys a query of trace keys selects."""
    id_of = ids_by_key(ids)
    column = query.selected_columns.trace_key
    return {id_of[key] for keys in chunks(id_of) for key in db.scalars(query.where(column.in_(keys)))}


def texts(db: Db) -> Iterator[tuple[int, str, str | None]]:
    """Every trace's key, question and answer."""
    query = select(*traces.c["key", "question", "answer"])
    yield from db.execute(query.execution_options(yield_per=TRACES_AT_ONCE))


def sizes(db: Db, ids: Collection[str]) -> dict[str, int]:
    """Count the characters of those of these traces that are stored."""
    text = traces.c.question + func.coalesce(traces.c.answer, "") + traces.c.details
    query = select(traces.c.id, func.length(text))
    return {
        id_: size
        for keys in chunks(map(trace_key, ids))
        for id_, size in db.execute(query.where(traces.c.key.in_(keys)))
    }


def ids_of(db: Db, keys: Iterable[int]) -> dict[int, str]:
    query = select(traces.c.key, traces.c.id)
    return {key: id_ for some in chunks(keys) for key, id_ in db.execute(query.where(traces.c.key.in_(some)))}


def in_test(db: Db, mode: Mode, ids: Collection[str]) -> set[str]:
    query = select(splits.c.trace_key).where(splits.c.mode_id == mode.id, splits.c.part == Part.TEST)
    return _ids_selected(db, query, ids)


def in_a_split(db: Db, ids: Collection[str]) -> set[str]:
    return _ids_selected(db, select(splits.c.trace_key).where(splits.c.mode_id.in_(select(modes.c.id))), ids)


def copies_of_rows(db: Db, batch: Batch | None, ids: Collection[str]) -> set[str]:
    """Pick the traces that may be a file's rows with other columns: labelled in a file, or in this batch."""
    imported = select(labels.c.trace_key).where(
        labels.c.mode_id.in_(select(modes.c.id)), labels.c.queue.in_([Queue.IMPORT, Queue.HUNTED])
    )
    copies = _ids_selected(db, imported, ids)
    if batch:
        copies |= _ids_selected(db, select(members.c.trace_key).where(members.c.batch_id == batch.id), ids)
    return copies


def recurring_hashes(db: Db, batch: Batch) -> set[str]:
    """The content hashes of the batch's traces whose id is that hash with a suffix."""
    query = select(traces.c.content_hash).join_from(members, traces, traces.c.key == members.c.trace_key)
    is_repeat = traces.c.id.startswith(traces.c.content_hash + "-")
    return set(db.scalars(query.where(members.c.batch_id == batch.id, is_repeat).distinct()))


def borrowed(db: Db, batch: Batch, keys: Collection[int]) -> list[int]:
    """Pick the keys that are in this batch and in an earlier one."""
    other = members.alias()
    earlier = exists().where(other.c.trace_key == members.c.trace_key, other.c.batch_id < batch.id)
    query = select(members.c.trace_key).where(members.c.batch_id == batch.id, members.c.trace_key.in_(keys))
    return list(db.scalars(query.where(earlier)))


def verdicts(db: Db, version: Version, ids: Collection[str]) -> dict[str, Outcome]:
    """Fetch the outcomes of those traces that have a Pass, a Fail or a score."""
    id_of = ids_by_key(ids)
    query = select(outcomes.c.trace_key, *OUTCOME_COLUMNS).where(
        outcomes.c.version_id == version.id, outcomes.c.result.in_([*VERDICTS, Cause.NO_THRESHOLD.value])
    )
    return {
        id_of[key]: as_outcome(values)
        for keys in chunks(id_of)
        for key, *values in db.execute(query.where(outcomes.c.trace_key.in_(keys)))
    }
