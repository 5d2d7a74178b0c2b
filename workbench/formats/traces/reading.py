"""Traces from a file or a folder, whichever tool wrote it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, TypedDict, Unpack, cast

from workbench.core.errors import WorkbenchError
from workbench.core.paths import File
from workbench.core.traces import Trace
from workbench.formats.tables.column_names import ROLES, snake_case
from workbench.formats.tables.json_values import as_list, as_text
from workbench.formats.tables.sources import BadRowError, Source
from workbench.formats.tables.table import ORIGINAL, PROBLEM, Table, TableRow, fields_in, value_at
from workbench.formats.traces.building import Builder, Layout, builder
from workbench.formats.traces.columns import (
    NO_COLUMN,
    looks_like_labels,
    recognise,
    ruled_out_by,
    trial_column,
)
from workbench.formats.traces.files import files_in
from workbench.formats.traces.flat_rows import flat_rows
from workbench.formats.traces.messages import Turn
from workbench.formats.traces.metadata import SpareColumns
from workbench.formats.traces.row_ids import RowIds
from workbench.formats.traces.times import day_comes_first
from workbench.formats.traces.tools import batches
from workbench.formats.traces.unknown_shapes import unread_fields

TraceRow = tuple[int, dict[str, Any], Trace]  # a row's number, its cells and its trace, which may lack an id


class ColumnOptions(TypedDict, total=False):
    """The column of each part of a trace: a name, a dotted path, or "none". The rest are recognised."""

    id: str | None
    question: str | None
    answer: str | None
    messages: str | None
    reference: str | None
    context: str | None
    system: str | None
    history: str | None
    steps: str | None
    closing: str | None
    attachments: str | None
    group: str | None
    model: str | None
    time: str | None


def read_traces(
    path: File,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    day_first: bool | None = None,
    **columns: Unpack[ColumnOptions],
) -> list[Trace]:
    """Read the traces of a file or folder, in order. Name columns as in `question="input.text"`, if need be.

    Without an id column, a trace's id is its `content_hash`, with a suffix where the content recurs.
    """
    unknown = columns.keys() - ROLES.keys()
    if unknown:
        raise WorkbenchError(f"read_traces takes no {min(unknown)!r}. Choose from: {', '.join(ROLES)}.")
    traces: list[Trace] = []
    ids = RowIds()
    for file, companions in files_in(Path(path)).items():
        reader = TraceReader(
            Source(file, encoding, sheet, companions=companions),
            cast(Mapping[str, str | None], columns),
            day_first=day_first,
        )
        reader.require_traces()
        traces += reader.traces(ids)
    return traces


def _says_something(row: TableRow) -> bool:
    if ORIGINAL not in row.cells or row.cells.get(PROBLEM):
        return True
    return any(not isinstance(turn, Turn) or turn.text for turn in as_list(row.cells.get("messages")))


class TraceReader:
    """Reads one file's traces, in the format and columns that its first rows show. Iterate it only once."""

    def __init__(
        self,
        source: Source,
        named: Mapping[str, str | None],
        *,
        hidden: Collection[str] = (),
        where: Mapping[str, str] | None = None,
        day_first: bool | None = None,
        keep: Collection[str] = (),
        id_prefix: str = "",
    ) -> None:
        self.source = source
        self.format, rows = flat_rows(source, named, hidden)
        self.table = table = Table.stream(source, rows)
        table.require_rows()
        for name, value in (where or {}).items():
            table.rows = table.rows_with(self.column(name), value)
        self._named = {role: self._named_column(name) for role, name in named.items() if name is not None}
        self._hidden = {table.find(name) or name for name in hidden}
        self._rule_out_guesses()
        self.roles = self._recognise_head()
        if self._id_names_the_task() or self._id_names_the_question():
            self._named["id"] = None
            if "group" not in self.roles:
                self._named["group"] = self.roles["id"]
            source.notes.add(
                f"The column {self.roles['id']!r} identifies the question, not the row, so it was read as "
                "the group, and traces are told apart by their content."
            )
            self.roles = self._recognise_head()
        self.has_traces = bool(self.roles.keys() & {"question", "messages"})
        if day_first is None:
            day_first = day_comes_first(table.sample.get(self.roles.get("time", ""), []))
        self._spare = SpareColumns(table.sample, set(self._hidden), [self.column(name) for name in keep])
        self._layout = Layout(source, self._spare, self._named, day_first, self.has_traces, id_prefix)

    @property
    def withheld(self) -> dict[str, str]:
        """The columns of the rows read so far that no trace holds, each with the reason."""
        used = {*self.roles.values(), *self._spare.hidden, *self._spare.wanted}
        unread = [name for name in unread_fields(self.table.head) if not {name, f"scores.{name}"} & used]
        withheld = dict.fromkeys(unread, f"is not read from {self.format}") | self._spare.withheld
        partly_read = {column.partition(".")[0] for column in used}
        return {name: why for name, why in withheld.items() if name not in partly_read}

    @property
    def spare_columns(self) -> list[str]:
        used = tuple(f"{column}." for column in self.roles.values())
        return [name for name in self.table.sample if not f"{name}.".startswith(used)]

    @property
    def likely_label_columns(self) -> list[str]:
        sample = self.table.sample
        return [name for name in self.spare_columns if sample[name] and looks_like_labels(name, sample[name])]

    def column(self, name: str) -> str:
        """Return the column, the dotted path or the `a+b` of two columns that the user means by `name`."""
        if not self.table.find(name):
            if any(value_at(row.cells, name) is not None for row in self.table.head):
                return name
            if "+" in name.strip("+"):
                return "+".join(self.column(part.strip()) for part in name.split("+"))
        return self.table.column(name)

    def hide(self, columns: Collection[str]) -> None:
        self._spare.hidden.update(columns)

    def require_traces(self) -> None:
        missing = [role for role in ("question", "answer") if not self.roles.keys() & {role, "messages"}]
        if "question" in missing and batches.is_result(self.table.head[0].cells):
            raise self.source.error(batches.WITHOUT_REQUESTS)
        if missing and not ("answer" in self._named and self.has_traces):
            raise self.source.error(
                f"no column was recognised as the {' or the '.join(missing)}. Name it with "
                f"{' and '.join('--' + role for role in missing)}, from: {self._fields_seen}. "
                "For a column that holds a whole chat, use --messages. For a file of labels, use --id."
            )
        is_all_blank = not any(map(_says_something, self.table.head))
        if is_all_blank and not self.roles.keys() & {"question", "answer"} and "messages" not in self._named:
            raise self.source.error(
                f"looks like {self.format}, but no question or answer was recognised in it. Name them with "
                f"--question and --answer, or a chat with --messages, from: {self._fields_seen}."
            )

    @property
    def _fields_seen(self) -> str:
        records = [row.get(ORIGINAL) or row for _, row in self.table.head[:20]]
        return fields_in({name: value for record in records for name, value in record.items()})

    def traces(self, ids: RowIds) -> Iterator[Trace]:
        """Yield the traces with the ids that an import into an empty project would give them."""
        for _, _, trace in self:
            if trace.id:
                yield trace
            else:
                yield ids.with_new_id(trace, trace.content_hash)

    def __iter__(self) -> Iterator[TraceRow]:
        builders: dict[tuple[str, ...], Builder] = {}
        last_shape = None
        for number, row in self.table.rows:
            try:
                shape = tuple(row)
                if shape != last_shape:
                    if shape not in builders:
                        if len(builders) > 1000:
                            builders.clear()
                        builders[shape] = builder(self._layout, self._roles_in(row), shape)
                    build, last_shape = builders[shape], shape
                trace = build(number, row)
            except BadRowError as error:
                self.source.reject(number, error, row)
            except WorkbenchError as error:
                raise self.source.error(error, number) from None
            else:
                yield number, row, trace

    def _named_column(self, name: str) -> str | None:
        if name in ("", NO_COLUMN) and name not in self.table.sample:
            return None
        return self.column(name)

    def _rule_out_guesses(self) -> None:
        """Keep guessed columns out of a conversation whose column the user named."""
        column = self._named.get("messages")
        if not column:
            return
        chats = [value_at(row.cells, column) for row in self.table.head]
        taken = {*self._named.values(), *self._hidden}
        answers = [name for name in self.table.head[0].cells if snake_case(name) in ROLES["answer"]]
        answer = next((name for name in answers if name not in taken and "answer" not in self._named), None)
        try:
            self._named = dict.fromkeys(ruled_out_by(chats, answer)) | self._named
        except WorkbenchError as error:
            raise self.source.error(error) from None
        if answer and "answer" in self._named:
            self.source.notes.add(
                f"The answers were read from the messages in {column!r}, and not from {answer!r}. "
                "To judge that column, name it with --answer."
            )

    def _roles_in(self, row: dict[str, Any]) -> dict[str, str]:
        visible = {name: value for name, value in row.items() if name not in self._hidden}
        return recognise(visible, self._named, self.table.sample)

    def _recognise_head(self) -> dict[str, str]:
        roles: dict[str, str] = {}
        try:
            for row in {tuple(row): row for _, row in self.table.head}.values():
                roles = self._roles_in(row) | roles
        except WorkbenchError as error:
            raise self.source.error(error) from None
        return {role: roles[role] for role in ROLES if role in roles}

    def _id_names_the_task(self) -> bool:
        """Tell whether ids recur, but never within one trial."""
        trial = trial_column(self.table.columns)
        if "id" in self._named or "id" not in self.roles or not trial:
            return False
        if not self.roles.keys() & {"question", "messages"}:
            return False
        runs = [(row.text(self.roles["id"]), row.text(trial)) for row in self.table.head]
        return len({task for task, _ in runs}) < len(set(runs)) == len(runs)

    def _id_names_the_question(self) -> bool:
        """Tell whether most ids, and ten at least, each have one question and several answers."""
        if "id" in self._named or not {"id", "question", "answer"} <= self.roles.keys():
            return False
        questions, answers = defaultdict(set), defaultdict(set)
        for _, row in self.table.head:
            id_, question, answer = (
                as_text(row.get(self.roles[role])) for role in ("id", "question", "answer")
            )
            questions[id_].add(question)
            answers[id_].add(answer)
        if any(len(texts) > 1 for texts in questions.values()):
            return False
        return sum(len(texts) > 1 for texts in answers.values()) >= max(10, len(answers) / 2)
