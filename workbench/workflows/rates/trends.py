"""Pass rates over batches, and across failure modes."""

from collections.abc import Callable, Iterator
from itertools import islice

from workbench.calibration.pass_rate import ModeRate, PassRate
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Undefined
from workbench.store.data import batches
from workbench.store.data.batches import Batch
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import outcomes
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.workflows.data.listing import list_judges, list_modes
from workbench.workflows.judges.releasing import version_for_batch
from workbench.workflows.judges.versions import current_version
from workbench.workflows.rates.estimating import is_labelled_set, pass_rates_by

MOST_BATCHES = 24


def trend(store: Store, judge: str, *, last: int = MOST_BATCHES) -> list[PassRate]:
    """List the latest production batches, oldest first, each with the version of the judge that ran on it."""
    if last < 1:
        raise WorkbenchError("Ask for at least one batch.")
    version = current_version(store, judge)
    with store.read() as db:
        return list(islice(_newest_first(db, version), last))[::-1]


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


def _newest_first(db: Db, current: Version) -> Iterator[PassRate]:
    mode = modes.named(db, current.mode)
    rates_by: dict[int, Callable[[Batch], PassRate]] = {}
    for batch in reversed(batches.listed(db)):
        version = judged_by(db, current, batch)
        if version and not is_labelled_set(db, mode, batch):
            if version.id not in rates_by:
                rates_by[version.id] = pass_rates_by(db, version)
            yield rates_by[version.id](batch)


def judged_by(db: Db, current: Version, batch: Batch) -> Version | None:
    """Find the version that speaks for the batch, if any has run on it."""
    version = version_for_batch(db, current.judge, batch)
    return version if outcomes.tally(db, version, batch).unjudged < batch.size else None
