"""What opening the test split showed about one judge version."""

from collections.abc import Mapping
from dataclasses import dataclass

from workbench.calibration.confusion import Confusion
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
