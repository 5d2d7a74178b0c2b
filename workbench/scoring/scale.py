"""What a scorer may answer, and what each answer is worth."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from workbench.core.errors import WorkbenchError
from workbench.core.verdicts import Cause, NoVerdict, Outcome

NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)"
MAX_LABELS = 20  # providers return the probabilities of at most 20 tokens
MAX_POINTS = 1e9
_RANGE = re.compile(rf"\s*(?P<low>{NUMBER})\s*(?:-|–|\.\.|to)\s*(?P<high>{NUMBER})\s*")
_LABEL_WITH_POINTS = re.compile(rf"\s*(?P<label>[^\[\]=\s][^\[\]=\n]*)=\s*(?P<points>{NUMBER})\s*")


class Method(StrEnum):
    RATING = "rating"  # a number in the reply
    CATEGORY = "category"  # a label in the reply
    GEVAL = "geval"  # the labels' points, weighted by their probabilities


@dataclass(frozen=True, slots=True)
class Score:
    """One scorer's result on one trace."""

    value: float | NoVerdict
    label: str = ""  # the category given, or the likeliest one
    critique: str = ""
    model: str = ""  # as the provider named it in its reply

    def as_outcome(self) -> Outcome:
        """It has no verdict until a threshold is applied."""
        if isinstance(self.value, NoVerdict):
            return Outcome(self.value, self.critique, model=self.model)
        critique = f"Score: {self.value:g}\n{self.critique}".strip()
        return Outcome(NoVerdict(Cause.NO_THRESHOLD), critique, model=self.model, score=self.value)


@dataclass(frozen=True, slots=True)
class Scale:
    """A range of scores, higher being better, with its named labels if it has any."""

    low: float
    high: float
    labels: tuple[tuple[str, float], ...] = ()

    def __post_init__(self) -> None:
        if not -MAX_POINTS <= self.low < self.high <= MAX_POINTS:
            raise WorkbenchError(
                f"A scale goes from a lower score to a higher one, within ±{MAX_POINTS:,.0f}. "
                f"This one goes from {self.low:g} to {self.high:g}."
            )

    @classmethod
    def parse(cls, text: str) -> Self:
        """From a range such as `1-10` or `-2..2`, or labels with points such as `bad=0, fair=0.5, good=1`."""
        ends = _RANGE.fullmatch(text)
        if ends:
            return cls(float(ends["low"]), float(ends["high"]))
        labels = []
        for item in text.split(","):
            pair = _LABEL_WITH_POINTS.fullmatch(item)
            if not pair:
                raise WorkbenchError(
                    f"Cannot read the scale {text!r}. Write a range, such as 1-10, "
                    "or labels with points, such as bad=0, fair=0.5, good=1."
                )
            labels.append((pair["label"].strip(), float(pair["points"])))
        return cls.of(labels)

    @classmethod
    def of(cls, labels: Iterable[tuple[str, float]]) -> Self:
        pairs = tuple(labels)
        if not 2 <= len({label.casefold() for label, _ in pairs}) == len(pairs) <= MAX_LABELS:
            raise WorkbenchError(f"A scale takes 2 to {MAX_LABELS} labels, all different.")
        return cls(min(points for _, points in pairs), max(points for _, points in pairs), pairs)

    def __str__(self) -> str:
        plain = [(str(step), step) for step in range(int(self.low), int(self.low) + len(self.labels))]
        if list(self.labels) == plain:
            return f"{_digits(self.low)} to {_digits(self.high)}"
        return ", ".join(f"{label}={_digits(points)}" for label, points in self.labels)

    @property
    def points(self) -> Mapping[str, float]:
        """By label. A plain range has its whole numbers as labels."""
        if self.labels:
            return dict(self.labels)
        steps = range(math.ceil(self.low), math.floor(self.high) + 1)
        if not 2 <= len(steps) <= MAX_LABELS:
            raise WorkbenchError(
                f"The scale {self} must hold 2 to {MAX_LABELS} whole numbers to serve as labels. "
                "Use a range such as 1-5, or labels with points."
            )
        return {str(step): float(step) for step in steps}

    def checked(self, value: float) -> float | NoVerdict:
        if self.low <= value <= self.high:
            return value
        return NoVerdict(Cause.UNPARSED, f"{value:g} is outside the scale of {self.low:g} to {self.high:g}.")

    def value_of(self, answer: str) -> float | NoVerdict:
        """The worth of a label in any letter case, or of a number."""
        wanted = answer.strip().casefold()
        for label, points in self.labels:
            if label.casefold() == wanted:
                return points
        try:
            return self.checked(float(wanted))
        except ValueError:
            return NoVerdict(Cause.UNPARSED, f"{answer[:80]!r} is not on the scale {self}.")


def _digits(number: float) -> str:
    return f"{number:.10f}".rstrip("0").rstrip(".")
