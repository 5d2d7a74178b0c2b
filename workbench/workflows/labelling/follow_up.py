"""What follows from new labels, however they arrived."""

from workbench.store.db.database import Store
from workbench.store.labelling import label_requests


def follow_up(store: Store, log_end: int) -> None:
    """Draw the next round of any audit that the labels after `log_end` have finished a round of."""
    with store.read() as db:
        is_of_an_audit = label_requests.audit_labelled_after(db, log_end)
    if is_of_an_audit:
        from workbench.workflows.rates.audit_rounds import continue_audits  # NumPy is slow to load

        continue_audits(store, log_end)
