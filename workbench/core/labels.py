"""Failure modes, and the labels that experts give under them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from uuid import uuid4

from workbench.core.traces import Trace
from workbench.core.verdicts import Verdict

WITHDRAWN = "Withdrawn by "  # opens the reason of such an undo


@dataclass(frozen=True, slots=True)
class Criteria:
    """One version of a failure mode's definition."""

    version: int
    meaning: int  # the latest version that changed more than wording; labels and validations follow it
    definition: str
    exclusions: str  # what does not count
    author: str
    time: str


class Scope(StrEnum):
    """What a failure mode is about."""

    ANSWER = "answer"  # the last answer
    CONVERSATION = "conversation"  # everything that the assistant said and did

    @property
    def in_words(self) -> str:
        return "the final answer" if self is Scope.ANSWER else "the whole conversation"

    def covers(self, trace: Trace) -> bool:
        """Tell whether the trace holds anything to judge."""
        if trace.answer is not None:
            return True
        acted = any(message.role in ("assistant", "tool_call") for message in trace.messages)
        return self is Scope.CONVERSATION and acted


@dataclass(frozen=True, slots=True)
class Mode:
    id: int
    name: str
    criteria: Criteria  # the current version
    reason_on_fail: bool
    overlap: float  # the share of traces that go to more than one labeller
    labellers_per_overlap: int
    test_round: int  # goes up when the test split is retired
    scope: Scope = Scope.ANSWER


class Part(StrEnum):
    TRAIN = "train"
    DEV = "dev"
    TEST = "test"


class Choice(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    SKIP = "skip"
    UNDO = "undo"


class Queue(StrEnum):
    """How a trace came before its labeller."""

    IMPORT = "import"
    RANDOM = "random"
    SEARCH = "search"
    SIMILAR = "similar"
    FLAGGED = "flagged"
    NOTED = "noted"  # a note on it is in a group that became this failure mode
    HUNTED = "hunted"  # imported, and picked elsewhere for its content or for a verdict
    OTHER_MODE = "other_mode"  # picked for another failure mode, and labelled in the same reading
    AUDIT = "audit"
    RELABEL = "relabel"
    SECOND_LOOK = "second_look"
    ADJUDICATION = "adjudication"

    @property
    def follows_verdicts(self) -> bool:
        return self in (Queue.FLAGGED, Queue.AUDIT)

    @property
    def is_hunt(self) -> bool:
        """Whether it picks traces for their content or their verdict. Such failures are easier than most."""
        for_content = (Queue.SEARCH, Queue.SIMILAR, Queue.NOTED, Queue.HUNTED, Queue.OTHER_MODE)
        return self.follows_verdicts or self in for_content


class Sampling(StrEnum):
    """Whether a trace in the split stands for the traces that nobody labelled."""

    FAIR = "fair"  # picked without regard to content or verdict; only these may correct a rate
    HUNTED = "hunted"  # becomes fair when the random order reaches it
    LOST = "lost"  # hunted, and kept from test by more than chance; the random order cannot make up for it


@dataclass(frozen=True, slots=True)
class Label:
    """One entry of the append-only label log. A labeller's latest entry on a trace is the one that stands."""

    trace_id: str
    labeller: str
    choice: Choice
    criteria_version: int
    queue: Queue
    reason: str = ""
    uid: str = field(default_factory=lambda: uuid4().hex)  # an entry sent twice is written once
    time: str = ""  # set by the store
    step: int | None = None  # with a Fail, the number of the first wrong step
    blind: bool = True  # the store clears it if the labeller had seen a verdict or another person's label

    @property
    def seat(self) -> tuple[str, bool]:
        """An entry replaces the earlier one of its seat. A labeller has one for votes and one for rulings."""
        return self.labeller, self.queue is Queue.ADJUDICATION

    @property
    def withdraws(self) -> bool:
        """Unlike a labeller's own undo, it says that what came before was never theirs."""
        return self.choice is Choice.UNDO and self.reason.startswith(WITHDRAWN)


@dataclass(frozen=True, slots=True)
class Draft:
    """The reason and the step that a Fail starts with. It is no label until an expert gives it."""

    reason: str
    step: int | None


@dataclass(frozen=True, slots=True)
class FinalLabel:
    verdict: Verdict | None  # None on a tie
    reason: str
    passes: int
    fails: int
    adjudicated: bool
    step: int | None = None  # the first wrong step, if a labeller who failed the trace marked one
    blind: bool = True  # if not, it serves tuning, and measures no judge and no batch


@dataclass(frozen=True, slots=True)
class LabelledTrace:
    trace: Trace
    verdict: Verdict
    reason: str
    found_by: Queue = Queue.IMPORT
    unanimous: bool = True
    step: int | None = None


def standing(entries: Iterable[Label]) -> list[Label]:
    """The Pass and Fail entries that stand on one trace, oldest first.

    An adjudication stands beside its author's own vote. A skip takes nothing back; an undo does.
    """
    latest: dict[tuple[str, bool], Label] = {}
    for entry in entries:
        if entry.choice is not Choice.SKIP:
            latest.pop(entry.seat, None)
        if entry.choice in (Choice.PASS, Choice.FAIL):
            latest[entry.seat] = entry
    return list(latest.values())


def final_label(entries: Iterable[Label]) -> FinalLabel | None:
    """The adjudicated label, else the majority, from one trace's entries in order. None if none stands."""
    log = list(entries)
    current = standing(log)
    if not current:
        return None
    rulings = [entry for entry in current if entry.queue is Queue.ADJUDICATION]
    votes = [entry.choice for entry in current if entry.queue is not Queue.ADJUDICATION]
    passes, fails = votes.count(Choice.PASS), votes.count(Choice.FAIL)
    if not rulings and passes == fails:
        return FinalLabel(None, "", passes, fails, adjudicated=False, blind=_is_blind(current, log))
    choice = rulings[-1].choice if rulings else Choice.PASS if passes > fails else Choice.FAIL
    winners = [entry for entry in (*rulings[::-1], *current) if entry.choice is choice]
    reason = next((entry.reason for entry in winners if entry.reason), "")
    step = next((entry.step for entry in winners if entry.step), None)
    return FinalLabel(
        Verdict(choice.value), reason, passes, fails, bool(rulings), step, _is_blind(winners, log)
    )


def _is_blind(votes: Iterable[Label], log: Iterable[Label]) -> bool:
    """Tell whether anyone made one of these choices before seeing a verdict or another person's label."""
    chosen = {(vote.labeller, vote.choice) for vote in votes}
    return any(entry.blind and (entry.labeller, entry.choice) in chosen for entry in log)
