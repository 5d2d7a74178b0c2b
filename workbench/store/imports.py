"""What an import compares its rows with. Nothing here is for showing."""

from collections.abc import Collection, Iterator, Mapping

from sqlalchemy import select

from workbench.core.hashing import ids_by_key
from workbench.core.labels import Mode, Part
from workbench.core.verdicts import Verdict
from workbench.store.judges import Version
from workbench.store.outcomes import VERDICTS, outcomes
from workbench.store.splits import splits
from workbench.store.sql import Db, chunks
from workbench.store.traces import traces


def texts(db: Db) -> Iterator[tuple[str, str, str | None]]:
    """Every trace's id, question and answer."""
    yield from db.execute(select(*traces.c["id", "question", "answer"]).execution_options(yield_per=5000))


def in_test(db: Db, mode: Mode, ids: Collection[str]) -> set[str]:
    id_of = ids_by_key(ids)
    query = select(splits.c.trace_key).where(splits.c.mode_id == mode.id, splits.c.part == Part.TEST)
    return {
        id_of[key] for keys in chunks(id_of) for key in db.scalars(query.where(splits.c.trace_key.in_(keys)))
    }


def same_verdicts(db: Db, version: Version, given: Mapping[str, Verdict]) -> dict[str, bool]:
    """For each of these traces that has a Pass or a Fail already, whether it is the one given."""
    id_of = ids_by_key(given)
    query = select(outcomes.c.trace_key, outcomes.c.result).where(
        outcomes.c.version_id == version.id, outcomes.c.result.in_(list(VERDICTS))
    )
    return {
        id_of[key]: given[id_of[key]].value == result
        for keys in chunks(id_of)
        for key, result in db.execute(query.where(outcomes.c.trace_key.in_(keys)))
    }
