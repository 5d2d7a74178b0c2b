"""Labels and verdicts as files spell them."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from enum import Enum
from typing import Any, NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.verdicts import Verdict
from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.json_values import as_list, as_text, small_number
from workbench.formats.tables.sources import BadRowError, quoted

Values = str | Sequence[str]  # one value of a column, or several
_PASS = ("pass", "passed", "ok", "okay", "good", "correct", "acceptable", "accept", "accepted", "success")
_FAIL = ("fail", "failed", "failure", "bad", "incorrect", "wrong", "unacceptable", "reject", "rejected")
_NOT_PASS = ("nok", *(f"not{gap}{word}" for word in _PASS for gap in ("", " ", "_", "-")))
_WORDS = dict.fromkeys(_PASS, Verdict.PASS) | dict.fromkeys((*_FAIL, *_NOT_PASS), Verdict.FAIL)
_UNDECIDED = ("?", "unsure", "not sure", "unclear", "unknown", "error", "pending", "todo", "tbd")
_BINARY = dict.fromkeys(("yes", "y", "true"), "1") | dict.fromkeys(("no", "n", "false"), "0")
_SKIP = ("skip", "skipped")
_EMPTY = ("", "-", "n/a", "na", "#n/a", "nan", "none", "null", *_SKIP)
_MEANS_PASS = (*_PASS, "passes", "correctness", "kto_tag", "thumbs_up", "reward")  # columns where yes passes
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
    text = " ".join(unicodedata.normalize("NFKC", as_text(value)).split()).rstrip(".!").casefold()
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


def score_in(value: Any) -> float | None:
    return small_number(as_text(value))


def is_empty(value: Any) -> bool:
    return _spelling(value) in _EMPTY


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


def spellings_of(values: Values | None) -> set[str]:
    if values is None:
        return set()
    if isinstance(values, str) or not isinstance(values, Iterable):
        return {_spelling(values)}
    return set(map(_spelling, values))


class VerdictReader:
    """Reads one column's values as Pass or Fail, and asks wherever that would be a guess.

    A stray value raises BadRowError. Any other error is about the whole column.
    """

    def __init__(
        self,
        column: str,
        pass_value: Values | None = None,
        pass_from: float | None = None,
        threshold_option: str = "--pass-from",
        *,
        fail_value: Values | None = None,
        sample: Sequence[Any] = (),
    ) -> None:
        if pass_from is not None and not math.isfinite(pass_from):
            raise WorkbenchError("--pass-from takes a number, such as 0.8.")
        self.column, self.pass_from, self._threshold_option = column, pass_from, threshold_option
        self._passing, self._failing = spellings_of(pass_value), spellings_of(fail_value)
        if self._passing & self._failing:
            raise WorkbenchError(f"{_listed(self._passing & self._failing)} cannot both pass and fail.")
        self._may_infer = not self._failing
        if not self._passing and not self._failing and yes_passes(column):
            self._passing = {"1"}
        for named, other in ((self._passing, self._failing), (self._failing, self._passing)):
            if not other and named in ({"0"}, {"1"}):
                other.update({"0", "1"} - named)
        self._sample = {_spelling(score.value) for score in judgements_in(*sample)}
        self._known: dict[str, Verdict | None] = {}
        self._verdicts: set[Verdict | None] = set()
        self._seen: set[str] = set()  # of the values that were named, or are words for Pass or Fail
        self.inferred = ""  # the word that was taken for Fail, since it is the only one that does not pass
        self._has_lower_ratings = self._fractions = False
        self._scores: set[float] = set()  # the lowest and the highest

    def read(self, value: Any) -> Verdict | None:
        text = as_text(value)
        if text not in self._known:
            if len(self._known) > 1000:
                self._known.clear()
            self._known[text] = self._meaning(text)
            self._verdicts.add(self._known[text])
        return self._known[text]

    def in_words(self, value: Any) -> str:
        """Return "Pass", "Fail", the value in quotes if it is neither, or nothing if it is empty."""
        try:
            verdict = self.read(value)
        except WorkbenchError:
            return quoted(as_text(value))
        return "" if verdict is None else verdict.value.title()

    @property
    def missing(self) -> list[Verdict]:
        """List the verdicts that no value so far was read as."""
        return [verdict for verdict in Verdict if verdict not in self._verdicts]

    def check(self) -> None:
        """Check the column after its last row. A misspelled --pass-value would otherwise fail every trace."""
        if self.pass_from is not None and len(self._scores) > 1 and self._is_off_scale(self.pass_from):
            low, high = sorted(self._scores)
            raise WorkbenchError(
                f"the scores in {self.column!r} run from {low:g} to {high:g}, so {self.pass_from:g} "
                f"is on another scale. Check {self._threshold_option}."
            )
        unseen = self._passing - self._seen
        if (self.inferred and unseen) or (self._has_lower_ratings and unseen == self._passing):
            raise WorkbenchError(
                f"no row of the column {self.column!r} holds {_listed(unseen)}. "
                "Check --pass-value. If every row does fail, write Fail in them."
            )
        failing = [spelling for spelling in self._seen if self._stated(spelling) is Verdict.FAIL]
        if self.inferred and failing:
            raise self._two_other_values(min(failing))

    def _is_off_scale(self, threshold: float) -> bool:
        """Tell whether the threshold is plainly on another scale. A poor batch may have no passing score."""
        low, high = sorted(self._scores)
        if 0 < threshold < 1:
            return not self._fractions and (low >= 1 or high > 10)
        return threshold > 10 * high > 0 or (self._fractions and 0 <= low < high <= 1 < threshold)

    def _meaning(self, text: str) -> Verdict | None:
        spelling = _spelling(text)
        number = small_number(spelling)
        if self.pass_from is not None and small_number(text) is not None and number is not None:
            self._scores = {min([number, *self._scores]), max([number, *self._scores])}
            self._fractions |= not number.is_integer()
            if number >= self.pass_from:
                return Verdict.PASS
            return Verdict.FAIL
        verdict = self._stated(spelling)
        if verdict is not None:
            self._seen.add(spelling)
            return verdict
        if spelling in _EMPTY:
            return None
        holds = f"the column {self.column!r} holds {quoted(text)}"
        if number is None:
            self._infer_word(holds, spelling)
        else:
            self._infer_rating(holds, number)
        return Verdict.FAIL

    def _stated(self, spelling: str) -> Verdict | None:
        """Read a value that the user named, or a word that says Pass or Fail itself."""
        if spelling in self._passing:
            return Verdict.PASS
        if spelling in self._failing:
            return Verdict.FAIL
        if any(_WORDS.get(word) is Verdict.FAIL for word in self._passing):  # as when refusing is right
            return None
        return _WORDS.get(spelling)

    def _infer_word(self, holds: str, spelling: str) -> None:
        """Take an unknown word for the one that fails, or refuse it where that would be a guess."""
        is_stray = (
            spelling in _UNDECIDED
            or any(small_number(value) is not None for value in self._passing)
            or any(self._stated(value) is Verdict.FAIL for value in self._sample)
            or bool(get_close_matches(spelling, self._passing.intersection(_PASS), cutoff=0.75))
        )
        if is_stray or not (self._passing and self._may_infer):
            raise BadRowError(
                f"{holds}, which is neither Pass nor Fail. Correct it, or use --pass-value or --fail-value."
            )
        if self.inferred not in ("", spelling):
            raise self._two_other_values(spelling)
        self.inferred = spelling

    def _infer_rating(self, holds: str, number: float) -> None:
        """Take a whole number below the passing ratings for Fail, and refuse any other."""
        ratings = [rating for rating in map(small_number, self._passing) if rating is not None]
        if not all(rating.is_integer() for rating in ratings):
            raise WorkbenchError(f"{holds}, which is a score. Use --pass-from, and not --pass-value.")
        if not self._passing or not number.is_integer():
            raise WorkbenchError(
                f"{holds}, and the file does not say what that means. Use --pass-value, or for scores "
                f"{self._threshold_option}."
            )
        lowest = min(ratings, default=0)
        if lowest <= 1 or number > lowest or not self._may_infer:
            raise BadRowError(f"{holds}, a third value beside those that pass and those that fail.")
        self._has_lower_ratings = True

    def _two_other_values(self, spelling: str) -> WorkbenchError:
        return WorkbenchError(
            f"the column {self.column!r} holds {_listed({spelling, self.inferred})}, and only one value "
            "can be taken for Fail unasked. Name each with --pass-value or --fail-value, or empty those rows."
        )


def _listed(spellings: set[str]) -> str:
    return " and ".join(map(quoted, sorted(spellings)))
