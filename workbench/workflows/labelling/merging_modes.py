"""Merging two failure modes into one, which a trace fails if it fails either."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import uuid4

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Choice, Criteria, Label, Mode, Queue, Scope, final_label, standing
from workbench.core.plain import counted
from workbench.core.verdicts import Verdict
from workbench.store.db import mode_merging
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.labelling import dependants, labels, modes, picks
from workbench.store.labelling.dependants import Dependants
from workbench.workflows.labelling.failure_modes import checked_criteria

MERGE_LABELLER = "(merge)"


@dataclass(frozen=True, slots=True)
class ModeMerge:
    source: Dependants
    target: Dependants
    definition: str
    failures: int
    passes: int
    undecided: int  # failed neither mode, and did not pass both

    @property
    def outcome(self) -> str:
        source, target = repr(self.source.mode), repr(self.target.mode)
        sentences = [
            f"A Fail of either is a Fail of {target} ({counted(self.failures, 'trace')}), and only a Pass of "
            f"both is a Pass ({self.passes:,})."
        ]
        if self.undecided:
            sentences.append(
                f"That leaves {counted(self.undecided, 'trace')} to label again. Until then they count as "
                "unknown, so rates are wider or have no figure."
            )
        sentences.append(
            f"The judges, groups of notes and test openings of {source} move to {target}, and its name goes. "
            "Every validation goes stale. No trace moves to another part, but one that either mode could not "
            "test on leaves the split."
        )
        if self.source.audits:
            sentences.append(f"The audits of {source} end, and their labels stay.")
        return " ".join(sentences)


def plan_merge(store: Store, name: str, into: str) -> ModeMerge:
    """Say what `merge_modes` would do. It changes nothing."""
    with store.read() as db:
        source, target = _pair(db, name, into)
        return _plan(db, source, target, _merged_labels(db, source, target))


def merge_modes(store: Store, name: str, into: str) -> ModeMerge:
    """Merge a failure mode into another, whose definition becomes "either of the two". It cannot be undone.

    A Fail of either is a Fail, and a Pass of both is a Pass. The other labelled traces wait to be relabelled.
    """
    store.user.require_owner("merge failure modes")
    with store.write() as db:
        source, target = _pair(db, name, into)
        merged_labels, found_by = _merged_labels(db, source, target), _found_by(db, source, target)
        plan = _plan(db, source, target, merged_labels)
        mode_merging.move(db, source, target)
        modes.remove(db, source)
        version = target.criteria.version + source.criteria.version + 1
        words = {"definition": plan.definition, "exclusions": "", "author": store.user.name}
        modes.add_criteria(db, target.id, version=version, meaning=version, **words)
        merged = modes.named(db, target.name)
        mode_merging.set_found_by(db, merged, found_by)
        again = (replace(label, criteria_version=version, uid=uuid4().hex) for label in merged_labels)
        labels.append(db, merged, again)
    return plan


def _pair(db: Db, name: str, into: str) -> tuple[Mode, Mode]:
    source, target = modes.named(db, name), modes.named(db, into)
    if source.id == target.id:
        raise WorkbenchError("A failure mode cannot be merged into itself. Name another one.")
    if (source.scope, target.scope) == (Scope.CONVERSATION, Scope.ANSWER):
        raise WorkbenchError(
            f"{source.name!r} is about the whole conversation, and {target.name!r} only about the last "
            "answer. Merge them the other way round."
        )
    return source, target


def _plan(db: Db, source: Mode, target: Mode, merged_labels: Sequence[Label]) -> ModeMerge:
    either = f"Either of these:\n\n1. {_in_full(target.criteria)}\n\n2. {_in_full(source.criteria)}"
    definition, _ = checked_criteria(either, "")
    counts = Counter(label.choice for label in merged_labels)
    return ModeMerge(
        dependants.of(db, source),
        dependants.of(db, target),
        definition,
        failures=counts[Choice.FAIL],
        passes=counts[Choice.PASS],
        undecided=counts[Choice.SKIP],
    )


def _in_full(criteria: Criteria) -> str:
    """Each exclusion stays with its own definition, since it says nothing about the other."""
    if not criteria.exclusions:
        return criteria.definition
    return f"{criteria.definition}\nThis one does not cover: {criteria.exclusions}"


def _merged_labels(db: Db, source: Mode, target: Mode) -> list[Label]:
    of_target, of_source = picks.current_logs(db, target), picks.current_logs(db, source)
    return [_merged_label(id_, of_target[id_], of_source[id_]) for id_ in of_target | of_source]


def _merged_label(trace_id: str, *logs: list[Label]) -> Label:
    """Return the label that decides the trace, or else a skip.

    Keeping only the Fails would leave the failures of one kind out of test. A skip keeps the trace there as
    an unknown, which every rate allows for.
    """
    deciding = [label for label in map(_deciding, logs) if label]
    failed = [label for label in deciding if label.choice is Choice.FAIL]
    if failed:
        return failed[0]
    if len(deciding) == len(logs):
        return replace(deciding[0], blind=all(label.blind for label in deciding))
    return Label(trace_id, MERGE_LABELLER, Choice.SKIP, criteria_version=0, queue=Queue.RELABEL)


def _deciding(log: list[Label]) -> Label | None:
    """Return one vote or ruling that stands for the final label, if there is one."""
    final = final_label(log)
    if final is None or final.verdict is None:
        return None
    choice = Choice.FAIL if final.verdict is Verdict.FAIL else Choice.PASS
    winner = next(label for label in reversed(standing(log)) if label.choice is choice)
    return replace(winner, reason=final.reason, step=final.step, blind=final.blind)


def _found_by(db: Db, source: Mode, target: Mode) -> dict[str, Queue]:
    """A trace that either mode picked fairly was picked fairly."""

    def bias(queue: Queue) -> tuple[bool, bool, bool]:
        return queue.is_hunt, queue is not Queue.RANDOM, not queue.follows_verdicts

    found_by: dict[str, Queue] = {}
    for pick in (*picks.listed(db, target), *picks.listed(db, source)):
        found_by[pick.trace.id] = min(found_by.get(pick.trace.id, pick.found_by), pick.found_by, key=bias)
    return found_by
