"""A batch's pass rate: as the judge saw it, corrected, and audited."""

from collections.abc import Sequence

from workbench.calibration.pass_rate import PassRate
from workbench.core.errors import WorkbenchError
from workbench.core.period import Day, Period
from workbench.store.data import batches
from workbench.store.data.batches import Batch
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.workflows.judges.releasing import version_for_batch
from workbench.workflows.rates.evidence import RateReader
from workbench.workflows.rates.pooling import Pooler


def estimate(
    store: Store,
    judge: str,
    batch: str | Sequence[str] | None = None,
    *,
    since: Day | None = None,
    until: Day | None = None,
    version: int | None = None,
) -> PassRate:
    """Return the batch's observed, corrected and audited pass rates. `.pass_rate` is the one to quote.

    A list of batches is pooled. `since` and `until` are the first and the last day, in UTC, of the traces to
    pool: those of the batches, or else of every production batch. The rates are those of the version that
    judged the traces, unless `version` names another.
    """
    names, period = batch_names(batch), Period.of(since, until)
    if not (names or period):
        raise WorkbenchError("Name a batch, or a range of days.")
    with store.read() as db:
        if period or len(names) > 1:
            return Pooler(db, judge, version).of_choice(names, period)
        named = batches.named(db, names[0])
        return pass_rate_of(db, version_for_batch(db, judge, named, version), named)


def batch_names(batch: str | Sequence[str] | None) -> list[str]:
    return [batch] if isinstance(batch, str) else list(dict.fromkeys(batch or ()))


def pass_rate_of(db: Db, version: Version, batch: Batch) -> PassRate:
    return RateReader(db, version).of_batch(batch)
