"""The labels and the recorded verdict that come with each row. Neither is ever taken for the other."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Choice, Queue
from workbench.core.names import checked_name
from workbench.core.verdicts import Cause, NoVerdict, Outcome
from workbench.formats.label_values import (
    Judgement,
    Origin,
    VerdictReader,
    is_zero,
    judgements_in,
    look_like_verdicts,
    says_skip,
    yes_passes,
)
from workbench.formats.tables.column_names import CRITIQUES, LABELLERS, REASONS, snake_case
from workbench.formats.tables.json_values import as_text, pick
from workbench.formats.tables.sources import BadRowError, quoted
from workbench.formats.tables.table import Table, find_column
from workbench.formats.traces.reading import TraceReader, TraceRow

_PASSED_OVER = "The label is empty though later rows have one, so the trace counts as skipped"
_NAMES_NOBODY = re.compile(r"(^|_)(labels?|verdict|(in)?correct|acceptable|pass|rating|score|tag|error)(_|$)")


@dataclass(frozen=True, kw_only=True)
class LabelOptions:
    mode: str | None = None
    label: str | None = None
    reason: str | None = None
    labeller: str | None = None
    labeller_column: str | None = None
    hunted: bool = False  # the labelled traces were picked for their content or for a verdict
    judge: str | None = None
    verdict: str | None = None
    critique: str | None = None
    pass_value: str | None = None
    pass_from: float | None = None
    label_pass_value: str | None = None  # for the labels, where verdicts come with them
    label_pass_from: float | None = None

    @property
    def columns(self) -> list[str]:
        named = (self.label, self.reason, self.labeller_column, self.verdict, self.critique)
        return [name for name in named if name]


class GivenLabel(NamedTuple):
    labeller: str
    choice: Choice
    reason: str
    criteria_version: int | None  # where the file says, as our own exports do
    queue: Queue


def people_columns(table: Table) -> list[str]:
    """List the columns of scores that an export itself says people gave."""
    if {"criteria_version", "label"} <= table.sample.keys():  # our own labels, or a sheet to label offline
        return ["label"]
    scores = (name for name in table.columns if name.startswith("scores."))
    return [name for name in scores if Origin.PERSON in _origins(table.sample[name])]


def column_for_mode(mode: str, columns: list[str]) -> str | None:
    """Choose the only column, or else the one that is named like the failure mode."""
    if len(columns) == 1:
        return columns[0]
    return find_column(mode, columns)


def _origins(cells: list[Any]) -> set[Origin]:
    return {judgement.origin for judgement in judgements_in(*cells)}


class LabelColumns:
    """Finds one file's label and verdict columns, and reads them in each row."""

    def __init__(self, reader: TraceReader, options: LabelOptions) -> None:
        self._reader, self._table, self._options = reader, reader.table, options
        self._unseen: set[str] = set()
        self._outcomes: dict[tuple[type, object], Outcome] = {}
        self.label = self._column(options.label) or self._given_by_people()
        self.verdict = self._column(options.verdict)
        if options.hunted and not self.label:
            raise reader.source.error("--hunted is about labels. Name their column with --label.")
        self._check_origins()
        self._reason = self._column(options.reason) or self._remark_column(self.label, REASONS)
        self._critique = self._column(options.critique) or self._remark_column(self.verdict, CRITIQUES)
        self._labellers = self._column(options.labeller_column) or self._labeller_column()
        self._version = self._table.find("criteria_version")
        self._queue = self._version and self._table.find("queue")
        self._labels = self._label_reader()
        self._verdicts = VerdictReader(
            self.verdict or "", self._pass_value(self.verdict, self.label), options.pass_from
        )
        self._labeller = options.labeller or self._default_labeller()
        reader.hide(self.columns.values())

    @property
    def columns(self) -> dict[str, str]:
        columns = {"label": self.label, "reason": self._reason, "labeller": self._labellers}
        columns |= {"verdict": self.verdict, "critique": self._critique}
        return {role: column for role, column in columns.items() if column}

    @property
    def is_our_export(self) -> bool:
        return bool(self._version)

    def labeller_in(self, row: dict[str, Any]) -> str:
        """Return the name that the row itself gives, as in a table with a row for each person's label."""
        return self._text(row, self._labellers).strip()

    def with_passed_over_as_skips(self, rows: Iterable[TraceRow]) -> Iterator[TraceRow]:
        """In a sheet of random or audit traces, an empty row above a labelled one was seen and left.

        Experts leave the hard ones, so dropping those rows would flatter the judge.
        """
        if not (self._queue and self.label):
            yield from rows
            return
        empty: list[TraceRow] = []
        for number, row, trace in rows:
            is_drawn = self._text(row, self._queue) in (Queue.RANDOM, Queue.AUDIT)
            if is_drawn and not self._text(row, self.label).strip():
                empty.append((number, row, trace))
                continue
            for earlier, cells, its_trace in empty:
                self._reader.source.note(_PASSED_OVER, earlier)
                yield earlier, cells | {self.label: "skip"}, its_trace
            empty = []
            yield number, row, trace
        yield from empty

    def labels(self, row: dict[str, Any]) -> list[GivenLabel]:
        scores = self._scores(row, self.label, Origin.MACHINE)
        read = [(score, self._choice(score.value)) for score in scores]
        choices = [(score, choice) for score, choice in read if choice]
        if not choices:
            return []
        version, queue = self._text(row, self._version), self._text(row, self._queue) or Queue.IMPORT
        if not re.fullmatch("[0-9]{0,9}", version) or queue not in set(Queue):
            raise BadRowError(
                "its criteria_version or queue is not one that an export wrote. Empty the cell."
            )
        if self._options.hunted and queue == Queue.IMPORT:
            queue = Queue.HUNTED
        labeller = self._labeller
        if self._labellers:
            labeller = self._text(row, self._labellers)
        given = []
        for position, (score, choice) in enumerate(choices, 1):
            try:
                name = checked_name(score.name or labeller, "labeller")
            except WorkbenchError as error:
                raise BadRowError(str(error)) from None
            if position > 1 and not score.name:
                name += f" {position}"
            reason = (self._text(row, self._reason) or score.remark).strip()
            given.append(GivenLabel(name, choice, reason, int(version) if version else None, Queue(queue)))
        return given

    def _choice(self, value: Any) -> Choice | None:
        verdict = self._labels.read(value)
        if verdict is not None:
            return Choice(verdict.value)
        if says_skip(value):
            return Choice.SKIP
        return None

    def outcome(self, row: dict[str, Any]) -> Outcome | None:
        if not self.verdict:
            return None
        cell = row.get(self.verdict)
        if not isinstance(cell, str | float | int):
            return self._outcome(row)
        value = (type(cell), cell)  # a column has few values, so each is read once
        if value not in self._outcomes:
            if len(self._outcomes) > 1000:
                self._outcomes.clear()
            self._outcomes[value] = self._outcome(row)
        if self._critique:
            return Outcome(self._outcomes[value].verdict, self._text(row, self._critique))
        return self._outcomes[value]

    def _outcome(self, row: dict[str, Any]) -> Outcome:
        scores = self._scores(row, self.verdict, Origin.PERSON)
        critique = self._text(row, self._critique) or next((score.remark for score in scores), "")
        try:
            read = [self._verdicts.read(score.value) for score in scores]
        except BadRowError:
            if not self._verdicts_are_readable:
                raise
            # A judge's "error" or "unsure" is an outcome to count, where a person's is a cell to correct.
            return Outcome(NoVerdict(Cause.UNPARSED, f"The file says {quoted(scores[0].value)}."), critique)
        verdicts = {verdict for verdict in read if verdict is not None}
        if not verdicts:
            return Outcome(NoVerdict(Cause.NOT_RECORDED, ""), critique)
        if len(verdicts) > 1:
            return Outcome(NoVerdict(Cause.NOT_RECORDED, "The file's verdicts differ."), critique)
        return Outcome(verdicts.pop(), critique)

    def check(self) -> None:
        """Check the columns after the last row, since one that few rows have may first appear late."""
        self._check_columns_were_seen()
        try:
            self._labels.check()
            self._verdicts.check()
        except WorkbenchError as error:
            raise self._reader.source.error(error) from None

    def _label_reader(self) -> VerdictReader:
        options, column = self._options, self.label or ""
        if options.label_pass_value is not None or options.label_pass_from is not None:
            return VerdictReader(
                column, options.label_pass_value, options.label_pass_from, "--label-pass-from"
            )
        value = self._pass_value(column, self.verdict)
        if self.verdict:  # one threshold cannot suit both a person's ratings and a judge's scores
            return VerdictReader(column, value, threshold_option="--label-pass-from")
        return VerdictReader(column, value, options.pass_from)

    def _pass_value(self, column: str | None, other: str | None) -> str | None:
        """Return --pass-value for a column. Beside `has_error`, a 0 is not meant for one named `correct`."""
        if is_zero(self._options.pass_value) and yes_passes(column or "") and other and not yes_passes(other):
            return None
        return self._options.pass_value

    @cached_property
    def _verdicts_are_readable(self) -> bool:
        """Tell whether most of the first verdicts can be read, so that column and scale are right."""
        scores = judgements_in(*self._table.sample.get(self.verdict or "", []))
        readable = 0
        for score in scores:
            with suppress(WorkbenchError):
                readable += self._verdicts.read(score.value) is not None
        return 2 * readable >= len(scores) > 0

    def _check_columns_were_seen(self) -> None:
        for name in self._unseen:
            raise self._table.no_such_column(name)

    def _column(self, name: str | None) -> str | None:
        if not name:
            return None
        column = self._table.find(name)
        if column:
            return column
        self._unseen.add(name)
        head = self._table.head
        if not any(self._cell(row, name) is not None for _, row in head) and not self._table.has_more:
            self._check_columns_were_seen()
        return name

    def _cell(self, row: dict[str, Any], column: str) -> Any:
        cell = row[column] if column in row else pick(row, column)
        if cell is not None and self._unseen:
            self._unseen.discard(column)
        return cell

    def _text(self, row: dict[str, Any], column: str | None) -> str:
        if column:
            return as_text(self._cell(row, column))
        return ""

    def _scores(self, row: dict[str, Any], column: str | None, never: Origin) -> list[Judgement]:
        if not column:
            return []
        return [score for score in judgements_in(self._cell(row, column)) if score.origin is not never]

    def _origins(self, column: str | None) -> set[Origin]:
        return _origins(self._table.sample.get(column or "", []))

    def _given_by_people(self) -> str | None:
        if not self._options.mode or self._options.verdict:
            return None
        return column_for_mode(self._options.mode, people_columns(self._table))

    def _check_origins(self) -> None:
        error = self._reader.source.error
        if self._origins(self.label) == {Origin.MACHINE}:
            raise error(f"a machine gave {quoted(self.label)}, so it is no label. Use --judge and --verdict.")
        if self._origins(self.verdict) == {Origin.PERSON}:
            raise error(f"people gave {quoted(self.verdict)}, so it is no judge's verdict. Use --label.")
        if self.label and self.label == self.verdict and Origin.UNKNOWN in self._origins(self.label):
            raise error(f"{quoted(self.label)} cannot be both the experts' label and the judge's verdict.")

    def _remark_column(self, column: str | None, kinds: tuple[str, ...]) -> str | None:
        """Find the remarks on a column: `gpt4_critique` for `gpt4`, `tone_reason` for `tone_label`."""
        if not column:
            return None
        stem = re.sub("_?(label|verdict)$", "", snake_case(column))
        names = [f"{start}_{kind}".lstrip("_") for start in (snake_case(column), stem) for kind in kinds]
        # A bare `reason` is somebody else's wherever the file has another column of judgements.
        if set(self._reader.likely_label_columns) <= {column, *self._labeller_columns()}:
            names += kinds
        by_name = {snake_case(name): name for name in self._table.sample}
        return next((by_name[name] for name in names if name in by_name), None)

    def _labeller_columns(self) -> list[str]:
        return [
            name
            for name in self._reader.spare_columns
            if snake_case(name) in LABELLERS and name != self.label
        ]

    def _labeller_column(self) -> str | None:
        named = self._options.labeller
        if not self.label or (named and named not in self._labeller_columns()):
            return None
        sample = self._table.sample
        names = (
            name for name in self._labeller_columns() if sample[name] and not look_like_verdicts(sample[name])
        )
        return named or next(names, None)

    def _default_labeller(self) -> str:
        """Name the labeller after the column, as for `alice`, unless that says nothing of who labelled."""
        column = self.label or ""
        name = snake_case(column)
        if "." in column or _NAMES_NOBODY.search(name) or name == snake_case(self._options.mode or ""):
            return "imported"
        return column
