"""One message as turns: its text, its attachments, and the tool calls and results among its parts."""

import re
from dataclasses import dataclass, field
from typing import Any

from workbench.core.traces import Attachment
from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.json_values import as_dict, as_text, first_of, listed
from workbench.formats.traces.messages.attachments import (
    attachment_in,
    is_inline,
    listed_attachments,
    placeholder,
    without_media_tokens,
)
from workbench.formats.traces.messages.chats import RESULTS, Turn
from workbench.formats.traces.messages.speakers import ROLE_OF
from workbench.formats.traces.messages.tool_calls import (
    call_id_of,
    call_turn,
    calls_as_content,
    calls_in_text,
    declared_calls,
    is_marked_as_error,
    is_tool_definition,
    written_calls,
)

CALL_IN_TEXT = "</tool_call>"
_TEXT_PARTS = ("", "text", "input_text", "output_text", "refusal")
_TEXT_KEYS = ("text", "content", "refusal")
_BOOKKEEPING_KEYS = {"reasoningContent", "thoughtSignature", "thought_signature", "cachePoint"}
_CONTENT_KEYS = ("content", "value", "text", "parts", "contents", "output", "response", "result", "refusal")
# Gemini's and Bedrock's parts have no type, and are told by their key.
_PART_KEYS = (
    "functionCall",
    "function_call",
    "functionResponse",
    "function_response",
    "toolUse",
    "toolResult",
)
_VERCEL_RESULTS = ("text", "json", "error_text", "error_json")
_LEADING_THOUGHT = re.compile(r"\A(\s*<(think|thinking)>.*?(</\2>\s*|\Z))+", re.DOTALL)


def without_reasoning(answer: str) -> str:
    if "<think" in answer:
        return _LEADING_THOUGHT.sub("", answer)
    return answer


def is_part(item: Any) -> bool:
    """Tell a part of a message's content from a whole message, and from a product's own data."""
    if not isinstance(item, dict) or "role" in item:
        return False
    kind = as_text(item.get("type"))
    return kind != "" and (kind in _TEXT_PARTS or "think" in kind or attachment_in(item) is not None)


def message_turns(message: dict[str, Any], role: str) -> list[Turn]:
    """Read one message as turns: tool results, its text, then unanswered calls. Reasoning is left out."""
    if role == "reasoning" or (role == "tool_result" and is_tool_definition(message.get("content"))):
        return []
    content = message.get("content")
    if type(content) is not str or not content:
        content = first_of(message, *_CONTENT_KEYS, "audio.transcript")
    if role == "tool_call":
        return _call_turns(message, content)
    calls = calls_as_content(message, role)
    if calls:
        return calls
    parts = _Parts(role)
    for part in listed(content):
        parts.add(part)
    text, attachments = without_media_tokens(parts.text)
    attachments = parts.attachments + attachments
    call_id, calls = "", parts.calls
    if role in RESULTS:
        call_id = call_id_of(message)
        if is_marked_as_error(message):
            role, text = "tool_error", text or as_text(first_of(message, "error.message", "error"))
    else:
        attachments += listed_attachments(message)
    if role == "assistant":
        text = without_reasoning(text)
        calls = calls or declared_calls(message)
        if text.rstrip().endswith(CALL_IN_TEXT):
            text, written = calls_in_text(text)
            calls = calls or written
    if attachments and not text.strip():
        text = placeholder(attachments)
    if parts.results and not text:
        return parts.results + calls
    return [*parts.results, Turn(role, text, call_id, tuple(attachments)), *calls]


@dataclass
class _Parts:
    """The parts of one message's content, sorted by what they are."""

    role: str
    texts: list[str] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    results: list[Turn] = field(default_factory=list)  # each after the calls that came before it
    calls: list[Turn] = field(default_factory=list)  # with no result in this message
    data: list[str] = field(default_factory=list)  # parts of a reply that are of no kind at all

    @property
    def text(self) -> str:
        """Beside text or calls, a reply's other parts are bookkeeping. Alone, they are the reply."""
        text = "\n".join(filter(None, self.texts))
        if text or self.calls or self.attachments:
            return text
        return "\n".join(self.data)

    def add(self, part: Any) -> None:
        if not isinstance(part, dict):
            self.texts.append(as_text(part))
            return
        if _is_only_text(part):
            self.texts.append(part.get("text") or part["content"])
            return
        kind, part = _typed(part)
        attached = attachment_in(part)
        if ROLE_OF.get(kind) == "tool_call":
            self.calls.append(call_turn(part))
        elif ROLE_OF.get(kind) in RESULTS or kind.endswith("_tool_result"):
            self.results += self.calls + message_turns(part, ROLE_OF.get(kind, "tool_result"))
            self.calls = []
        elif kind.startswith(("tool_", "dynamic_tool")) and part.keys() & {"state", "toolInvocation"}:
            self._add_invocation(as_dict(part.get("toolInvocation")) or part)
        # A tool's own data may list files and their addresses, and stays its text.
        elif attached and (self.role not in RESULTS or is_inline(attached)):
            self.attachments.append(attached)
        elif self.role in RESULTS:
            self._add_returned(kind, part)
        elif kind in _TEXT_PARTS and part.keys() & _TEXT_KEYS:
            if not part.get("thought"):
                self.texts.append(as_text(first_of(part, *_TEXT_KEYS)))
        elif part.keys() & _BOOKKEEPING_KEYS:
            return
        elif self.role != "assistant":  # the model saw it, so the expert must
            self.texts.append(as_text(part))
        elif not kind:
            self.data.append(as_text(part))

    def _add_returned(self, kind: str, part: dict[str, Any]) -> None:
        """Take the text out of a tool's result only where nothing else would be lost."""
        if part.keys() == {"type", "value"} and kind in _VERCEL_RESULTS:
            self.texts.append(as_text(part["value"]))
        elif kind in _TEXT_PARTS and part.keys() & _TEXT_KEYS and (kind or len(part) == 1):
            self.texts.append(as_text(first_of(part, *_TEXT_KEYS)))
        else:
            self.texts.append(as_text(part))

    def _add_invocation(self, part: dict[str, Any]) -> None:
        """Vercel's chat messages keep a call with its result, and a whole run in one message."""
        name = part.get("toolName") or as_text(part.get("type")).removeprefix("tool-")
        self.calls.append(call_turn(part | {"name": name}))
        if part.keys() & {"output", "result", "errorText"}:
            said = [Turn(self.role, text) for text in self.texts if text]
            result = message_turns(part | {"error": part.get("errorText")}, "tool_result")
            self.results += said + self.calls + result
            self.texts, self.calls = [], []


def _is_only_text(part: dict[str, Any]) -> bool:
    text = part.get("text") or part.get("content")
    return len(part) == 2 and part.get("type") == "text" and isinstance(text, str)


def _typed(part: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Return what kind of part this is, and the object that holds its fields."""
    part = as_dict(part.get("message_content")) or part
    for key in _PART_KEYS:
        if part.get(key):
            return snake_case(key), as_dict(part[key])
    return snake_case(as_text(part.get("type"))[:50]), part


def _call_turns(item: dict[str, Any], content: Any) -> list[Turn]:
    """Read a call that is a message of its own. One that the provider ran itself holds its result too."""
    if item.get("type") == "image_generation_call" and content:
        image = attachment_in({"type": "image", "data": content, "format": item.get("output_format")})
        return [call_turn(item), Turn("assistant", "[image]", attachments=tuple(filter(None, [image])))]
    returned = first_of(item, "results", "outputs")
    if item.get("type") == "mcp_call":
        returned = content or item.get("error")
    if returned:
        return [call_turn(item), *message_turns(item | {"content": returned}, "tool_result")]
    if content is None:
        return [call_turn(item)]
    if isinstance(content, list) and all(_typed(as_dict(part))[0] == "text" for part in content):
        return message_turns({"content": content}, "assistant")  # words about a call, as smolagents writes
    return written_calls(as_text(content))
