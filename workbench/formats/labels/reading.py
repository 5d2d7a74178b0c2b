"""The labels and the recorded verdict that come with each row."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Choice, Queue
from workbench.core.names import checked_name
from workbench.core.plain import counted
from workbench.core.verdicts import Outcome
from workbench.formats.labels.categories import Categories
from workbench.formats.labels.cells import Cells
from workbench.formats.labels.columns import LabelColumns
from workbench.formats.labels.options import LabelOptions
from workbench.formats.labels.steps import reason_for
from workbench.formats.labels.values import (
    Origin,
    VerdictReader,
    says_skip,
    spellings_of,
    yes_passes,
)
from workbench.formats.labels.verdicts import VerdictColumn
from workbench.formats.labels.votes import Vote, by_category, with_steps
from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.sources import BadRowError, quoted
from workbench.formats.traces.reading import TraceReader, TraceRow

_PASSED_OVER = "The label is empty though later rows have one, so the trace counts as skipped"
_NAMES_NOBODY = re.compile(r"(^|_)(labels?|verdict|(in)?correct|acceptable|pass|rating|score|tag|error)(_|$)")


class GivenLabel(NamedTuple):
    labeller: str
    choice: Choice
    reason: str
    criteria_version: int | None  # where the file says, as our own exports do
    queue: Queue
    step: int | None
    mode: str  # empty where no option or category names one
    exported_for: str  # the mode that our own export names


class LabelReader:
    """Reads one file's labels and verdicts, row by row."""

    def __init__(
        self, reader: TraceReader, options: LabelOptions, categories: Categories | None = None
    ) -> None:
        self._reader, self._table, self._options = reader, reader.table, options
        self._cells = Cells(reader.table)
        self._categories = categories
        self.columns = columns = LabelColumns(reader, self._cells, options)
        self._labels = self._label_reader()
        self._verdicts = self._value_reader(columns.verdict, columns.label, options.pass_from)
        self.recorded = VerdictColumn(
            self._cells, self._verdicts, columns.critique, is_score=bool(options.score)
        )
        self._labeller = options.labeller or self._default_labeller()

    def labeller_in(self, row: dict[str, Any]) -> str:
        """Return the name that the row itself gives, as in a table with a row for each person's label."""
        return self._cells.text(row, self.columns.labeller).strip()

    def with_passed_over_as_skips(self, rows: Iterable[TraceRow]) -> Iterator[TraceRow]:
        """In a sheet of random or audit traces, an empty row above a labelled one was seen and left.

        Experts leave the hard ones, so dropping those rows would flatter the judge.
        """
        if not (self.columns.queue and self.columns.label):
            yield from rows
            return
        empty: list[TraceRow] = []
        for number, row, trace in rows:
            is_drawn = self._cells.text(row, self.columns.queue) in (Queue.RANDOM, Queue.AUDIT)
            if is_drawn and not self._cells.text(row, self.columns.label).strip():
                empty.append((number, row, trace))
                continue
            for earlier, cells, its_trace in empty:
                self._reader.source.note(_PASSED_OVER, earlier)
                yield earlier, cells | {self.columns.label: "skip"}, its_trace
            empty = []
            yield number, row, trace
        yield from empty

    def labels(self, row: dict[str, Any], number: int = 0) -> list[GivenLabel]:
        votes = self._votes(row, number)
        if not votes:
            return []
        version, queue = (
            self._cells.text(row, self.columns.version),
            self._cells.text(row, self.columns.queue) or Queue.IMPORT,
        )
        if not re.fullmatch("[0-9]{0,9}", version) or queue not in set(Queue):
            raise BadRowError(
                "its criteria_version or queue is not one that an export wrote. Empty the cell."
            )
        if self._options.hunted and queue == Queue.IMPORT:
            queue = Queue.HUNTED
        labeller = self._labeller
        if self.columns.labeller:
            labeller = self._cells.text(row, self.columns.labeller)
        given = []
        positions: Counter[str] = Counter()
        for vote in votes:
            try:
                name = checked_name(vote.labeller or labeller, "labeller")
            except WorkbenchError as error:
                raise BadRowError(str(error)) from None
            positions[vote.mode] += 1
            if positions[vote.mode] > 1 and not vote.labeller:
                name += f" {positions[vote.mode]}"
            reason = (
                reason_for(vote.mark, self._cells.value(row, self.columns.reason)) or vote.remark
            ).strip()
            if vote.mode and vote.choice is Choice.PASS:  # the row's reason is about the modes that it fails
                reason = ""
            given.append(
                GivenLabel(
                    labeller=name,
                    choice=vote.choice,
                    reason=reason,
                    criteria_version=int(version) if version else None,
                    queue=Queue(queue),
                    step=vote.mark.step if vote.mark else None,
                    mode=vote.mode or self._options.mode or "",
                    exported_for="" if vote.mode else self._cells.text(row, self.columns.mode).strip(),
                )
            )
        return given

    def _votes(self, row: dict[str, Any], number: int) -> list[Vote]:
        read = [
            (score, self._choice(score.value))
            for score in self._cells.judgements(row, self.columns.label, never=Origin.MACHINE)
        ]
        votes = [Vote(choice, score.name, score.remark) for score, choice in read if choice]
        steps = self._cells.value(row, self.columns.step)
        if self._categories:
            note = partial(self._reader.source.note, number=number)
            return by_category(
                votes, self._cells.value(row, self.columns.categories), steps, self._categories, note
            )
        if self.columns.step:
            return with_steps(votes, steps)
        return votes

    def _choice(self, value: Any) -> Choice | None:
        verdict = self._labels.read(value)
        if verdict is not None:
            return Choice(verdict.value)
        if says_skip(value):
            return Choice.SKIP
        return None

    def outcome(self, row: dict[str, Any]) -> Outcome | None:
        if not self.columns.verdict:
            return None
        return self.recorded.outcome(row)

    def check(self) -> None:
        """Check the columns after the last row, since one that few rows have may first appear late."""
        self._cells.check_all_were_seen()
        try:
            self._labels.check()
            self._verdicts.check()
        except WorkbenchError as error:
            raise self._reader.source.error(error) from None
        for values in (self._labels, self._verdicts):
            if values.inferred:
                self._reader.source.notes.add(
                    f"In {values.column!r}, {quoted(values.inferred)} was read as Fail."
                )

    def account_for_skipped(self, rows: Sequence[Any]) -> None:
        """Say how the skipped rows were labelled. A value that recurs may be the file's word for a class."""
        values = self._labels if self.columns.label else self._verdicts
        scores = (
            self._cells.judgements(row, values.column, never=Origin.MACHINE)
            for row in rows
            if isinstance(row, dict)
        )
        skipped = Counter(values.in_words(score.value) for of_row in scores for score in of_row)
        del skipped[""]
        if not skipped:
            return
        counts = ", ".join(f"{value} in {counted(n, 'row')}" for value, n in skipped.most_common(10))
        missing = " or ".join(verdict.value.title() for verdict in values.missing)
        if missing and any(n > 1 for value, n in skipped.items() if value not in ("Pass", "Fail")):
            raise self._reader.source.error(
                f"no row of {values.column!r} was read as {missing}, and skipping would drop {counts}. "
                "Say what those values mean, with --pass-value or --fail-value."
            )
        left = f" No {missing} is left." if missing else ""
        self._reader.source.notes.add(f"In {values.column!r}, the skipped rows hold {counts}.{left}")

    def _label_reader(self) -> VerdictReader:
        options, column = self._options, self.columns.label or ""
        own = (options.label_pass_value, options.label_fail_value, options.label_pass_from)
        if own != (None, None, None):
            return VerdictReader(
                column,
                options.label_pass_value,
                options.label_pass_from,
                "--label-pass-from",
                fail_value=options.label_fail_value,
                sample=self._table.sample.get(column, []),
            )
        if self.columns.verdict:  # one threshold cannot suit both a person's ratings and a judge's scores
            return self._value_reader(column, self.columns.verdict, None, "--label-pass-from")
        return self._value_reader(column, None, options.pass_from)

    def _value_reader(
        self, column: str | None, other: str | None, pass_from: float | None, option: str = "--pass-from"
    ) -> VerdictReader:
        """Apply the values that pass and fail. Beside `has_error`, a 0 is not meant for `correct`."""
        column, passing, failing = column or "", self._options.pass_value, self._options.fail_value
        is_reversed = spellings_of(passing) == {"0"} or spellings_of(failing) == {"1"}
        if is_reversed and yes_passes(column) and other and not yes_passes(other):
            passing = failing = None
        sample = self._table.sample.get(column, [])
        return VerdictReader(column, passing, pass_from, option, fail_value=failing, sample=sample)

    def _default_labeller(self) -> str:
        """Name the labeller after the column, as for `alice`, unless that says nothing of who labelled."""
        column = self.columns.label or ""
        name = snake_case(column)
        if (
            not column
            or "." in column
            or _NAMES_NOBODY.search(name)
            or name == snake_case(self._options.mode or "")
        ):
            return "imported"
        return column
