"""A tool call's name, arguments and id, and the marks that each API puts on a failed result."""

import re
from typing import Any

from workbench.formats.tables.json_values import as_dict, as_list, as_text, dicts_in, first_of, pick
from workbench.formats.traces.messages.chats import Turn

_ID_KEYS = ("tool_call_id", "call_id", "tool_use_id", "toolCallId", "toolUseId", "id", "name")
# The tools that a provider runs itself each have their own name for the arguments.
_ARGUMENT_PATHS = ("function.arguments", "arguments", "args", "input", "action", "queries", "code")
_TAGGED_CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)
_DECLARED_PATHS = ("tool_calls", "toolCalls", "function_call", "additional_kwargs.tool_calls")


def call_turn(call: dict[str, Any]) -> Turn:
    call = as_dict(call.get("tool_call")) or call
    name = first_of(call, "function.name", "name", "function", "toolName", "type")
    return Turn(
        "tool_call", f"{as_text(name)}({as_text(first_of(call, *_ARGUMENT_PATHS))})", call_id_of(call)
    )


def call_id_of(item: dict[str, Any]) -> str:
    return as_text(next(filter(None, map(item.get, _ID_KEYS)), None))


def declared_calls(message: dict[str, Any]) -> list[Turn]:
    """Read the calls that a message lists beside its content."""
    return list(map(call_turn, dicts_in(first_of(message, *_DECLARED_PATHS))))


def calls_as_content(message: dict[str, Any], role: str) -> list[Turn]:
    """Some libraries write a message's calls as its text, and may then give it the role of a tool."""
    content = message.get("content")
    if not (role == "tool_result" or message.get("finish_reason") == "tool_calls"):
        return []
    if not isinstance(content, str) or '"arguments"' not in content:
        return []
    calls = dicts_in(content)
    if all(call.get("id") and pick(call, "function.arguments") is not None for call in calls):
        return list(map(call_turn, calls))
    return []


def written_calls(text: str) -> list[Turn]:
    """Read calls that are written out as {"name": ..., "arguments": ...}. Any other text is one call."""
    calls = [as_dict(call) for call in as_list(text.strip())]
    if calls and all("name" in call and call.keys() <= {"name", "arguments", "id"} for call in calls):
        return list(map(call_turn, calls))
    return [Turn("tool_call", text)]


def calls_in_text(text: str) -> tuple[str, list[Turn]]:
    """Split a reply into its words and the calls that open models write between <tool_call> tags."""
    written = _TAGGED_CALL.findall(text)
    if not written:
        return "", [Turn("tool_call", text)]
    return _TAGGED_CALL.sub("", text).strip(), [call for body in written for call in written_calls(body)]


def is_tool_definition(content: Any) -> bool:
    """Langfuse lists the tools that a model was offered as messages from a tool."""
    return isinstance(content, dict) and content.get("type") == "function" and "function" in content


def is_marked_as_error(result: dict[str, Any]) -> bool:
    if result.get("is_error") is True or result.get("isError") is True or result.get("error"):
        return True
    output = result.get("output")
    if isinstance(output, dict) and output.get("type") in ("error-text", "error-json"):  # Vercel's
        return True
    return result.get("status") in ("error", "failed") or bool(pick(result, "response.error"))  # Gemini's
