"""What opening the test split showed about one judge version."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from workbench.calibration.confusion import Confusion
from workbench.core.estimate import Statistic, Undefined
from workbench.core.labels import Queue


@dataclass(frozen=True, slots=True)
class Validation:
    judge: str
    version: int
    fingerprint: str
    criteria_version: int
    test: Confusion
    models: tuple[str, ...]  # as the provider named them in its replies
    failures_found_by: Mapping[Queue, int]
    time: str
    test_round: int = 1
    errors: int = 0  # the calls that failed, among the traces with no verdict

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        typed = {
            "test": Confusion(**{field.name: stored["test"][field.name] for field in fields(Confusion)}),
            "models": tuple(stored["models"]),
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

    def as_json(self) -> dict[str, Any]:
        own = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        stored = {field.name: getattr(self.validation, field.name) for field in fields(Validation)}
        test = stored.pop("test")
        dropped = {
            "tpr_dropped": really_dropped(self.dev.tpr, test.tpr),
            "tnr_dropped": really_dropped(self.dev.tnr, test.tnr),
        }
        return {**stored, **test.as_json(), **own, **dropped}
