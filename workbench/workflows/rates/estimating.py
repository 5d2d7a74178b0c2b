"""A batch's pass rate: as the judge saw it, corrected, and audited."""

from workbench.calibration.pass_rate import PassRate
from workbench.store.data import batches
from workbench.store.data.batches import Batch
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.workflows.judges.releasing import version_for_batch
from workbench.workflows.rates.evidence import RateReader
from workbench.workflows.rates.evidence import is_labelled_set as is_labelled_set


def estimate(store: Store, judge: str, batch: str, *, version: int | None = None) -> PassRate:
    """Return the batch's observed, corrected and audited pass rates. `.pass_rate` is the one to quote.

    They are those of the version that judged the batch, unless `version` names another.
    """
    with store.read() as db:
        named = batches.named(db, batch)
        return pass_rate_of(db, version_for_batch(db, judge, named, version), named)


def pass_rate_of(db: Db, version: Version, batch: Batch) -> PassRate:
    return RateReader(db, version).of_batch(batch)
