"""A column of a judge's recorded verdicts or scores, read as outcomes."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Verdict
from workbench.formats.labels.cells import Cells
from workbench.formats.labels.values import (
    Origin,
    VerdictReader,
    are_scores,
    is_empty,
    judgements_in,
    score_in,
)
from workbench.formats.tables.json_values import plain_digits
from workbench.formats.tables.sources import BadRowError, quoted

_NUMBER_LIKE = re.compile(r"[-+(]?\d[\d.,' ]*[-)]?")
# By whether the column has decimal commas.
_GROUPED = {False: re.compile(r"-?[1-9]\d{0,2},\d{3}"), True: re.compile(r"-?[1-9]\d{0,2}\.\d{3}")}


class VerdictColumn:
    def __init__(self, cells: Cells, values: VerdictReader, critique: str | None, *, is_score: bool) -> None:
        self._is_score = is_score
        self._cells, self._values, self._critique = cells, values, critique
        self._known: dict[tuple[type, object], Outcome] = {}

    def outcome(self, row: dict[str, Any]) -> Outcome:
        cell = row.get(self._values.column)
        if not isinstance(cell, str | float | int):
            return self._read(row)
        value = (type(cell), cell)  # a column has few values, so each is read once
        if value not in self._known:
            if len(self._known) > 1000:
                self._known.clear()
            self._known[value] = self._read(row)
        if self._critique:
            return replace(self._known[value], critique=self._cells.text(row, self._critique))
        return self._known[value]

    def _read(self, row: dict[str, Any]) -> Outcome:
        scores = self._cells.judgements(row, self._values.column, never=Origin.PERSON)
        critique = self._cells.text(row, self._critique) or next((score.remark for score in scores), "")
        try:
            read = [self._meaning(score.value) for score in scores]
        except BadRowError:
            if not self._is_readable:
                raise
            # A judge's "error" or "unsure" is an outcome to count, where a person's is a cell to correct.
            return Outcome(NoVerdict(Cause.UNPARSED, f"The file says {quoted(scores[0].value)}."), critique)
        except WorkbenchError as error:
            if self._is_score or not are_scores(self._cells.table.sample.get(self._values.column, [])):
                raise
            raise WorkbenchError(f"{error} To fit a threshold on dev, use --score for --verdict.") from None
        verdicts = {verdict for verdict in read if verdict is not None}
        if not verdicts:
            return Outcome(NoVerdict(Cause.NOT_RECORDED, ""), critique)
        if len(verdicts) > 1:
            return Outcome(NoVerdict(Cause.NOT_RECORDED, "The file's verdicts differ."), critique)
        verdict = verdicts.pop()
        if isinstance(verdict, float):
            return Outcome(NoVerdict(Cause.NO_THRESHOLD), critique, score=verdict)
        if self._values.pass_from is None or len(scores) > 1:
            return Outcome(verdict, critique)
        return Outcome(verdict, critique, score=score_in(scores[0].value))

    def _meaning(self, value: Any) -> Verdict | float | None:
        if not self._is_score:
            return self._values.read(value)
        score, text = score_in(value), plain_digits(value)
        is_grouped = _GROUPED[self._has_decimal_commas].fullmatch(text)
        if is_grouped or (score is None and _NUMBER_LIKE.fullmatch(text)):
            # As no verdict, these would leave out just the largest scores, or the negative ones.
            raise WorkbenchError(
                f"the column {self._values.column!r} holds {quoted(text)}, which could be misread. "
                "Write scores with no thousands separator, and with a minus sign in front."
            )
        if score is None and not is_empty(value):
            raise BadRowError(f"the column {self._values.column!r} holds {quoted(value)}, which is no score.")
        return score

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """Tell whether the column has a number such as 0,75, whose comma cannot set off thousands."""
        cells = map(plain_digits, self._cells.table.sample.get(self._values.column, []))
        return any("," in text and score_in(text) and not _GROUPED[False].fullmatch(text) for text in cells)

    @cached_property
    def _is_readable(self) -> bool:
        """Tell whether most of the first verdicts can be read, so that column and scale are right."""
        scores = judgements_in(*self._cells.table.sample.get(self._values.column, []))
        readable = 0
        for score in scores:
            with suppress(WorkbenchError):
                readable += self._meaning(score.value) is not None
        return 2 * readable >= len(scores) > 0
