"""Rows into traces. What each column means is settled once for each shape of row, not for each row."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any

from workbench.core.traces import Trace
from workbench.formats.tables.json_values import as_list, as_text, first_of
from workbench.formats.tables.sources import BadRowError, Source, quoted
from workbench.formats.tables.table import ORIGINAL, PROBLEM, value_at
from workbench.formats.traces.messages import input_turns, plain_chat
from workbench.formats.traces.metadata import SpareColumns
from workbench.formats.traces.row_chats import chat_in
from workbench.formats.traces.times import utc_time
from workbench.formats.traces.unknown_shapes import is_dumped, refuse_envelope, refuse_unread_messages
from workbench.formats.traces.wrapped_cells import printed_columns, refuse_printed

Builder = Callable[[int, dict[str, Any]], Trace]  # the id is empty where the row gives none
_NO_METADATA = Trace._field_defaults["metadata"]
_MAX_ID_LENGTH = 1000
_JSON_ANSWER = "The answer is JSON, which is judged whole (to judge one field, name it with --answer)"
_SPOKEN = {"question", "answer", "messages", "history", "steps", "system", "closing", "attachments"}
_ABSENT = "\0absent"  # a column that no row has


@dataclass(frozen=True)
class Layout:
    """What holds for a whole file."""

    source: Source
    spare: SpareColumns
    named: Mapping[str, str | None]
    day_first: bool | None
    has_traces: bool  # else its rows only point at traces, by id
    id_prefix: str


def builder(layout: Layout, roles: Mapping[str, str], columns: Collection[str]) -> Builder:
    """Make the function that turns a row with these columns into a trace.

    It runs once for every row of an import, so whatever can be decided for all rows is decided here.
    """
    source, day_first, has_traces = layout.source, layout.day_first, layout.has_traces
    id_prefix = layout.id_prefix
    column = defaultdict(lambda: _ABSENT, roles)
    id_column, question_column, answer_column = column["id"], column["question"], column["answer"]
    reference_column, context_column = column["reference"], column["context"]
    group_column, model_column, time_column = column["group"], column["model"], column["time"]
    paths = [path for path in roles.values() if path not in columns]
    printed = printed_columns(roles, layout.named, layout.spare.sample)
    spoken = roles.keys() & _SPOKEN
    is_chat = bool(spoken - {"question", "answer"})
    only_messages = spoken == {"messages"} and roles["messages"]
    metadata_of = layout.spare.reader(columns, roles.values())
    new_tuple = tuple.__new__  # several times faster than calling Trace

    def build(number: int, row: dict[str, Any]) -> Trace:
        get = row.get
        if printed:
            refuse_printed(row, printed)
        if paths:
            get = (row | {path: _cell(row, path) for path in paths}).get
        question, answer = get(question_column), get(answer_column)
        system, history, tools = "", (), ()  # type: str, tuple[Any, ...], tuple[Any, ...]
        closing, attachments = (), ()  # type: tuple[Any, ...], tuple[Any, ...]
        if is_chat or type(question) is not str or type(answer) is not str or "<think" in answer:
            chat = only_messages and plain_chat(get(only_messages))
            if not chat:
                cells = {role: get(name) for role, name in roles.items()}
                if isinstance(question, dict) and "question" not in layout.named:
                    cells["question"] = input_turns(question, question_column)
                chat = chat_in(cells, layout.named)
                if "messages" in roles and not (chat.question and chat.answer):
                    refuse_unread_messages(cells["messages"], roles["messages"])
                if "answer" not in layout.named and is_dumped(
                    chat.answer, get(answer_column) or get(ORIGINAL)
                ):
                    refuse_envelope(get(answer_column), answer_column)
                    source.note(_JSON_ANSWER, number)
            question, answer, system, history, tools, closing, attachments, cut_short = chat
            if cut_short:
                source.note("The answer was cut short by the model's token limit", number)
            if any(message.role == "user" for message in closing):
                source.note("The user spoke last, so the answer is the assistant's text before that", number)
            if get(PROBLEM):
                for problem in row[PROBLEM].splitlines():
                    source.note(problem, number)
        if has_traces and (not question or question.isspace()):
            # A tool may record a trace without its input, and our own export then holds it too.
            # An agent may also work from its system prompt alone.
            if ORIGINAL not in row and "tool_steps" not in row and not (only_messages and (answer or tools)):
                raise BadRowError("it has no question: no text from the user was found.")
            if answer:
                source.note("No text from the user was recorded, so the question is empty", number)
        id_, group, model = get(id_column), get(group_column, ""), get(model_column, "")
        reference, context, time = get(reference_column), get(context_column), get(time_column)
        if type(id_) is not str or len(id_) > _MAX_ID_LENGTH:
            id_ = _as_id(id_)
        id_ = id_.strip()
        if id_prefix and id_:
            id_ = id_prefix + id_
        trace: Trace = new_tuple(
            Trace,
            (
                id_,
                question,
                answer or None,
                () if reference is None else _texts(reference),
                system,
                history,
                tools,
                () if context is None else _texts(context),
                (group if type(group) is str else as_text(group)).strip(),
                (model if type(model) is str else as_text(model)).strip(),
                "" if time is None else utc_time(time, day_first),
                metadata_of(row) if metadata_of else _NO_METADATA,
                closing,
                attachments,
            ),
        )
        if id_:
            return trace
        if not has_traces:
            raise BadRowError("it has no id.")
        if "id" in roles:
            source.note("No id was given, so one was made from the content", number)
        return trace

    return build


def _cell(row: dict[str, Any], path: str) -> Any:
    """Return the value at a dotted path. `a+b` joins two columns with a slash."""
    value = value_at(row, path)
    if value is None and "+" in path:
        parts = [_as_id(value_at(row, part)).strip() for part in path.split("+")]
        if all(parts):
            return "/".join(parts)
    return value


def _as_id(value: Any) -> str:
    if isinstance(value, float) and abs(value) >= 1e15:
        raise BadRowError(f"the id {value} is a number too long to keep its digits. Save ids as text.")
    text = as_text(value)
    if len(text) > _MAX_ID_LENGTH:
        raise BadRowError(f"the id {quoted(text)} is longer than {_MAX_ID_LENGTH:,} characters.")
    return text


def _texts(cell: Any) -> tuple[str, ...]:
    if type(cell) is str and not cell.lstrip().startswith(('["', "['", "[{", "[]")):
        if cell:
            return (cell,)
        return ()
    return tuple(filter(None, map(_passage_text, as_list(cell))))


def _passage_text(item: Any) -> str:
    if isinstance(item, dict):
        item = first_of(item, "text", "content", "page_content", "document.content") or item
    return as_text(item)
