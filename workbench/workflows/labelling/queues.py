"""What to label next, asking the experts for labels, and how far the labelling has come."""

from dataclasses import dataclass

from workbench.core.errors import NotFoundError, WorkbenchError
from workbench.core.labels import Mode, Queue
from workbench.store.data import batches
from workbench.store.db.database import Store
from workbench.store.labelling import counts, label_requests, modes, progress, queues
from workbench.store.notes import confirming
from workbench.workflows.judges.releasing import version_for_batch
from workbench.workflows.labelling import shortlists
from workbench.workflows.labelling.label_session import LabelSession, Offer, Source
from workbench.workflows.labelling.labelling import as_labeller, note_offers
from workbench.workflows.labelling.leases import ClientState, script_holder

MAX_AT_ONCE = 500
_MOST_TRACES_COUNTED = 5000
_PICKING = (Queue.RANDOM, Queue.SEARCH, Queue.SIMILAR, Queue.FLAGGED)


@dataclass(frozen=True, slots=True)
class LabellingProgress:
    mode: Mode
    own: int  # this user's labels
    labelled: int  # traces with anyone's label
    traces: int | None  # None where there are too many for labelling them all to be a goal
    audit_labelled: int
    audit_drawn: int  # 0 where no audit is under way
    to_confirm: int  # noted traces of promoted groups
    left_to_others: int  # audit draws on which this user has seen a verdict or another person's label
    to_relabel: int
    skipped: int  # by this user
    conflicts: int | None  # None for labellers


def next_to_label(
    store: Store,
    mode: str,
    queue: str = "next",
    *,
    count: int = 1,
    batch: str | None = None,
    text: str = "",
    judge: str | None = None,
    labeller: str | None = None,
) -> list[Offer]:
    """Return the traces at the head of a queue, which are kept from other labellers for a short while.

    The queues are next, random, audit, relabel, search (with `text`), similar, flagged (with `judge`),
    skipped and adjudication. Give the labels with `add_label`, or import them.
    """
    if queue not in set(Source):
        raise NotFoundError("queue", queue, (source.value for source in Source))
    store = as_labeller(store, labeller)
    session = LabelSession(store, mode, Source(queue), batch, text, judge)
    offers = session.next_items(ClientState(script_holder(store.user.name), checked_count(count)))
    note_offers(store, mode, offers)
    picked = {offer.trace.id: offer.queue for offer in offers if offer.queue in _PICKING}
    if picked:
        with store.write() as db:
            label_requests.record_offers(db, modes.named(db, mode), picked)
    return offers


def request_flagged(store: Store, judge: str, *, count: int = 30, batch: str | None = None) -> int:
    """Put unlabelled traces that a judge has failed into the experts' queue, unmarked. Return how many."""
    Source.FLAGGED.require_open_to(store.user)
    with store.read() as db:
        within = batches.named(db, batch) if batch else None
        version = version_for_batch(db, judge, within)
        mode = modes.named(db, version.mode)
        ids = shortlists.flagged(db, mode, store.user.name, within, version, checked_count(count))
    with store.write() as db:
        label_requests.add(db, mode, ids, Queue.FLAGGED)
    return len(ids)


def labelling_progress(store: Store, mode: str) -> LabellingProgress:
    """Count what is labelled, and what waits in the audit, relabel, skipped and adjudication queues."""
    user = store.user
    with store.read() as db:
        failure_mode = modes.named(db, mode)
        audit_labelled, audit_drawn = progress.audit(db, failure_mode)
        mode_counts, conflicts = counts.of(db, failure_mode), None
        if Source.ADJUDICATION.open_to(user):
            conflicts = queues.length(db, queues.conflicts(failure_mode))
        return LabellingProgress(
            failure_mode,
            own=progress.own_count(db, failure_mode, user.name),
            labelled=mode_counts.labelled,
            traces=progress.trace_count(db, _MOST_TRACES_COUNTED),
            audit_labelled=audit_labelled,
            audit_drawn=audit_drawn,
            to_confirm=queues.length(db, confirming.to_confirm(failure_mode, user.name)),
            left_to_others=queues.length(db, queues.left_to_others(failure_mode, user.name)),
            to_relabel=mode_counts.to_relabel,
            skipped=queues.length(db, queues.skipped(failure_mode, user.name)),
            conflicts=conflicts,
        )


def checked_count(count: int) -> int:
    if not 1 <= count <= MAX_AT_ONCE:
        raise WorkbenchError(f"Ask for 1 to {MAX_AT_ONCE} traces at a time, not {count}.")
    return count
