"""What an import is told, and what it reports."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from workbench.core.errors import WorkbenchError
from workbench.core.plain import counted
from workbench.formats.labels.options import LabelOptions
from workbench.formats.labels.values import Values
from workbench.formats.tables.column_names import ROLES
from workbench.formats.tables.sources import Source
from workbench.formats.traces.files import Files
from workbench.formats.traces.reading import ColumnOptions, TraceReader

_FIELDS_NAMED = 6


class ImportOptions(ColumnOptions, total=False):
    """The keywords of an import, which are the options of `workbench import`. None means the default."""

    batch: str | None
    keep: str | Sequence[str] | None
    id_prefix: str | None
    mode: str | None
    label: str | None
    reason: str | None
    step: str | None
    categories: str | None
    category: Mapping[str, str] | None
    empty: str | None
    labeller: str | None
    labeller_column: str | None
    relabel: bool | None
    hunted: bool | None
    judge: str | None
    verdict: str | None
    score: str | None
    critique: str | None
    pass_value: Values | None
    fail_value: Values | None
    pass_from: float | None
    label_pass_value: Values | None
    label_fail_value: Values | None
    label_pass_from: float | None
    where: Mapping[str, str] | None
    sheet: str | None
    encoding: str | None
    day_first: bool | None


@dataclass(frozen=True, kw_only=True)
class Options(LabelOptions):
    """`ImportOptions` once they are checked, with their defaults."""

    named: Mapping[str, str | None] = field(default_factory=dict)  # columns by role
    batch: str | None = None
    keep: str | Sequence[str] = ()
    id_prefix: str = ""
    where: Mapping[str, str] = field(default_factory=dict)
    relabel: bool = False
    sheet: str | None = None
    encoding: str | None = None
    day_first: bool | None = None

    @classmethod
    def of(cls, keywords: ImportOptions) -> Self:
        given: dict[str, Any] = {name: value for name, value in keywords.items() if value is not None}
        if "score" in given:
            if given.keys() & {"verdict", "pass_from"}:
                raise WorkbenchError(
                    "--score goes without --verdict and --pass-from: its threshold is fitted."
                )
            given["verdict"] = given["score"]
        options = cls(named={role: given.pop(role) for role in ROLES if role in given}, **given)
        if bool(options.judge) != bool(options.verdict):
            raise WorkbenchError(
                "Recorded verdicts need both --judge NAME and --verdict COLUMN or --score COLUMN."
            )
        if options.critique and not options.verdict:
            raise WorkbenchError("--critique goes with --judge NAME and --verdict COLUMN.")
        if (options.category or options.empty) and not options.categories:
            raise WorkbenchError("--category and --empty go with --categories COLUMN.")
        return options

    def reader(self, source: Source) -> TraceReader:
        return TraceReader(
            source,
            self.named,
            hidden=self.columns,
            where=self.where,
            day_first=self.day_first,
            keep=[self.keep] if isinstance(self.keep, str) else self.keep,
            id_prefix=self.id_prefix,
        )

    def first_look(self, files: Files) -> Iterator[TraceReader]:
        """Open the files once more, for what only all their rows can tell. Bad rows are passed over."""
        for file, companions in files.items():
            yield self.reader(Source(file, self.encoding, self.sheet, skipped=[], companions=companions))


@dataclass
class ModeLabels:
    passes: int = 0
    fails: int = 0


@dataclass
class Imported:
    added: int = 0  # traces
    known: int = 0  # rows whose trace was in the project, or earlier in the file
    batch: str | None = None
    batch_rows: int = 0  # the file's traces, all of which are in the batch
    batch_gained: int = 0  # of those, the ones that were not in it before
    batch_size: int = 0  # with the traces of earlier imports
    batch_lacks: int = 0  # skipped rows that are not in the batch
    replaced: int = 0  # earlier batches' traces that stood in this one for rows which now have their own
    reread: int = 0  # traces that an earlier release read otherwise, and that now have today's reading
    no_answer: int = 0
    labels: int = 0
    labels_known: int = 0
    mode: str | None = None
    labellers: list[str] = field(default_factory=list)  # of the new labels
    failing_labels: int = 0
    labels_by_mode: dict[str, ModeLabels] = field(default_factory=dict)
    steps: int = 0  # new labels that mark a first wrong step
    disagreements: int = 0  # new labels that differ from another labeller's
    verdicts: int = 0
    verdicts_known: int = 0
    failing_verdicts: int = 0
    no_verdict: int = 0
    scores: int = 0  # that came without a threshold
    skipped: int = 0
    skipped_file: Path | None = None
    format: str = ""
    columns: dict[str, str] = field(default_factory=dict)  # by role
    label_columns: list[str] = field(default_factory=list)  # look like labels or verdicts, and were not read
    withheld: dict[str, str] = field(default_factory=dict)  # the columns that were not kept, each with why
    notes: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        sentences = [self._traces_added()]
        if self.batch and (self.known or self.batch_size != self.added):
            sentences.append(self._batch_contents())
        if self.labels or self.labels_known:
            sentences.append(self._labels_added())
        if self.steps:
            sentences.append(f"Marked the first wrong step in {counted(self.steps, 'label')}.")
        if self.verdicts or self.verdicts_known:
            sentences.append(self._verdicts_added())
        if self.scores:
            sentences.append(f"Added {counted(self.scores, 'score')}.")
        if self.skipped:
            sentences.append(f"Skipped {counted(self.skipped, 'bad row')}.")
        if self.batch_lacks:
            sentences.append(f"The batch lacks {counted(self.batch_lacks, 'row')} of the file.")
        return " ".join(sentences)

    def _traces_added(self) -> str:
        if not self.added:
            joined = f", now in the batch {self.batch!r}" if self.batch else ""
            return f"No new traces: {counted(self.known, 'row')} matched known ones{joined}."
        into = f" to the batch {self.batch!r}" if self.batch else ""
        return f"Added {counted(self.added, 'trace')}{into}{_already_known(self.known)}."

    def _labels_added(self) -> str:
        text = f"Added {counted(self.labels, 'label')}"
        if self.labels:
            who = repr(self.labellers[0]) if len(self.labellers) == 1 else f"{len(self.labellers)} labellers"
            modes = (_classes(mode, new.passes, new.fails) for mode, new in self.labels_by_mode.items())
            text += f" by {who} for {', '.join(modes)}"
        return f"{text}{_already_known(self.labels_known)}."

    def _verdicts_added(self) -> str:
        text = f"Added {counted(self.verdicts, 'verdict')}"
        if self.verdicts:
            passes = self.verdicts - self.failing_verdicts
            text += f" for {_classes(self.mode, passes, self.failing_verdicts)}"
        return f"{text}{_already_known(self.verdicts_known)}."

    def _batch_contents(self) -> str:
        holds = f"The batch holds {counted(self.batch_size, 'trace')}"
        earlier = self.batch_size - self.batch_rows
        gained = f" ({self.batch_gained:,} new to it)" if self.batch_gained < self.batch_rows else ""
        if not earlier:
            return f"{holds}, all from this file{gained}."
        return f"{holds}: {self.batch_rows:,} from this file{gained} and {earlier:,} from earlier imports."


def _classes(mode: str | None, passes: int, fails: int) -> str:
    return f"{mode!r} ({passes:,} Pass, {fails:,} Fail)"


def _already_known(count: int) -> str:
    if count:
        return f"; {count:,} already known"
    return ""


def how_it_was_read(format_: str, columns: Mapping[str, str]) -> str:
    parts = (role if role == name else f"{role} from {name!r}" for role, name in columns.items())
    return f"Read as {format_}: {', '.join(parts)}."


def what_was_withheld(withheld: Mapping[str, str]) -> list[str]:
    """Name the columns that no trace holds, in one sentence for each reason."""
    by_reason: dict[str, list[str]] = {}
    for column, why in withheld.items():
        by_reason.setdefault(why, []).append(column)
    sentences = [f"Not kept, since it {why}: {_names(columns)}." for why, columns in by_reason.items()]
    if sentences:
        sentences[-1] += " To slice by such a column, name it with --keep."
    return sentences


def _names(paths: list[str]) -> str:
    """Name every column, and the first few of the fields inside each."""
    by_column: dict[str, list[str]] = {}
    for path in paths:
        by_column.setdefault(path.partition(".")[0], []).append(path)
    names = []
    for column, inside in by_column.items():
        names += inside[:_FIELDS_NAMED]
        if len(inside) > _FIELDS_NAMED:
            names.append(f"{len(inside) - _FIELDS_NAMED:,} more in {column}")
    return ", ".join(names)
