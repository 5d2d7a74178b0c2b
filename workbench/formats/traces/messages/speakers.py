"""Who a message is from, under the many names that tools give to each role."""

from typing import Any

from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.json_values import as_list, as_text, first_of
from workbench.formats.traces.messages.chats import Turn

_NAMES = {
    "system": "system developer system_message system_prompt",
    "user": "user human customer client prompter human_message",
    "assistant": "assistant gpt ai agent bot model chatgpt bard bing chatbot ai_message aimessage "
    "aimessage_chunk",
    "tool_call": "tool_call function_call tool_use custom_tool_call web_search_call file_search_call "
    "computer_call code_interpreter_call image_generation_call local_shell_call shell_call apply_patch_call "
    "mcp_call mcp_approval_request mcp_tool_use server_tool_use server_tool_call",
    "tool_result": "tool function observation ipython tool_result tool_message function_call_output "
    "tool_call_response function_response custom_tool_call_output computer_call_output shell_call_output "
    "local_shell_call_output apply_patch_call_output mcp_list_tools server_tool_call_response",
    "tool_error": "tool_error",
    "reasoning": "reasoning thinking redacted_thinking",
}
ROLE_OF = {name: role for role, names in _NAMES.items() for name in names.split()}
SPEAKER_KEYS = {"role", "from", "speaker", "author"}


def speaker_of(message: dict[str, Any]) -> str:
    role = message.get("role")
    if type(role) is str and role in ROLE_OF:
        return role
    if "toolCallId" in message and not message.keys() & {"role", "type"}:  # Vercel's traces leave it out
        return "tool_result" if message.keys() & {"output", "result"} else "tool_call"
    paths = ("role", "from", "speaker", "author.role", "author", "kwargs.type")
    return snake_case(as_text(first_of(message, *paths, "id.-1" if "lc" in message else "type"))[:50])


def is_chat(value: Any) -> bool:
    first = next(iter(as_list(value)), None)
    return isinstance(first, Turn) or (isinstance(first, dict) and speaker_of(first) in ROLE_OF)


def holds_messages(item: Any) -> bool:
    if isinstance(item, dict):
        return speaker_of(item) in ROLE_OF or "message" in item or bool(item.keys() & SPEAKER_KEYS)
    if isinstance(item, list) and item:
        return as_text(item[0]) in ROLE_OF or holds_messages(item[0])
    return isinstance(item, Turn)
