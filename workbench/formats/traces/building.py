"""Rows into traces. What each column means is settled once for each shape of row, not for each row."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from workbench.core.traces import Trace
from workbench.formats.tables.json_values import as_dict, as_list, as_text, first_of
from workbench.formats.tables.sources import BadRowError, Source, quoted
from workbench.formats.tables.table import ORIGINAL, PROBLEM, Sample, value_at
from workbench.formats.traces.columns import gives_labels_away
from workbench.formats.traces.messages import plain_chat
from workbench.formats.traces.row_chats import chat_in
from workbench.formats.traces.times import utc_time

Builder = Callable[[int, dict[str, Any]], Trace]  # the id is empty where the row gives none
_NO_METADATA = Trace._field_defaults["metadata"]
_MAX_ID_LENGTH = 1000
_ABSENT = "\0absent"  # a column that no row has


@dataclass(frozen=True)
class Layout:
    """What holds for a whole file."""

    source: Source
    sample: Sample
    named: Mapping[str, str | None]
    hidden: Collection[str]  # columns that the user named as labels, verdicts and the like
    day_first: bool | None
    has_traces: bool  # else its rows only point at traces, by id


def builder(layout: Layout, roles: Mapping[str, str], columns: Collection[str]) -> Builder:
    """Make the function that turns a row with these columns into a trace.

    It runs once for every row of an import, so whatever can be decided for all rows is decided here.
    """
    source, day_first, has_traces = layout.source, layout.day_first, layout.has_traces
    column = defaultdict(lambda: _ABSENT, roles)
    id_column, question_column, answer_column = column["id"], column["question"], column["answer"]
    reference_column, context_column = column["reference"], column["context"]
    group_column, model_column, time_column = column["group"], column["model"], column["time"]
    paths = [path for path in roles.values() if path not in columns]
    spoken = roles.keys() & {
        "question",
        "answer",
        "messages",
        "history",
        "steps",
        "system",
        "closing",
        "attachments",
    }
    is_chat = bool(spoken - {"question", "answer"})
    only_messages = spoken == {"messages"} and roles["messages"]
    metadata_of = _metadata_reader(layout, [name for name in columns if name not in roles.values()], roles)
    new_tuple = tuple.__new__  # several times faster than calling Trace

    def build(number: int, row: dict[str, Any]) -> Trace:
        get = row.get
        if paths:
            get = (row | {path: _cell(row, path) for path in paths}).get
        question, answer = get(question_column), get(answer_column)
        system, history, tools = "", (), ()  # type: str, tuple[Any, ...], tuple[Any, ...]
        closing, attachments = (), ()  # type: tuple[Any, ...], tuple[Any, ...]
        if is_chat or type(question) is not str or type(answer) is not str or "<think" in answer:
            chat = only_messages and plain_chat(get(only_messages))
            if not chat:
                chat = chat_in({role: get(name) for role, name in roles.items()}, layout.named)
            question, answer, system, history, tools, closing, attachments, cut_short = chat
            if cut_short:
                source.note("The answer was cut short by the model's token limit", number)
            if closing:
                source.note("The user spoke last, so the answer is the assistant's text before that", number)
            if get(PROBLEM):
                source.note(row[PROBLEM], number)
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
    if type(cell) is str and not cell.startswith(('["', "['", "[{", "[]")):
        if cell:
            return (cell,)
        return ()
    return tuple(filter(None, map(_passage_text, as_list(cell))))


def _passage_text(item: Any) -> str:
    if isinstance(item, dict):
        item = first_of(item, "text", "content", "page_content", "document.content") or item
    return as_text(item)


def _metadata_reader(
    layout: Layout, spare: list[str], roles: Mapping[str, str]
) -> Callable[[dict[str, Any]], Mapping[str, Any]] | None:
    """Make the function that reads a row's spare columns, less whatever could give a label away."""

    @lru_cache(maxsize=4096)
    def is_safe(path: str) -> bool:
        taken = path in layout.hidden or path in roles.values() or path in (ORIGINAL, PROBLEM, "tools")
        return not taken and not gives_labels_away(path, layout.sample.get(path, []))

    def pruned(value: Any, path: str) -> Any:
        if isinstance(value, list):
            return [pruned(item, path) for item in value]
        if isinstance(value, int) and abs(value) >= 2**63:
            return as_text(value)
        if not isinstance(value, dict):
            return value
        paths = ((name, f"{path}.{name}", item) for name, item in value.items())
        return {name: pruned(item, inner) for name, inner, item in paths if keeps(inner, item)}

    def keeps(path: str, value: Any) -> bool:
        if value in (None, "", [], {}) or not is_safe(path):
            return False
        return bool(layout.sample.get(path)) or not gives_labels_away(path, [value])

    kept = [(name, bool(layout.sample.get(name)) and name != "metadata") for name in spare if is_safe(name)]

    def read(row: dict[str, Any]) -> Mapping[str, Any]:
        metadata = {}
        for name, sampled in kept:
            value = row[name]
            if sampled and type(value) is str:
                if value:
                    metadata[name] = value
            elif name == "metadata" and as_dict(value):
                metadata.update(pruned(as_dict(value), name))
            elif keeps(name, value):
                metadata[name] = pruned(value, name)
        return metadata

    if kept:
        return read
    return None
