"""The one way of reading a conversation, whichever tool wrote its messages."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from workbench.core.traces import Message
from workbench.formats.tables.column_names import ROLES, snake_case
from workbench.formats.tables.json_values import (
    as_dict,
    as_list,
    as_text,
    dicts_in,
    first_of,
    listed,
    parse_if_json,
)
from workbench.formats.tables.sources import BadRowError, quoted

_SPEAKERS = {
    "system": "system developer system_message",
    "user": "user human customer client prompter human_message",
    "assistant": "assistant gpt ai agent bot model chatgpt bard bing chatbot ai_message aimessage_chunk",
    "tool_call": "tool_call function_call tool_use custom_tool_call web_search_call file_search_call "
    "computer_call code_interpreter_call image_generation_call local_shell_call shell_call apply_patch_call "
    "mcp_call mcp_approval_request mcp_tool_use server_tool_use server_tool_call",
    "tool_result": "tool function observation ipython tool_result tool_message function_call_output "
    "tool_call_response function_response custom_tool_call_output computer_call_output shell_call_output "
    "local_shell_call_output apply_patch_call_output mcp_list_tools server_tool_call_response",
    "reasoning": "reasoning thinking redacted_thinking",
}
_ROLE_OF = {name: role for role, names in _SPEAKERS.items() for name in names.split()}
_SPEAKER_KEYS = {"role", "from", "speaker", "author"}
_TEXT_PARTS = ("", "text", "input_text", "output_text", "refusal")
_WRAPPERS = (
    "messages",
    "message",
    "choices.0",
    "generations.0.0",
    "generations.0",
    "candidates.0.content",
    "contents",
)
_CUT_SHORT = ("length", "max_tokens", "model_length", "MAX_TOKENS")
_COMPLETION_KEYS = {"text", "content", "type", "index", "logprobs", "finish_reason", "generation_info"}
_PART_KEYS = ("functionCall", "functionResponse", "toolUse", "toolResult")  # Gemini's and Bedrock's
_CALL_IN_TEXT = "</tool_call>"
_LEADING_THOUGHT = re.compile(r"\A(\s*<(think|thinking)>.*?(</\2>\s*|\Z))+", re.DOTALL)


class Turn(NamedTuple):
    role: str  # a Message's role, "system", or "cut" for the mark of a reply that hit its token limit
    text: str


class Chat(NamedTuple):
    question: str
    answer: str | None
    system: str
    history: tuple[Message, ...]
    tools: tuple[Message, ...]
    cut_short: bool


def without_reasoning(answer: str) -> str:
    if "<think" in answer:
        return _LEADING_THOUGHT.sub("", answer)
    return answer


def chat_of(turns: Sequence[tuple[str, str]]) -> Chat:
    """Split turns into a chat. The question is the last user turn, and the answer the closing reply."""
    said: list[tuple[str, str]] = []
    question_at, system, role, last_role = -1, "", "", ""
    for turn in turns:
        role, text = turn
        if role == "system":
            if not system:
                system = text
            elif text and text != system:
                system += f"\n\n{text}"
        elif text:
            last_role = role
            if role == "user" and not text.isspace():
                question_at = len(said)
            said.append(turn)
        elif role != "cut":
            last_role = ""
    question, answer = "", None
    if last_role == "assistant":
        _, answer = said.pop()
    if question_at >= 0:
        _, question = said[question_at]
    history = tuple(map(Message._make, said[:question_at])) if question_at > 0 else ()
    tools = tuple(map(Message._make, said[question_at + 1 :])) if len(said) > question_at + 1 else ()
    return Chat._make((question, answer, system, history, tools, role == "cut"))


def plain_turns(messages: Any) -> list[tuple[str, str]] | None:
    """Read the commonest chat, of roles and texts alone, faster than `turns_of`. Else return None."""
    if type(messages) is not list:
        return None
    turns = []
    for message in messages:
        if type(message) is not dict or len(message) != 2:
            return None
        role, text = message.get("role"), message.get("content")
        if role not in ("user", "assistant", "system") or type(text) is not str:
            return None
        if "<" in text and ("<think" in text or _CALL_IN_TEXT in text):
            return None
        turns.append((role, text))
    return turns


def exchange(given: Any, returned: Any) -> list[Turn]:
    """Join a call's input and output. Agents often return the whole conversation, input included."""
    given, returned = decoded(given), decoded(returned)
    if isinstance(given, dict) and isinstance(returned, dict):  # a chain returns its arguments too
        echoed = {key for key, item in given.items() if isinstance(item, str) and returned.get(key) == item}
        returned = {key: item for key, item in returned.items() if key not in echoed} or returned
    before, after = turns_of(given, "user"), turns_of(returned, "assistant")
    asked = [turn for turn in before if turn.role == "user"]
    if not asked or asked[-1] not in after:
        return before + (after or [Turn("assistant", "")])
    if asked[0] in after:
        return [turn for turn in before if turn.role == "system"] + after
    return before[: _last(before, asked[-1])] + after[_last(after, asked[-1]) :]


def _last(turns: list[Turn], turn: Turn) -> int:
    return len(turns) - turns[::-1].index(turn) - 1


def decoded(value: Any) -> Any:
    """Parse the JSON that tracing tools keep inside strings, sometimes twice over."""
    return parse_if_json(parse_if_json(value, '"'))


def is_chat(value: Any) -> bool:
    first = next(iter(as_list(value)), None)
    return isinstance(first, Turn) or (isinstance(first, dict) and _speaker(first) in _ROLE_OF)


def turns_of(value: Any, role: str) -> list[Turn]:
    """Read the turns in a text, a message, a list of them, or a request or reply around them.

    `role` is the speaker of any text that names none.
    """
    if isinstance(value, Turn):
        return [value]
    if isinstance(value, list):
        if len(value) == 2 and value[0] in ("system", "user", "human", "assistant", "ai", "tool"):
            return _message({"content": value[1]}, _ROLE_OF[value[0]])
        if value and all(isinstance(item, dict) and _is_part(item) for item in value):
            return _message({"content": value}, role)
        if len(value) <= 1 or any(map(holds_messages, value)):
            return [turn for item in value for turn in turns_of(item, role)]
    if value is None:
        return []
    if not isinstance(value, dict):
        return _message({"content": as_text(value)}, role)
    speaker = _speaker(value)
    if speaker in _ROLE_OF:
        inner = "content" not in value and as_dict(value.get("kwargs") or value.get("data"))
        return _message(inner or value, _ROLE_OF[speaker]) + _cut_mark(value)
    if value.keys() & _SPEAKER_KEYS and value.keys() & {"content", "value", "text", "parts"}:
        raise BadRowError(f"a message is from {quoted(speaker)}. Use user, assistant, system or tool.")
    return _unwrapped(value, role) + _cut_mark(value)


def _speaker(message: dict[str, Any]) -> str:
    role = message.get("role")
    if type(role) is str and role in _ROLE_OF:
        return role
    paths = ("role", "from", "speaker", "author.role", "author", "kwargs.type")
    return snake_case(as_text(first_of(message, *paths, "id.-1" if "lc" in message else "type"))[:50])


def holds_messages(item: Any) -> bool:
    if isinstance(item, dict):
        return _speaker(item) in _ROLE_OF or "message" in item or bool(item.keys() & _SPEAKER_KEYS)
    if isinstance(item, list) and item:
        return as_text(item[0]) in _ROLE_OF or holds_messages(item[0])
    return isinstance(item, Turn)


def _is_part(item: dict[str, Any]) -> bool:
    kind = as_text(item.get("type"))
    return "role" not in item and kind != "" and (kind in _TEXT_PARTS or "image" in kind or "think" in kind)


def _cut_mark(reply: dict[str, Any]) -> list[Turn]:
    if (reply.get("finish_reason") or reply.get("stop_reason")) in _CUT_SHORT:
        return [Turn("cut", "")]
    return []


def _unwrapped(value: dict[str, Any], role: str) -> list[Turn]:
    """Read the messages inside a request, a reply or a function's arguments."""
    system = turns_of(first_of(value, "system", "instructions", "system_instruction.parts"), "system")
    if value.keys() == {"args", "kwargs"}:
        return turns_of(_argument(as_list(value["args"]), as_dict(value["kwargs"])), role)
    by_name = {snake_case(key): item for key, item in value.items() if item not in (None, "")}
    names = (*ROLES["answer" if role == "assistant" else "question"], "result")
    if role != "assistant" or by_name.keys() <= _COMPLETION_KEYS:  # else it is a field of a larger answer
        names += ("content", "text")
    said = next((by_name[name] for name in names if name in by_name), None)
    inner = first_of(value, *_WRAPPERS)
    if inner is not None:
        turns = earlier_turns(first_of(by_name, *ROLES["history"])) + turns_of(inner, role)
        if not isinstance(said, str) or said in (inner, by_name.get("result")):
            return system + turns
        # An agent's state may hold its question or its answer beside the messages.
        if role == "assistant":
            if chat_of(turns).answer == said:
                return turns
            return turns_of(said, role)
        if chat_of(turns).answer:
            turns += turns_of(said, role)
        return system + turns
    if said is not None:
        return system + earlier_turns(first_of(by_name, *ROLES["history"])) + turns_of(said, role)
    if role != "assistant" and len(by_name) == 1:
        return turns_of(next(iter(by_name.values())), role)
    is_empty = not by_name or (
        role == "assistant" and any(snake_case(key) in ROLES["answer"] for key in value)
    )
    if is_empty:
        return []
    return [Turn(role, as_text(value))]


def _argument(positional: list[Any], keywords: dict[str, Any]) -> Any:
    """Find what a traced function was asked: a keyword that says so, else a chat, else all arguments."""
    if not positional or any(snake_case(key) in (*ROLES["question"], "messages") for key in keywords):
        return keywords
    return next(filter(is_chat, positional), positional)


def earlier_turns(history: Any) -> list[Turn]:
    """Read a history of messages, or of [question, answer] pairs."""
    turns = []
    for item in as_list(history):
        if isinstance(item, list) and len(item) == 2 and as_text(item[0]) not in _ROLE_OF:
            turns += turns_of(item[0], "user") + turns_of(item[1], "assistant")
        else:
            turns += turns_of(item, "user")
    return turns


def _message(message: dict[str, Any], role: str) -> list[Turn]:
    """Read one message as turns: tool results, its text, then unanswered calls. Reasoning is left out."""
    content = message.get("content")
    if type(content) is not str or not content:
        keys = ("content", "value", "text", "parts", "contents", "output", "response", "result", "refusal")
        content = first_of(message, *keys, "audio.transcript")
    if role == "reasoning":
        return []
    if role == "tool_call" and content is None:
        return [Turn(role, _call(message))]
    if role == "tool_call":
        return [Turn(role, as_text(content))]
    texts, results, calls = [], [], []
    for part in listed(content):
        if not isinstance(part, dict):
            texts.append(as_text(part))
            continue
        part = as_dict(part.get("message_content")) or part
        kind = as_text(part.get("type"))
        key = next((key for key in _PART_KEYS if key in part), None)
        if key:
            kind, part = key, as_dict(part[key])
        kind = snake_case(kind[:50])
        if _ROLE_OF.get(kind) == "tool_call":
            calls.append(Turn("tool_call", _call(part)))
        elif _ROLE_OF.get(kind) == "tool_result" or kind.endswith("_tool_result"):
            results += calls + _message(part, "tool_result")
            calls = []
        elif kind in _TEXT_PARTS and part.keys() & {"text", "content", "refusal"}:
            if not part.get("thought"):
                texts.append(as_text(first_of(part, "text", "content", "refusal")))
        elif role == "tool_result" or (not kind and part is content):
            texts.append(as_text(part))
    text = "\n".join(filter(None, texts))
    if role == "assistant":
        text = without_reasoning(text)
        declared = first_of(message, "tool_calls", "function_call", "additional_kwargs.tool_calls")
        calls = calls or [Turn("tool_call", _call(call)) for call in dicts_in(declared)]
        if text.rstrip().endswith(_CALL_IN_TEXT):
            role = "tool_call"
    if results and not text:
        return results + calls
    return [*results, Turn(role, text), *calls]


def _call(call: dict[str, Any]) -> str:
    call = as_dict(call.get("tool_call")) or call
    name = first_of(call, "function.name", "name", "function", "toolName", "type")
    return f"{as_text(name)}({as_text(first_of(call, 'function.arguments', 'arguments', 'args', 'input'))})"
