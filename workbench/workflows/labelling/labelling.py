"""Giving and correcting labels."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.hashing import trace_key
from workbench.core.labels import Choice, Label, Mode, Part, Queue, standing
from workbench.core.names import checked_name
from workbench.core.steps import steps_of
from workbench.core.text import checked_text
from workbench.core.traces import Trace
from workbench.core.users import User
from workbench.store.data import traces
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.labelling import label_requests, labels, modes, queues, splits
from workbench.store.notes import confirming
from workbench.workflows.labelling.follow_up import follow_up
from workbench.workflows.labelling.label_session import Offer, Source
from workbench.workflows.labelling.leases import release, script_holder

MAX_REASON_LENGTH = 2000

# The queue of each trace that the library has offered, by project, mode, labeller and trace id.
_offered: dict[tuple[str, str, str, str], Queue] = {}


class Submission(NamedTuple):
    """An entry for the log, on a trace that was offered when the log ended at `log_end`."""

    mode: str
    label: Label
    log_end: int
    replaces: str | None = None  # the uid of the entry that it changes or undoes


def add_label(
    store: Store,
    mode: str,
    trace_id: str,
    choice: str,
    reason: str = "",
    *,
    labeller: str | None = None,
    queue: str | None = None,
    step: int | None = None,
) -> Label:
    """Give one trace a pass or a fail, skip it, or undo its label. It replaces the labeller's earlier one.

    `queue` says how the trace was picked, and "adjudication" makes the label final. By default it is the
    queue that offered or requested the trace, else "import". With a fail, `step` is the number of the first
    wrong step.
    """
    store = as_labeller(store, labeller)
    name, chosen = store.user.name, checked_choice(choice)
    if queue not in (None, *Queue):
        raise WorkbenchError(f"There is no queue named {queue!r}. Choose from: {', '.join(Queue)}.")
    with store.write() as db:
        failure_mode = modes.named(db, mode)
        picked = queue or _offered.get((store.name, mode, name, trace_id))
        origin = Queue(picked or _requested(db, failure_mode, name, trace_id))
        version = failure_mode.criteria.version
        label = Label(trace_id, name, chosen, version, origin, reason.strip(), step=step)
        _check(store.user, failure_mode, label, traces.by_id(db, [trace_id]))
        log_end = labels.last_id(db)
        labels.append(db, failure_mode, [label])
        saved = labels.on_trace(db, failure_mode, trace_id)[-1]
    follow_up(store, log_end)
    _offered.pop((store.name, mode, name, trace_id), None)
    release((store.name, mode), script_holder(name), trace_id)  # another labeller may be wanted on it
    return saved


def correct_label(
    store: Store, mode: Mode, label: Label, choice: Choice, reason: str, step: int | None
) -> Label:
    """Replace one of the user's labels. `mode` is as they saw it, and its meaning must not have changed."""
    if choice is not Choice.FAIL:
        step = None
    is_unedited = "".join(reason.split()) == "".join(label.reason.split())  # a text box drops line breaks
    if choice is not label.choice and is_unedited:
        reason = ""  # it explained the other choice
    version = mode.criteria.version
    corrected = Label(
        label.trace_id, store.user.name, choice, version, label.queue, reason.strip(), step=step
    )
    with store.write() as db:
        current = modes.named(db, mode.name)
        if current.criteria.meaning != mode.criteria.meaning:
            raise WorkbenchError(
                "The definition has changed, so this was not saved. Read the new one, then save again."
            )
        _check(store.user, current, corrected, traces.by_id(db, [label.trace_id]))
        log_end = labels.last_id(db)
        labels.append(db, current, [corrected])
    follow_up(store, log_end)
    return corrected


def save_labels(store: Store, submissions: Sequence[Submission]) -> dict[str, str]:
    """Write labels in order and in the user's name, once per uid. Return why, by uid, for those refused."""
    refused: dict[str, str] = {}
    by_mode: defaultdict[str, list[Submission]] = defaultdict(list)
    for submission in submissions:
        by_mode[submission.mode].append(submission)
    with store.write() as db:
        log_end = labels.last_id(db)
        known = traces.by_id(db, (submission.label.trace_id for submission in submissions))
        for name, of_mode in by_mode.items():
            mode = modes.find(db, name)
            if mode is None:
                refused |= {sent.label.uid: f"The failure mode {name!r} is gone." for sent in of_mode}
                continue
            entries: list[Label] = []
            for sent in of_mode:
                label = replace(sent.label, labeller=store.user.name, reason=sent.label.reason.strip())
                try:
                    _check(store.user, mode, label, known)
                    if sent.replaces and all(entry.uid != sent.replaces for entry in entries):
                        _check_not_corrected(db, mode, label, sent.replaces)
                except WorkbenchError as error:
                    refused[label.uid] = str(error)
                else:
                    entries += [label, *_restored(db, mode, label, sent.log_end)]
            labels.append(db, mode, entries)
    follow_up(store, log_end)
    return refused


def request_second_look(store: Store, mode: str, trace_id: str) -> None:
    """Send a train or dev trace back to the experts, who are not told why it came."""
    with store.write() as db:
        failure_mode = modes.named(db, mode)
        if splits.part_of(db, failure_mode, trace_id) not in (Part.TRAIN, Part.DEV):
            raise WorkbenchError(
                f"{trace_id!r} is not in train or dev. Only those traces can be sent back for a second look."
            )
        label_requests.add(db, failure_mode, [trace_id], Queue.SECOND_LOOK)


def as_labeller(store: Store, labeller: str | None) -> Store:
    if labeller is None or labeller == store.user.name:
        return store
    store.user.require_owner("label in another's name")
    return store.as_user(User(checked_name(labeller, "labeller"), store.user.role))


def note_offers(store: Store, mode: str, offers: Iterable[Offer]) -> None:
    _offered.update({(store.name, mode, store.user.name, offer.trace.id): offer.queue for offer in offers})


def checked_choice(choice: str) -> Choice:
    if choice.lower() not in set(Choice):
        raise WorkbenchError(f"{choice!r} is not a label. Choose from: {', '.join(Choice)}.")
    return Choice(choice.lower())


def check_step(trace: Trace, step: int) -> None:
    last = len(steps_of(trace))
    if isinstance(step, bool) or not isinstance(step, int) or not 1 <= step <= last:
        raise WorkbenchError(f"The trace {trace.id!r} has no step {step!r}. Its steps are 1 to {last}.")


def _requested(db: Db, mode: Mode, labeller: str, trace_id: str) -> Queue:
    for queue in (Queue.AUDIT, Queue.SECOND_LOOK, Queue.FLAGGED):
        if queues.holds(db, queues.requested(mode, labeller, queue), [trace_id]):
            return queue
    if queues.holds(db, confirming.to_confirm(mode, labeller), [trace_id]):
        return Queue.NOTED
    return Queue.IMPORT


def _check(user: User, mode: Mode, label: Label, known: dict[str, Trace]) -> None:
    if label.queue is Queue.ADJUDICATION:
        Source.ADJUDICATION.require_open_to(user)
    if label.trace_id not in known:
        raise WorkbenchError(f"There is no trace with the id {label.trace_id!r}.")
    if not 1 <= label.criteria_version <= mode.criteria.version:
        raise WorkbenchError(f"The definition of {mode.name!r} has no version {label.criteria_version}.")
    if label.choice is Choice.FAIL and mode.reason_on_fail and not label.reason:
        raise WorkbenchError("A Fail needs a reason. Say in one sentence what is wrong.")
    checked_text(label.reason, "A reason", MAX_REASON_LENGTH)
    if label.step is not None:
        if label.choice is not Choice.FAIL:
            raise WorkbenchError("Only a Fail has a first wrong step.")
        check_step(known[label.trace_id], label.step)


def _check_not_corrected(db: Db, mode: Mode, label: Label, replaces: str) -> None:
    """Refuse to change or undo a press, if the labeller has since labelled the trace somewhere else."""
    log = labels.logs(db, mode, [trace_key(label.trace_id)])[label.trace_id]
    since = [entry for entry in log if entry.seat == label.seat]
    uids = [entry.uid for entry in since]
    if label.uid in uids:  # it was sent twice
        return
    if replaces in uids:
        since = since[uids.index(replaces) + 1 :]
    elif label.choice is not Choice.UNDO:  # a new try at a press that was refused
        return
    if standing(since):
        raise WorkbenchError("You have corrected this label since, and that stands. See My labels.")


def _restored(db: Db, mode: Mode, label: Label, log_end: int) -> list[Label]:
    """Return the labeller's earlier label, if this one undoes the second look that replaced it."""
    if label.choice is not Choice.UNDO:
        return []
    return [
        replace(earlier, uid=f"{label.uid}-restored")
        for earlier in standing(labels.on_trace(db, mode, label.trace_id, up_to=log_end))
        if earlier.seat == label.seat
    ]
