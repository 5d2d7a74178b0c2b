"""Which columns hold the labels, and which a recorded verdict. Neither is ever taken for the other."""

import re

from workbench.formats.labels.cells import Cells, origins_of
from workbench.formats.labels.options import LabelOptions
from workbench.formats.labels.values import (
    Origin,
    look_like_verdicts,
)
from workbench.formats.tables.column_names import CRITIQUES, LABELLERS, REASONS, snake_case
from workbench.formats.tables.json_values import cell_text
from workbench.formats.tables.sources import quoted
from workbench.formats.tables.table import Table, find_column
from workbench.formats.traces.reading import TraceReader

_MODE = "mode"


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
    """Finds one file's label and verdict columns, and hides them from its traces."""

    def __init__(self, reader: TraceReader, cells: Cells, options: LabelOptions) -> None:
        self._reader, self._table, self._options = reader, reader.table, options
        self.version = self._table.find("criteria_version")
        self.mode = self.version and self._table.find(_MODE)
        self.queue = self.version and self._table.find("queue")
        self.label = cells.column(options.label) or self._given_by_people()
        self.verdict = cells.column(options.verdict)
        self.categories = cells.column(options.categories)
        self.step = cells.column(options.step) or self._exported_step()
        if options.hunted and not self.has_labels:
            raise reader.source.error("--hunted is about labels. Name their column with --label.")
        self._check_origins()
        self.reason = cells.column(options.reason) or self._remark_column(
            self.label or self.categories, REASONS
        )
        self.critique = cells.column(options.critique) or self._remark_column(self.verdict, CRITIQUES)
        self.labeller = cells.column(options.labeller_column) or self._labeller_column()
        of_our_export = filter(None, (self.version, self.queue, self.mode))
        reader.hide([*self.by_role.values(), *of_our_export])

    @property
    def by_role(self) -> dict[str, str]:
        columns = {"label": self.label, "reason": self.reason, "labeller": self.labeller}
        columns |= {"step": self.step, "categories": self.categories}
        columns |= {"verdict": self.verdict, "critique": self.critique}
        return {role: column for role, column in columns.items() if column}

    @property
    def has_labels(self) -> bool:
        return bool(self.label or self.step or self.categories)

    @property
    def is_our_export(self) -> bool:
        return bool(self.version)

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
        for column in (self.label, self.categories):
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
