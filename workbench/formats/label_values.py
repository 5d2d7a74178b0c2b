"""Labels and verdicts as files spell them."""

import math
import re
import unicodedata
from enum import Enum
from typing import Any, NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.verdicts import Verdict
from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.json_values import as_list, as_text, small_number
from workbench.formats.tables.sources import BadRowError, quoted

_PASS = ("pass", "passed", "ok", "good", "correct", "acceptable", "accept", "accepted", "success")
_FAIL = ("fail", "failed", "failure", "bad", "incorrect", "wrong", "unacceptable", "reject", "rejected")
_WORDS = dict.fromkeys(_PASS, Verdict.PASS) | dict.fromkeys(_FAIL, Verdict.FAIL)
_BINARY = dict.fromkeys(("yes", "y", "true"), "1") | dict.fromkeys(("no", "n", "false"), "0")
_SKIP = ("skip", "skipped")
_EMPTY = ("", "-", "n/a", "na", "#n/a", "nan", "none", "null", *_SKIP)
_MEANS_PASS = (*_PASS, "passes", "correctness", "kto_tag", "thumbs_up")  # columns in which yes is a pass
_OPENS_WITH_VERDICT = re.compile(r"\W*(yes|no|pass|fail)[,.:;]", re.IGNORECASE)


class Origin(Enum):
    PERSON = "person"
    MACHINE = "machine"
    UNKNOWN = "unknown"


class Judgement(NamedTuple):
    """A label, verdict or score, with what its file says of who gave it."""

    value: Any
    origin: Origin = Origin.UNKNOWN
    name: str = ""
    remark: str = ""


def judgements_in(*cells: Any) -> list[Judgement]:
    items = (item for cell in cells for item in as_list(cell))
    return [item if isinstance(item, Judgement) else Judgement(item) for item in items]


def _spelling(value: Any) -> str:
    """Give " FAIL " and "fail" one spelling, and likewise "TRUE", "yes" and 1.0."""
    text = unicodedata.normalize("NFKC", as_text(value)).strip().rstrip(".!").casefold()
    number = small_number(text)
    if number is None:
        return _BINARY.get(text, text)
    return as_text(number)


def look_like_verdicts(cells: list[Any]) -> bool:
    spellings = [_spelling(score.value) for score in judgements_in(*cells)]
    given = [spelling for spelling in spellings if spelling not in _EMPTY]
    return bool(given) and (set(given) <= {"0", "1"} or 2 * sum(map(_WORDS.__contains__, given)) > len(given))


def says_skip(value: Any) -> bool:
    return isinstance(value, str) and value.strip().casefold() in _SKIP


def is_zero(value: Any) -> bool:
    return _spelling(value) == "0"


def are_verdict_words(cells: list[Any]) -> bool:
    """Tell whether every value is a word for Pass or Fail, or is empty."""
    spellings = {_spelling(score.value) for score in judgements_in(*cells)}
    return bool(spellings) and spellings <= {*_WORDS, *_EMPTY}


def are_scores(cells: list[Any]) -> bool:
    """Tell whether the values are numbers, and other than just 0 and 1."""
    spellings = {_spelling(score.value) for score in judgements_in(*cells)} - set(_EMPTY)
    numbers = sum(small_number(spelling) is not None for spelling in spellings)
    return 2 * numbers > len(spellings) and not spellings <= {"0", "1"}


def look_like_critiques(cells: list[Any]) -> bool:
    critiques = [cell for cell in cells if isinstance(cell, str) and _OPENS_WITH_VERDICT.match(cell)]
    return 2 * len(critiques) > len(cells)


def yes_passes(column: str) -> bool:
    return snake_case(column.rpartition(".")[2]).removeprefix("is_") in _MEANS_PASS


class VerdictReader:
    """Reads one column's values as Pass or Fail, and asks wherever that would be a guess.

    A stray value raises BadRowError. Any other error is about the whole column.
    """

    def __init__(
        self,
        column: str,
        pass_value: str | None = None,
        pass_from: float | None = None,
        threshold_option: str = "--pass-from",
    ) -> None:
        if pass_from is not None and not math.isfinite(pass_from):
            raise WorkbenchError("--pass-from takes a number, such as 0.8.")
        self.column, self._pass_from, self._threshold_option = column, pass_from, threshold_option
        self._passing: str | None = None
        if pass_value is not None:
            self._passing = _spelling(pass_value)
        elif yes_passes(column):
            self._passing = "1"
        self._failing = {"1": "0", "0": "1"}.get(self._passing or "")
        self._known: dict[str, Verdict | None] = {}
        self._passed = self._inferred = self._fractions = False
        self._scores: set[float] = set()  # the lowest and the highest

    def read(self, value: Any) -> Verdict | None:
        text = as_text(value)
        if text not in self._known:
            if len(self._known) > 1000:
                self._known.clear()
            self._known[text] = self._meaning(text)
        return self._known[text]

    def check(self) -> None:
        """Check the column after its last row. A misspelled --pass-value would otherwise fail every trace."""
        if self._pass_from is not None and len(self._scores) > 1 and self._is_off_scale(self._pass_from):
            low, high = sorted(self._scores)
            raise WorkbenchError(
                f"the scores in {self.column!r} run from {low:g} to {high:g}, so {self._pass_from:g} "
                f"is on another scale. Check {self._threshold_option}."
            )
        if self._inferred and not self._passed:
            raise WorkbenchError(
                f"no row of the column {self.column!r} holds {quoted(self._passing)}. "
                "Check --pass-value. If every row does fail, write Fail in them."
            )

    def _is_off_scale(self, threshold: float) -> bool:
        """Tell whether the threshold is plainly on another scale. A poor batch may have no passing score."""
        low, high = sorted(self._scores)
        if 0 < threshold < 1:
            return not self._fractions and (low >= 1 or high > 10)
        return threshold > 10 * high > 0 or (self._fractions and 0 <= low < high <= 1 < threshold)

    def _meaning(self, text: str) -> Verdict | None:
        spelling = _spelling(text)
        number = small_number(spelling)
        if self._pass_from is not None and small_number(text) is not None and number is not None:
            self._scores = {min([number, *self._scores]), max([number, *self._scores])}
            self._fractions |= not number.is_integer()
            if number >= self._pass_from:
                return Verdict.PASS
            return Verdict.FAIL
        if spelling == self._passing:
            self._passed = True
            return Verdict.PASS
        if spelling in _EMPTY:
            return None
        if spelling == self._failing:
            return Verdict.FAIL
        if spelling in _WORDS and _WORDS.get(self._passing or "") is not Verdict.FAIL:
            return _WORDS[spelling]
        return self._infer_fail(text, spelling, number)

    def _infer_fail(self, text: str, spelling: str, number: float | None) -> Verdict:
        """Read an unknown value as the one that fails, or refuse it where that would be a guess."""
        holds = f"the column {self.column!r} holds {quoted(text)}"
        if number is not None and self._passing and not (small_number(self._passing) or 0.0).is_integer():
            raise WorkbenchError(f"{holds}, which is a score. Use --pass-from, and not --pass-value.")
        if number is not None and (self._passing is None or not number.is_integer()):
            raise WorkbenchError(
                f"{holds}, and the file does not say what that means. Use --pass-value, or for scores "
                f"{self._threshold_option}."
            )
        if self._passing is None or _WORDS.get(self._passing) is Verdict.PASS:
            raise BadRowError(f"{holds}, which is neither Pass nor Fail. Correct it, or use --pass-value.")
        top = small_number(self._passing)
        if top is None:
            if self._failing:
                raise WorkbenchError(
                    f"{holds} and {quoted(self._failing)}, and only one value can be the one that fails. "
                    "Write Pass or Fail in those rows, or empty them."
                )
            self._failing = spelling
        elif number is None or top <= 1 or number > top:  # else it is below the top of a rating scale
            raise BadRowError(f"{holds}, a third value beside the one that passes and the one that fails.")
        self._inferred = True
        return Verdict.FAIL
