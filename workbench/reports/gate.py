"""A gate's checks, and the reasons for them in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from workbench.calibration.difference import Difference
from workbench.calibration.release_decision import MAX_DROP, Decision, Needed, decide, needed_to_decide
from workbench.core.plain import counted
from workbench.reports.changed_tasks import ChangedTasks, changed_tasks_section
from workbench.reports.difference import difference_section, difference_sentence, tasks_sentence
from workbench.reports.document import Document, Paragraph, Section, Table


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    passed: bool
    reason: str


@dataclass(frozen=True, slots=True)
class Gate:
    judge: str
    checks: Sequence[Check]
    difference: Difference | None = None  # with a baseline
    needed: Needed | None = None  # to settle a difference that is undecided

    @property
    def passed(self) -> bool:
        return all(check.passed for check in self.checks)

    def __bool__(self) -> bool:
        return self.passed

    def as_json(self) -> dict[str, Any]:
        reasons = [check.reason for check in self.checks if not check.passed]
        outcome = {"passed": self.passed, "reasons": reasons, "checks": self.checks}
        return outcome | {"difference": self.difference, "needed": self.needed}


def decision_sentences(
    difference: Difference, decision: Decision, max_drop: float, needed: Needed | None
) -> str:
    sentences = [difference_sentence(difference)]
    if difference.tasks:
        sentences.append(tasks_sentence(difference.tasks))
    return " ".join(sentences + _ruling(difference, decision, max_drop, needed))


def ruling_section(difference: Difference) -> Section:
    """Say what a gate would make of the difference at its default limit, and what to do if it cannot tell."""
    decision = decide(difference, MAX_DROP)
    needed = needed_to_decide(difference, MAX_DROP) if decision is Decision.UNDECIDED else None
    outcome = "pass" if decision is Decision.DROP_RULED_OUT else "fail"
    sentences = [
        f"Against this baseline, the batch would {outcome} the gate, the check before a release ships."
    ]
    sentences += _ruling(difference, decision, MAX_DROP, needed)
    return Section("The gate", [Paragraph(" ".join(sentences))])


def _ruling(difference: Difference, decision: Decision, max_drop: float, needed: Needed | None) -> list[str]:
    drop = f"A drop of {100 * max_drop:g} points"
    if decision is Decision.WORSE:
        return []
    if decision is Decision.DROP_RULED_OUT:
        return [f"{drop} is ruled out."]
    if difference.bounds is None:
        return _ways_to_decide(difference, needed)
    return [f"{drop} is not ruled out.", *_ways_to_decide(difference, needed)]


def _ways_to_decide(difference: Difference, needed: Needed | None) -> list[str]:
    ways = []
    tasks = difference.tasks
    if needed:
        where = {
            "tasks": "run in both batches",
            "traces": "starting with the smaller batch",
            "labels": "in audits of the two batches",
        }
        if difference.audited:
            where = {"tasks": "run in both batches and audited", "labels": "in the audit of the difference"}
        more = counted(needed.more, f"more {needed.of.removesuffix('s')}")
        ways.append(f"About {more}, {where[needed.of]}, would settle it if they are like those so far.")
    if tasks and tasks.matching.unmatched:
        ways.append(f"Run the {counted(tasks.matching.unmatched, 'task')} that one batch lacks.")
    if tasks and tasks.no_verdict and difference.shares_calibration:
        ways.append(f"Get a verdict for the {counted(tasks.no_verdict, 'task')} without one.")
    if tasks and difference.batch.version != difference.baseline.version:
        ways.append(
            f"Run version {difference.batch.version} of the judge on {difference.baseline.batch!r} too, so "
            "that each task is compared with itself."
        )
    if difference.bounds and not ways:
        if difference.shares_calibration:
            ways.append("More traces alone are not forecast to settle it. An audit may.")
        else:
            ways.append("More labels alone are not forecast to settle it. It takes larger batches too.")
    return ways


def gate_summary(gate: Gate, changes: Sequence[ChangedTasks]) -> Document:
    """Sum up the gate for a pull request."""
    checks = [("Passed" if check.passed else "Failed", check.reason) for check in gate.checks]
    sections = [Section("Checks", [Table(("Result", "Reason"), checks)])]
    if gate.difference:
        sections += [difference_section(gate.difference), *map(changed_tasks_section, changes)]
    title = "The gate passed" if gate.passed else "The gate failed"
    return Document(title, f"By the judge {gate.judge!r}.", sections)
