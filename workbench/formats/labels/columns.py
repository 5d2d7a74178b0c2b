"""The labels and the recorded verdict that come with each row. Neither is ever taken for the other."""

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
from workbench.formats.labels.cells import Cells, origins_of
from workbench.formats.labels.options import LabelOptions
from workbench.formats.labels.steps import reason_for
from workbench.formats.labels.values import (
    Origin,
    VerdictReader,
    look_like_verdicts,
    says_skip,
    spellings_of,
    yes_passes,
)
from workbench.formats.labels.verdicts import VerdictColumn
from workbench.formats.labels.votes import Vote, by_category, with_steps
from workbench.formats.tables.column_names import CRITIQUES, LABELLERS, REASONS, snake_case
from workbench.formats.tables.json_values import cell_text
from workbench.formats.tables.sources import BadRowError, quoted
from workbench.formats.tables.table import Table, find_column
from workbench.formats.traces.reading import TraceReader, TraceRow

_MODE = "mode"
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


def is_our_labels(table: Table) -> bool:
    """Tell whether this is our own export of labels, or a sheet to label offline."""
    return {"criteria_version", "label"} <= table.sample.keys()


def exported_modes(table: Table) -> list[str]:
    """List the failure modes that the first rows of our own labels or sheet were made for."""
    if not is_our_labels(table):
        return []
    return list(dict.fromkeys(map(cell_text, table.sample.get(_MODE, []))))


def people_columns(table: Table) -> list[str]:
    """List the columns of scores that an export itself says people gave."""
    if is_our_labels(table):
        return ["label"]
    scores = (name for name in table.columns if name.startswith("scores."))
    return [name for name in scores if Origin.PERSON in origins_of(table, name)]


def column_for_mode(mode: str, columns: list[str]) -> str | None:
    """Choose the only column, or else the one that is named like the failure mode."""
    if len(columns) == 1:
        return columns[0]
    return find_column(mode, columns)


class LabelColumns:
    """Finds one file's label and verdict columns, and reads them in each row."""

    def __init__(
        self, reader: TraceReader, options: LabelOptions, categories: Categories | None = None
    ) -> None:
        self._reader, self._table, self._options = reader, reader.table, options
        self._cells = Cells(reader.table)
        self._categories = categories
        self._version = self._table.find("criteria_version")
        self._mode = self._version and self._table.find(_MODE)
        self.label = self._cells.column(options.label) or self._given_by_people()
        self.verdict = self._cells.column(options.verdict)
        self._listing = self._cells.column(options.categories)
        self._step = self._cells.column(options.step) or self._exported_step()
        if options.hunted and not self.has_labels:
            raise reader.source.error("--hunted is about labels. Name their column with --label.")
        self._check_origins()
        self._reason = self._cells.column(options.reason) or self._remark_column(
            self.label or self._listing, REASONS
        )
        self._critique = self._cells.column(options.critique) or self._remark_column(self.verdict, CRITIQUES)
        self._labellers = self._cells.column(options.labeller_column) or self._labeller_column()
        self._queue = self._version and self._table.find("queue")
        self._labels = self._label_reader()
        self._verdicts = self._value_reader(self.verdict, self.label, options.pass_from)
        self.recorded = VerdictColumn(
            self._cells, self._verdicts, self._critique, is_score=bool(options.score)
        )
        self._labeller = options.labeller or self._default_labeller()
        of_our_export = filter(None, (self._version, self._queue, self._mode))
        reader.hide([*self.columns.values(), *of_our_export])

    @property
    def columns(self) -> dict[str, str]:
        columns = {"label": self.label, "reason": self._reason, "labeller": self._labellers}
        columns |= {"step": self._step, "categories": self._listing}
        columns |= {"verdict": self.verdict, "critique": self._critique}
        return {role: column for role, column in columns.items() if column}

    @property
    def has_labels(self) -> bool:
        return bool(self.label or self._step or self._listing)

    @property
    def is_our_export(self) -> bool:
        return bool(self._version)

    def labeller_in(self, row: dict[str, Any]) -> str:
        """Return the name that the row itself gives, as in a table with a row for each person's label."""
        return self._cells.text(row, self._labellers).strip()

    def with_passed_over_as_skips(self, rows: Iterable[TraceRow]) -> Iterator[TraceRow]:
        """In a sheet of random or audit traces, an empty row above a labelled one was seen and left.

        Experts leave the hard ones, so dropping those rows would flatter the judge.
        """
        if not (self._queue and self.label):
            yield from rows
            return
        empty: list[TraceRow] = []
        for number, row, trace in rows:
            is_drawn = self._cells.text(row, self._queue) in (Queue.RANDOM, Queue.AUDIT)
            if is_drawn and not self._cells.text(row, self.label).strip():
                empty.append((number, row, trace))
                continue
            for earlier, cells, its_trace in empty:
                self._reader.source.note(_PASSED_OVER, earlier)
                yield earlier, cells | {self.label: "skip"}, its_trace
            empty = []
            yield number, row, trace
        yield from empty

    def labels(self, row: dict[str, Any], number: int = 0) -> list[GivenLabel]:
        votes = self._votes(row, number)
        if not votes:
            return []
        version, queue = (
            self._cells.text(row, self._version),
            self._cells.text(row, self._queue) or Queue.IMPORT,
        )
        if not re.fullmatch("[0-9]{0,9}", version) or queue not in set(Queue):
            raise BadRowError(
                "its criteria_version or queue is not one that an export wrote. Empty the cell."
            )
        if self._options.hunted and queue == Queue.IMPORT:
            queue = Queue.HUNTED
        labeller = self._labeller
        if self._labellers:
            labeller = self._cells.text(row, self._labellers)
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
            reason = (reason_for(vote.mark, self._cells.value(row, self._reason)) or vote.remark).strip()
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
                    exported_for="" if vote.mode else self._cells.text(row, self._mode).strip(),
                )
            )
        return given

    def _votes(self, row: dict[str, Any], number: int) -> list[Vote]:
        read = [
            (score, self._choice(score.value))
            for score in self._cells.judgements(row, self.label, never=Origin.MACHINE)
        ]
        votes = [Vote(choice, score.name, score.remark) for score, choice in read if choice]
        steps = self._cells.value(row, self._step)
        if self._categories:
            note = partial(self._reader.source.note, number=number)
            return by_category(votes, self._cells.value(row, self._listing), steps, self._categories, note)
        if self._step:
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
        if not self.verdict:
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
        values = self._labels if self.label else self._verdicts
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
        options, column = self._options, self.label or ""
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
        if self.verdict:  # one threshold cannot suit both a person's ratings and a judge's scores
            return self._value_reader(column, self.verdict, None, "--label-pass-from")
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

    def _exported_step(self) -> str | None:
        if self.is_our_export and self.label:
            return self._table.find("step")
        return None

    def _given_by_people(self) -> str | None:
        if self._options.verdict or self._options.categories:
            return None
        if exported_modes(self._table):
            return "label"
        if not self._options.mode:
            return None
        return column_for_mode(self._options.mode, people_columns(self._table))

    def _check_origins(self) -> None:
        error = self._reader.source.error
        for column in (self.label, self._listing):
            if origins_of(self._table, column) == {Origin.MACHINE}:
                raise error(f"a machine gave {quoted(column)}, so it is no label. Use --judge and --verdict.")
        if origins_of(self._table, self.verdict) == {Origin.PERSON}:
            raise error(f"people gave {quoted(self.verdict)}, so it is no judge's verdict. Use --label.")
        if (
            self.label
            and self.label == self.verdict
            and Origin.UNKNOWN in origins_of(self._table, self.label)
        ):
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
        if not self.has_labels or (named and named not in self._labeller_columns()):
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
        if (
            not column
            or "." in column
            or _NAMES_NOBODY.search(name)
            or name == snake_case(self._options.mode or "")
        ):
            return "imported"
        return column
