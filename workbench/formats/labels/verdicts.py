"""A column of a judge's recorded verdicts or scores, read as outcomes."""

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
from workbench.formats.tables.sources import BadRowError, quoted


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
            if not are_scores(self._cells.table.sample.get(self._values.column, [])):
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
        score = score_in(value)
        if score is None and not is_empty(value):
            raise BadRowError(f"the column {self._values.column!r} holds {quoted(value)}, which is no score.")
        return score

    @cached_property
    def _is_readable(self) -> bool:
        """Tell whether most of the first verdicts can be read, so that column and scale are right."""
        scores = judgements_in(*self._cells.table.sample.get(self._values.column, []))
        readable = 0
        for score in scores:
            with suppress(WorkbenchError):
                readable += self._meaning(score.value) is not None
        return 2 * readable >= len(scores) > 0
