"""What the label screen says when it has nothing to show: why, what is left, and where to go on."""

from collections.abc import Iterator

from workbench.core.plain import counted
from workbench.reports.audit import seen_draws_sentence
from workbench.workflows.labelling.label_session import LabelSession, Source
from workbench.workflows.labelling.leases import OutOfReach
from workbench.workflows.labelling.queues import LabellingProgress

_NOT_NOW = "There is nothing here for you just now."
_ALL_DONE = "There is nothing left for you to label here."
_FINISHED = {
    Source.AUDIT: "No audit is waiting for your labels.",
    Source.RELABEL: "Nothing needs a new label. Traces come here when the definition changes.",
    Source.SEARCH: "No unlabelled trace contains this text.",
    Source.FLAGGED: "This judge has flagged no trace that is unlabelled.",
    Source.SKIPPED: "No trace that you skipped is still waiting.",
    Source.ADJUDICATION: "No conflict is waiting. In the sealed test split, a majority's label stays.",
}
_GENERAL_QUEUES = (Source.NEXT, Source.RANDOM)
_HUNTS = (Source.SEARCH, Source.FLAGGED)


def why_empty(session: LabelSession, progress: LabellingProgress) -> str:
    left = list(_what_is_left(session, progress))
    opening = _FINISHED.get(session.source, _ALL_DONE)
    is_hunted_out = session.source in _HUNTS and not session.out_of_reach.open_elsewhere
    if left and not is_hunted_out:
        opening = _NOT_NOW
    return " ".join([opening, *left, *_ways_on(session, progress)])


def why_no_pair(left: OutOfReach) -> str:
    sentences = list(_out_of_reach(left, "pair"))
    if sentences:
        return " ".join([_NOT_NOW, *sentences])
    return "No pair needs another label. Those whose two answers are the same are left out."


def _what_is_left(session: LabelSession, progress: LabellingProgress) -> Iterator[str]:
    source, out_of_reach = session.source, session.out_of_reach
    if source not in _GENERAL_QUEUES:
        out_of_reach = out_of_reach._replace(for_others=0)
    yield from _out_of_reach(out_of_reach, "trace")
    if source in (Source.NEXT, Source.AUDIT) and progress.audit_drawn:
        yield f"The audit lacks a label on {counted(progress.audit_drawn - progress.audit_labelled, 'draw')}."
    if source in (Source.NEXT, Source.AUDIT) and progress.left_to_others:
        yield seen_draws_sentence(progress.left_to_others)
    if source not in (Source.AUDIT, Source.SKIPPED, Source.ADJUDICATION) and progress.to_relabel:
        yield f"The new definition still needs a label on {counted(progress.to_relabel, 'trace')}."
    skipped_conflicts = (progress.conflicts or 0) - out_of_reach.open_elsewhere
    if source is Source.ADJUDICATION and skipped_conflicts > 0:
        yield f"To return to {counted(skipped_conflicts, 'conflict')} that you skipped, reload the page."


def _out_of_reach(left: OutOfReach, noun: str) -> Iterator[str]:
    if left.open_elsewhere:
        yield (
            f"Other people or other tabs have {counted(left.open_elsewhere, noun)} open. What they leave "
            "comes here within two minutes of their closing the page."
        )
    if left.for_others:
        yield f"Another person's label is wanted on {counted(left.for_others, noun)} that you have seen."


def _ways_on(session: LabelSession, progress: LabellingProgress) -> Iterator[str]:
    source = session.source
    if session.batch:
        yield "This is one batch only. For the others, change From batch."
    if progress.skipped and source is not Source.SKIPPED:
        yield f"To return to {counted(progress.skipped, 'skipped trace')}, choose Skipped under Queue."
    if source is not Source.NEXT:
        yield "To go on labelling, choose Next up under Queue."
    elif progress.conflicts:
        yield f"To settle {counted(progress.conflicts, 'conflict')}, choose Adjudication under Queue."
    else:
        yield "New work appears by itself."
