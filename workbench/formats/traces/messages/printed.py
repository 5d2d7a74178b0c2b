"""Python objects that a tracing library printed, because it could not write them as JSON."""

import re
from typing import Any

from workbench.formats.tables.column_names import ROLES
from workbench.formats.tables.json_values import listed, parse_if_literal
from workbench.formats.traces.messages.envelopes import has_messages
from workbench.formats.traces.messages.speakers import is_chat

_FIELD = r"\b(content|role|arguments|output|final_output|choices|text|raw|messages?|response)="
_FORMS = (
    r"<[\w. ]+ at 0x[0-9a-f]+>\Z",
    rf"(\{{'\w+': )*\[*[A-Z]\w*\((?=\w+=)(?=.*[)\]}}]\Z).*?{_FIELD}",  # alone, or first in a list or dict
    r"(content|role)=['\"](?=.* \w+=)",  # pydantic's
)
_PRINTED_OBJECT = re.compile("|".join(_FORMS), re.DOTALL)


def parse_if_printed_message(value: Any) -> Any:
    """Parse a printed dict or list that holds what was said. Any other may be an answer's own text."""
    if not isinstance(value, str):
        return value
    parsed = parse_if_literal(value)
    if isinstance(parsed, list) and is_chat(parsed):
        return parsed
    if isinstance(parsed, dict) and (
        has_messages(parsed) or parsed.keys() & {*ROLES["question"], *ROLES["answer"]}
    ):
        return parsed
    return value


def is_printed_object(value: Any) -> bool:
    """Tell whether a text is like `AIMessage(content='Hi')`, which cannot be parsed, or a state of such."""
    if isinstance(value, dict):
        return any(map(is_printed_object, listed(value.get("messages"))))
    return isinstance(value, str) and bool(_PRINTED_OBJECT.match(value))
