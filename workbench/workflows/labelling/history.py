"""A labeller's own labels, as My labels lists them."""

from dataclasses import dataclass
from math import ceil

from workbench.core.errors import WorkbenchError
from workbench.core.labels import FinalLabel, Label
from workbench.core.traces import Trace
from workbench.store.data import traces
from workbench.store.db.database import Store
from workbench.store.labelling import modes, progress
from workbench.workflows.labelling.labelling import checked_choice

PAGE_SIZE = 15


@dataclass(frozen=True, slots=True)
class OwnLabels:
    labels: list[tuple[Label, Trace]]
    total: int
    pages: int
    overruled: dict[str, FinalLabel]  # by the uid of each label that lost; never one in the test split


def own_labels(store: Store, mode: str, *, page: int = 1, choice: str | None = None) -> OwnLabels:
    """List a page of the user's labels that stand, newest first. `choice` keeps the passes or the fails."""
    if page < 1:
        raise WorkbenchError(f"Pages are counted from 1, so there is no page {page}.")
    only = checked_choice(choice) if choice else None
    with store.read() as db:
        failure_mode = modes.named(db, mode)
        offset = (page - 1) * PAGE_SIZE
        listed, total = progress.own_page(db, failure_mode, store.user, only, offset, PAGE_SIZE)
        shown = traces.by_id(db, (label.trace_id for label in listed))
        overruled = progress.overruled(db, failure_mode, listed)
    with_traces = [(label, shown[label.trace_id]) for label in listed]
    return OwnLabels(with_traces, total, ceil(total / PAGE_SIZE), overruled)
