"""What a file holds that no reader understood. It is refused or reported with the fields that were seen."""

from collections.abc import Mapping, Sequence
from typing import Any

from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.json_values import as_list, as_text, parse_if_json
from workbench.formats.tables.sources import BadRowError
from workbench.formats.tables.table import ORIGINAL, TableRow, fields_in
from workbench.formats.traces.columns import is_time
from workbench.formats.traces.messages import turns_of

_BESIDE_THE_TEXT = ("role", "from", "speaker", "author", "name", "type", "id", "model", "status", "error")


def is_dumped(answer: str | None, cell: Any) -> bool:
    """Tell whether the answer is an object of the cell written out as JSON, and no text that it holds."""
    if not answer or answer[0] not in "[{" or not isinstance(cell, dict | list):
        return False
    return not isinstance(parse_if_json(answer), str) and as_text([answer])[1:-1] not in as_text(cell)


def refuse_envelope(cell: Any, column: str) -> None:
    """JSON under a name such as `answer` is a structured answer. Under `response`, it may only wrap one."""
    if cell and "answer" not in snake_case(column):
        raise BadRowError(
            f"{column!r} holds JSON in which no answer was recognised. Name the answer with --answer, from: "
            f"{fields_in(cell, column)}. If the JSON itself is what to judge, name {column!r}."
        )


def refuse_unread_messages(cell: Any, column: str) -> None:
    """Refuse a chat whose messages keep their text under a field that is not known."""
    for at, message in enumerate(as_list(cell)):
        if not isinstance(message, dict) or message.keys() & {"content", "text", "value", "parts"}:
            continue
        texts = [name for name, text in message.items() if isinstance(text, str) and _may_be_said(name, text)]
        if texts and not any(turn.text for turn in turns_of(message, "user")):
            raise BadRowError(
                f"no text was recognised in a message with the fields {', '.join(message)}. Rename the "
                f'one with the text to "content", or name single messages with --question and --answer, '
                f"such as {column}.{at}.{texts[0]}."
            )


def _may_be_said(name: str, text: str) -> bool:
    words = snake_case(name).split("_")
    is_thought = words[0] in ("reasoning", "thinking")
    return bool(text) and words[-1] not in _BESIDE_THE_TEXT and not is_thought and not is_time(text)


def unread_fields(head: Sequence[TableRow]) -> list[str]:
    """List the plain fields of another tool's first records that left no mark on the rows made of them."""
    unread: dict[str, bool] = {}
    for _, row in head[:20]:
        record: Mapping[str, Any] = row.get(ORIGINAL) or {}
        read = as_text({name: value for name, value in row.items() if name != ORIGINAL})
        for name, value in record.items():
            text = as_text(parse_if_json(value, '[{"'))
            if text and text[0] not in "[{":
                is_read = name in row or as_text([text])[2:-2] in read or ("time" in row and is_time(text))
                unread[name] = unread.get(name, True) and not is_read
    return [name for name, is_unread in unread.items() if is_unread]
