"""Traces from a file or a folder, whichever tool wrote it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.paths import File
from workbench.core.traces import Trace
from workbench.formats.tables.column_names import ROLES
from workbench.formats.tables.json_values import as_text
from workbench.formats.tables.rows import SUFFIXES, rows_of
from workbench.formats.tables.sources import BadRowError, Row, Source, suffix_of
from workbench.formats.traces.building import Builder, Layout, builder
from workbench.formats.traces.columns import (
    NO_COLUMN,
    find_column,
    looks_like_labels,
    no_such_column,
    recognise,
    rows_with,
    sample_of,
    value_at,
)
from workbench.formats.traces.row_ids import RowIds
from workbench.formats.traces.times import day_comes_first
from workbench.formats.traces.tools import flattened
from workbench.formats.traces.tools.mt_bench import is_companion

SAMPLE_ROWS = 500
TraceRow = tuple[int, dict[str, Any], Trace]  # a row's number, its cells and its trace, which may lack an id


def read_traces(
    path: File,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    day_first: bool | None = None,
    **columns: str | None,
) -> list[Trace]:
    """The traces of a file or folder, in order. Name columns as in `question="input.text"`, if need be.

    Without an id column, a trace's id is its `content_hash`, with a suffix where the content recurs.
    """
    if unknown := columns.keys() - ROLES.keys():
        raise TypeError(f"read_traces takes no {min(unknown)!r}. Choose from: {', '.join(ROLES)}.")
    traces: list[Trace] = []
    ids = RowIds()
    for file in files_in(Path(path)):
        reader = TraceReader(Source(file, encoding, sheet), columns, day_first=day_first)
        reader.require_traces()
        traces += reader.traces(ids)
    return traces


def files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = (file for file in path.rglob("*") if file.is_file() and suffix_of(file) in SUFFIXES)
    shown = (
        file for file in found if not any(p.startswith((".", "~$")) for p in file.relative_to(path).parts)
    )
    if files := sorted(file for file in shown if not is_companion(file, path)):
        return files
    raise WorkbenchError(f"The folder {path.name} holds no traces in {', '.join(SUFFIXES)} files.")


class TraceReader:
    """One file, recognised from its first rows. It can be iterated once, for its records."""

    def __init__(
        self,
        source: Source,
        named: Mapping[str, str | None],
        *,
        hidden: Collection[str] = (),
        where: Mapping[str, str] | None = None,
        day_first: bool | None = None,
    ) -> None:
        self.source = source
        self.format, rows = flattened(source, rows_of(source))
        self.head = list(islice(rows, SAMPLE_ROWS))
        if not self.head:
            causes = [f" Row {each.row}: {each.cause}" for each in source.skipped or ()]
            raise source.error("holds no rows of data." + "".join(causes[:1]))
        self.sample = sample_of(row for _, row in self.head)
        self._rows: Iterator[Row] = chain(self.head, rows)
        for name, wanted in (where or {}).items():
            self._rows = rows_with(self._rows, self.column(name), wanted)
        self._named = {role: self._named_column(name) for role, name in named.items() if name is not None}
        self._hidden = {find_column(name, self.sample) or name for name in hidden}
        self.roles = self._recognise_head()
        if self._id_names_the_question():
            self._named |= {"id": None} | ({} if "group" in self.roles else {"group": self.roles["id"]})
            source.notes.add(
                f"The column {self.roles['id']!r} identifies the question, not the row, so it was read as "
                "the group, and traces are told apart by their content."
            )
            self.roles = self._recognise_head()
        self.has_traces = bool(self.roles.keys() & {"question", "messages"})
        if day_first is None:
            day_first = day_comes_first(self.sample.get(self.roles.get("time", ""), []))
        self._layout = Layout(source, self.sample, self._named, self._hidden, day_first, self.has_traces)

    @property
    def spare_columns(self) -> list[str]:
        used = tuple(f"{column}." for column in self.roles.values())
        return [name for name in self.sample if not f"{name}.".startswith(used)]

    @property
    def likely_label_columns(self) -> list[str]:
        """Those that look like labels or verdicts."""
        spare = self.spare_columns
        return [name for name in spare if self.sample[name] and looks_like_labels(name, self.sample[name])]

    def column(self, name: str) -> str:
        """The column or path that the user means by `name`."""
        if found := find_column(name, self.sample):
            return found
        if any(value_at(row, name) is not None for _, row in self.head):
            return name
        if "+" in name.strip("+"):
            return "+".join(self.column(part.strip()) for part in name.split("+"))
        raise self.source.error(no_such_column(name, self.sample))

    def hide(self, columns: Collection[str]) -> None:
        self._layout = replace(self._layout, hidden={*self._layout.hidden, *columns})

    def require_traces(self) -> None:
        missing = [role for role in ("question", "answer") if not self.roles.keys() & {role, "messages"}]
        if missing and not ("answer" in self._named and self.has_traces):
            raise self.source.error(
                f"no column was recognised as the {' or the '.join(missing)}. Name it with "
                f"{' and '.join('--' + role for role in missing)}, from: {', '.join(list(self.sample)[:60])}."
            )

    def traces(self, ids: RowIds) -> Iterator[Trace]:
        """With the ids that an import into an empty project would give them."""
        for _, _, trace in self:
            yield trace if trace.id else ids.with_new_id(trace, trace.content_hash)

    def __iter__(self) -> Iterator[TraceRow]:
        builders: dict[tuple[str, ...], Builder] = {}
        last_shape = None
        for number, row in self._rows:
            try:
                if (shape := tuple(row)) != last_shape:
                    if shape not in builders:
                        if len(builders) > 1000:
                            builders.clear()
                        builders[shape] = builder(self._layout, self._roles_in(row), shape)
                    build, last_shape = builders[shape], shape
                trace = build(number, row)
            except BadRowError as error:
                self.source.reject(number, error, row)
            except WorkbenchError as error:
                raise WorkbenchError(f"{self.source.name}, row {number}: {error}") from None
            else:
                yield number, row, trace

    def _named_column(self, name: str) -> str | None:
        return None if name in ("", NO_COLUMN) and name not in self.sample else self.column(name)

    def _roles_in(self, row: dict[str, Any]) -> dict[str, str]:
        visible = {name: value for name, value in row.items() if name not in self._hidden}
        return recognise(visible, self._named, self.sample)

    def _recognise_head(self) -> dict[str, str]:
        roles: dict[str, str] = {}
        try:
            for row in {tuple(row): row for _, row in self.head}.values():
                roles = self._roles_in(row) | roles
        except WorkbenchError as error:
            raise self.source.error(str(error)) from None
        return {role: roles[role] for role in ROLES if role in roles}

    def _id_names_the_question(self) -> bool:
        """Where most ids, and ten at least, each have one question and several answers."""
        if "id" in self._named or not {"id", "question", "answer"} <= self.roles.keys():
            return False
        pairs = defaultdict(set)
        for _, row in self.head:
            id_, *pair = (as_text(row.get(self.roles[role])) for role in ("id", "question", "answer"))
            pairs[id_].add(tuple(pair))
        one_question = all(len({question for question, _ in each}) == 1 for each in pairs.values())
        return one_question and sum(len(each) > 1 for each in pairs.values()) >= max(10, len(pairs) / 2)
