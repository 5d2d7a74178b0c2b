"""How a batch differs from its baseline."""

from workbench.calibration.difference import Difference, difference
from workbench.core.errors import WorkbenchError
from workbench.store.data import batches
from workbench.store.db.database import Store
from workbench.workflows.judges.versions import current_version
from workbench.workflows.rates.estimating import pass_rate_of
from workbench.workflows.rates.trends import judged_by


def compare_batches(store: Store, judge: str, batch: str, baseline: str) -> Difference:
    """Subtract the baseline's pass rate from the batch's. The interval allows for shared calibration."""
    if batch == baseline:
        raise WorkbenchError("The baseline is the batch itself. Name another batch.")
    version = current_version(store, judge)
    with store.read() as db:
        pair = [batches.named(db, name) for name in (batch, baseline)]
        rates = [pass_rate_of(db, judged_by(db, version, side) or version, side) for side in pair]
    return difference(*rates)
