"""Pass rates over batches."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from workbench.calibration.pass_rate import PassRate
from workbench.core.errors import NotFoundError, WorkbenchError
from workbench.core.period import Period
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, outcomes
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.workflows.data.listing import list_judges
from workbench.workflows.judges.releasing import version_for_batch
from workbench.workflows.rates.evidence import RateReader, is_labelled_set
from workbench.workflows.rates.pooling import Pooler
from workbench.workflows.rates.timeline import DatedBatch, in_time_order

MOST_BATCHES = 24


def trend(store: Store, judge: str, *, last: int = MOST_BATCHES, by: str = "batch") -> list[PassRate]:
    """List the latest production batches, oldest first, each with the version of the judge that ran on it.

    With `by="week"`, each point pools the traces of one week instead.
    """
    if last < 1:
        raise WorkbenchError("Ask for at least one batch.")
    newest_first = {"batch": _batches_newest_first, "week": _weeks_newest_first}
    if by not in newest_first:
        raise NotFoundError("unit of a trend", by, newest_first)
    with store.read() as db:
        return list(islice(newest_first[by](db, judge), last))[::-1]


def has_judged_batch(store: Store) -> bool:
    """Say whether any judge has verdicts on a production batch."""
    judges = list_judges(store)
    with store.read() as db:
        return any(next(_judged_batches(db, version.judge), None) for version in judges)


def _judged_batches(db: Db, judge: str) -> Iterator[tuple[DatedBatch, Version]]:
    """Yield the production batches that the judge has run on, newest first, with the version that ran."""
    mode = modes.named(db, judge_versions.named(db, judge).mode)
    for dated in reversed(in_time_order(db)):
        batch = dated.batch
        version = version_for_batch(db, judge, batch)
        if outcomes.tally(db, version, batch).unjudged < batch.size and not is_labelled_set(db, mode, batch):
            yield dated, version


def _batches_newest_first(db: Db, judge: str) -> Iterator[PassRate]:
    readers: dict[int, RateReader] = {}
    for dated, version in _judged_batches(db, judge):
        if version.id not in readers:
            readers[version.id] = RateReader(db, version)
        rate = readers[version.id].of_batch(dated.batch)
        yield replace(rate, day=dated.middle[:10], is_dated_by_import=dated.is_dated_by_import)


def _weeks_newest_first(db: Db, judge: str) -> Iterator[PassRate]:
    """Batches with no times are pooled by the week of their import, apart from the dated traces."""
    pooler, in_week = Pooler(db, judge), defaultdict(list)
    for batch in pooler.production_batches():
        days = [day for day in pooler.days_in(batch) if day]
        for week in {Period.week_of(day) for day in days or [batch.time[:10]]}:
            in_week[str(week.since), not days].append(batch)
    for (monday, is_dated_by_import), chosen in sorted(in_week.items(), reverse=True):
        if is_dated_by_import:
            rate = pooler.of_batches(f"Imported in the week of {monday}", chosen, Period())
        else:
            rate = pooler.of_batches(f"Week of {monday}", chosen, Period.week_of(monday))
        if rate.tally.unjudged < rate.size:
            yield replace(rate, day=monday, is_dated_by_import=is_dated_by_import)
