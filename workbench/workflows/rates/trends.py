"""Pass rates over batches, and across failure modes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from workbench.calibration.pass_rate import ModeRate, PassRate
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Undefined
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, outcomes
from workbench.store.labelling import modes
from workbench.workflows.data.listing import list_judges, list_modes
from workbench.workflows.judges.releasing import version_for_batch
from workbench.workflows.rates.evidence import RateReader, is_labelled_set
from workbench.workflows.rates.timeline import in_time_order

MOST_BATCHES = 24


def trend(store: Store, judge: str, *, last: int = MOST_BATCHES) -> list[PassRate]:
    """List the latest production batches, oldest first, each with the version of the judge that ran on it."""
    if last < 1:
        raise WorkbenchError("Ask for at least one batch.")
    with store.read() as db:
        return list(islice(_batches_newest_first(db, judge), last))[::-1]


def overview(store: Store) -> list[ModeRate]:
    """List every failure mode's pass rate, on the latest batch that each of its judges has run on."""
    rows = []
    for mode in list_modes(store):
        judges = list_judges(store, mode.name)
        if not judges:
            rows.append(ModeRate(mode.name, "", Undefined("It has no judge yet.")))
        for version in judges:
            rates = trend(store, version.judge, last=1)
            latest = next(iter(rates), Undefined("Run the judge on a production batch."))
            rows.append(ModeRate(mode.name, version.judge, latest))
    return rows


def _batches_newest_first(db: Db, judge: str) -> Iterator[PassRate]:
    mode = modes.named(db, judge_versions.named(db, judge).mode)
    readers: dict[int, RateReader] = {}
    for dated in reversed(in_time_order(db)):
        batch = dated.batch
        version = version_for_batch(db, judge, batch)
        if outcomes.tally(db, version, batch).unjudged == batch.size or is_labelled_set(db, mode, batch):
            continue
        if version.id not in readers:
            readers[version.id] = RateReader(db, version)
        rate = readers[version.id].of_batch(batch)
        yield replace(rate, day=dated.middle[:10], is_dated_by_import=dated.is_dated_by_import)
