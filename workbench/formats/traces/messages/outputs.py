"""What a traced call returned: a reply, a product's own JSON, or a library's object that we do not know."""

from typing import Any

from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.json_values import as_text, listed, parse_if_literal
from workbench.formats.traces.messages.chats import Turn
from workbench.formats.traces.messages.envelopes import ENVELOPE_KEYS, has_messages, turns_of
from workbench.formats.traces.messages.printed import is_printed_object
from workbench.formats.traces.messages.speakers import ROLE_OF
from workbench.formats.traces.messages.unread import unread_turn

_TOKEN_COUNTS = {"completion_tokens", "output_tokens", "total_tokens"}


def output_turns(returned: Any, path: str) -> list[Turn]:
    if is_printed_object(returned):
        return [unread_turn("assistant", returned, path)]
    if isinstance(returned, str) and is_envelope(parse_if_literal(returned)):
        returned = parse_if_literal(returned)
    turns = turns_of(returned, "assistant")
    if not _is_dump_of(returned, turns) or not is_envelope(returned):
        return turns
    if isinstance(returned, dict):  # LangGraph keeps an update under the name of the step that made it
        states = [item for item in returned.values() if isinstance(item, dict) and has_messages(item)]
        if len(states) == len(returned) == 1:
            return turns_of(states[0], "assistant")
    return [unread_turn("assistant", returned, path)]


def _is_dump_of(returned: Any, turns: list[Turn]) -> bool:
    if not isinstance(returned, dict | list) or not turns or not turns[0].text.startswith(("{", "[")):
        return False
    return turns[0] == Turn("assistant", as_text(returned))


def is_envelope(value: Any) -> bool:
    """Tell whether a message or a library's bookkeeping lies anywhere inside."""
    if isinstance(value, list):
        return any(map(is_envelope, value))
    if not isinstance(value, dict):
        return False
    keys = set(map(snake_case, value))
    is_message = as_text(value.get("role")) in ROLE_OF and keys & {"content", "parts", "text"}
    has_chat = any(isinstance(item, dict) and "content" in item for item in listed(value.get("messages")))
    if is_message or has_chat or keys & (ENVELOPE_KEYS | _TOKEN_COUNTS):
        return True
    return any(map(is_envelope, value.values()))
