"""What opening the test split showed about one judge version."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from workbench.calibration.confusion import NOTHING_SCORED, Confusion
from workbench.calibration.correction import beats_chance
from workbench.calibration.split import WANTED_IN_TEST
from workbench.core.estimate import Statistic, Undefined
from workbench.core.labels import Queue, Scope
from workbench.core.verdicts import Cause


@dataclass(frozen=True, slots=True)
class Validation:
    judge: str
    version: int
    fingerprint: str
    criteria_version: int
    test: Confusion  # of the test traces that were picked fairly
    models: tuple[str, ...]  # as the provider named them in its replies
    failures_found_by: Mapping[Queue, int]
    time: str
    test_round: int = 1
    errors: int = 0  # calls that kept failing, among the traces with no verdict
    hunted: Confusion = NOTHING_SCORED  # of the other test traces; it corrects nothing
    is_reread: bool = False  # a later release reads some of its replies otherwise
    traces_changed: bool = False  # a later release reads some of its test traces otherwise
    model_ends: str | None = None  # the date on which the provider will shut the model down
    causes: Mapping[Cause, int] = field(default_factory=dict)  # why test traces got no verdict
    known_models: Sequence[str] = ()  # all that had answered for this version by then
    pinned_models: Sequence[str] = ()  # others, which have answered a pinned judge since
    repeat: int = 0  # where a new model was asked afresh, the number under which its replies are stored
    asked_dear: int | None = None  # the test traces that a cascade put to its dear judge
    id: int = 0  # once it is stored

    @property
    def size(self) -> int:
        return self.test.size + self.hunted.size

    @property
    def lacks_fair_labels(self) -> bool:
        """Whether it is for want of labels picked at random that it can correct no rate."""
        few = min(self.test.failures, self.test.passes) < WANTED_IN_TEST
        return few and self.hunted.size > 0 and not beats_chance(self.test)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        typed = {
            **{name: Confusion.from_json(stored[name]) for name in ("test", "hunted") if name in stored},
            "models": tuple(stored["models"]),
            "causes": {Cause(cause): n for cause, n in stored.get("causes", {}).items()},
            "failures_found_by": {Queue(queue): n for queue, n in stored["failures_found_by"].items()},
        }
        return cls(**{**stored, **typed})


def really_dropped(dev: Statistic, test: Statistic) -> bool:
    """Whether Newcombe's (1998) interval for dev less test lies above zero."""
    if isinstance(dev, Undefined) or isinstance(test, Undefined):
        return False
    return dev.value - test.value > math.hypot(dev.value - dev.low, test.high - test.value)


def flags_per_thousand(test: Confusion, failure_rate: float) -> tuple[float, float] | Undefined:
    """The real failures and the false alarms among the flags on 1,000 traces."""
    tpr, tnr = test.tpr, test.tnr
    if isinstance(tpr, Undefined):
        return tpr
    if isinstance(tnr, Undefined):
        return tnr
    return 1000 * failure_rate * tpr.value, 1000 * (1 - failure_rate) * (1 - tnr.value)


@dataclass(frozen=True, slots=True)
class ValidationResult:
    """A validation, with what a reader needs in order to weigh it."""

    validation: Validation
    dev: Confusion
    test_openings: int
    versions_scored: int  # by this test split, over all judges
    exports: int  # of the test labels or verdicts, and audits of a part of them
    test_size_now: int
    stale: str  # why it no longer holds; empty while it does
    refuted: str  # how an audit contradicts it; empty while none does
    open_elsewhere: Mapping[str, int]  # test traces in another mode's train or dev, by that mode's name
    scope: Scope
    new_models: Sequence[str] = ()  # which have begun to answer since, and which it does not cover

    @property
    def is_up_to_date(self) -> bool:
        """Whether opening the test split again could only show the same, given the same verdicts."""
        has_new_labels = self.test_size_now != self.validation.size or self.validation.test.unsettled > 0
        return not (self.stale or self.new_models or has_new_labels)

    def as_json(self) -> dict[str, Any]:
        context = {part.name: getattr(self, part.name) for part in fields(self) if part.name != "validation"}
        stored = {part.name: getattr(self.validation, part.name) for part in fields(Validation)}
        test = stored.pop("test")
        for bookkeeping in ("known_models", "pinned_models", "repeat", "id"):
            del stored[bookkeeping]
        dropped = {
            "tpr_dropped": really_dropped(self.dev.tpr, test.tpr),
            "tnr_dropped": really_dropped(self.dev.tnr, test.tnr),
        }
        return {**stored, **test.as_json(), **context, **dropped}
