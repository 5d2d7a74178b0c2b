"""Finds the messages inside a request, a reply, an agent's state or a function's arguments."""

from typing import Any

from workbench.formats.tables.column_names import ROLES, snake_case
from workbench.formats.tables.json_values import as_dict, as_list, as_text, first_of
from workbench.formats.tables.sources import BadRowError, quoted
from workbench.formats.traces.messages.chats import Turn, final_reply, with_later_instructions
from workbench.formats.traces.messages.parts import is_part, message_turns
from workbench.formats.traces.messages.plain import is_plain_message
from workbench.formats.traces.messages.speakers import (
    ROLE_OF,
    SPEAKER_KEYS,
    holds_messages,
    is_chat,
    speaker_of,
)

_WRAPPERS = (
    "messages",
    "message",
    "new_message",
    "choices.0",
    "generations.0.0",
    "generations.0",
    "candidates.0.content",
    "contents",
)
_SYSTEM_PATHS = (
    "system",
    "system_prompt",
    "instructions",
    "system_instruction",
    "systemInstruction",
    "config.system_instruction",
)
_STOP_REASON_PATHS = (
    "finish_reason",
    "finishReason",
    "stop_reason",
    "stopReason",
    "done_reason",
    "incomplete_details.reason",
    "candidates.0.finishReason",
    "candidates.0.finish_reason",
    "response_metadata.finish_reason",
    "response_metadata.stop_reason",
    "generation_info.finish_reason",
)
_STOP_REASON_KEYS = {path.partition(".")[0] for path in _STOP_REASON_PATHS}
_CUT_SHORT = ("length", "max_tokens", "max_output_tokens", "model_length", "MAX_TOKENS")
_COMPLETION_KEYS = {"text", "content", "type", "index", "logprobs", "finish_reason", "generation_info", "raw"}
# A library puts these around a reply, and a product's own JSON does not have them.
ENVELOPE_KEYS = {
    "additional_kwargs",
    "finish_reason",
    "response_metadata",
    "stop_reason",
    "token_usage",
    "tool_calls",
    "usage_metadata",
}
QUESTION_KEYS = (*ROLES["question"], "result", "content", "text", "task")
_ANSWER_KEYS = (*ROLES["answer"], "result")


def turns_of(value: Any, role: str) -> list[Turn]:
    """Read the turns in a text, a message, a list of them, or a request or reply around them.

    `role` is the speaker of any text that names none.
    """
    if isinstance(value, Turn):
        return [value]
    if isinstance(value, list):
        if all(isinstance(item, Turn) for item in value):  # a tool's reader has read them
            return list(value)
        if len(value) == 2 and value[0] in ("system", "user", "human", "assistant", "ai", "tool"):
            return message_turns({"content": value[1]}, ROLE_OF[value[0]])
        if all(map(is_part, value)):
            return message_turns({"content": value}, role)
        if len(value) == 1 or any(map(holds_messages, value)):
            return with_later_instructions([turn for item in value for turn in turns_of(item, role)])
    if value is None:
        return []
    if not isinstance(value, dict):
        return message_turns({"content": as_text(value)}, role)
    if is_plain_message(value):
        return [Turn(value["role"], value["content"])]
    speaker = speaker_of(value)
    if speaker in ROLE_OF:
        inner = "content" not in value and as_dict(value.get("kwargs") or value.get("data"))
        return message_turns(inner or value, ROLE_OF[speaker]) + _cut_mark(value)
    content = value.get("content")
    if isinstance(content, dict) and holds_messages(content):  # an event of Google's agents
        return turns_of(content, role) + _cut_mark(value)
    if value.keys() & SPEAKER_KEYS and value.keys() & {"content", "value", "text", "parts"}:
        raise BadRowError(f"a message is from {quoted(speaker)}. Use user, assistant, system or tool.")
    return _unwrapped(value, role) + _cut_mark(value)


def _cut_mark(reply: dict[str, Any]) -> list[Turn]:
    if reply.keys() & _STOP_REASON_KEYS and first_of(reply, *_STOP_REASON_PATHS) in _CUT_SHORT:
        return [Turn("cut", "")]
    return []


def has_messages(value: dict[str, Any]) -> bool:
    return speaker_of(value) in ROLE_OF or first_of(value, *_WRAPPERS) is not None


def _unwrapped(value: dict[str, Any], role: str) -> list[Turn]:
    """Read the messages inside a request, a reply or a function's arguments."""
    if value.keys() == {"args", "kwargs"}:
        return turns_of(_argument(as_list(value["args"]), as_dict(value["kwargs"])), role)
    if value.keys() == {"parts"}:
        return message_turns(value, role)
    by_name = {snake_case(key): item for key, item in value.items() if item not in (None, "")}
    opening = opening_turns(value)
    said = next((by_name[name] for name in _text_keys(by_name, role) if name in by_name), None)
    inner = first_of(value, *_WRAPPERS)
    if inner is not None:
        turns = opening + turns_of(inner, role)
        if not isinstance(said, str) or said in (inner, by_name.get("result")):
            return turns
        # An agent's state may hold its question or its answer beside the messages.
        if role == "assistant":
            if final_reply(turns) == said:
                return turns
            return turns_of(said, role)
        if final_reply(turns):
            turns += turns_of(said, role)
        return turns
    if role == "assistant":
        return _reply(value, by_name, said, opening)
    if said is not None:
        return opening + turns_of(said, role)
    if len(by_name) == 1:
        return turns_of(next(iter(by_name.values())), role)
    if by_name:
        return [Turn(role, as_text(value))]
    return []


def opening_turns(request: dict[str, Any]) -> list[Turn]:
    """Read the system prompt and the history that lie beside a question."""
    histories = (item for key, item in request.items() if item and snake_case(key) in ROLES["history"])
    history = next(histories, None)
    return turns_of(first_of(request, *_SYSTEM_PATHS), "system") + earlier_turns(history)


def _text_keys(by_name: dict[str, Any], role: str) -> tuple[str, ...]:
    if role != "assistant":
        return QUESTION_KEYS
    if by_name.keys() <= _COMPLETION_KEYS or by_name.keys() & ENVELOPE_KEYS:
        return (*_ANSWER_KEYS, "content", "text", "raw")
    return _ANSWER_KEYS  # `text` may be one field of a larger answer


def _reply(value: dict[str, Any], by_name: dict[str, Any], said: Any, earlier: list[Turn]) -> list[Turn]:
    """Read a reply that has no list of messages: its field for the answer, or else the object itself."""
    whole = [Turn("assistant", as_text(value))]
    if by_name.get("tool_calls") and not by_name.keys() & set(_ANSWER_KEYS):
        return message_turns(value, "assistant")
    if said is None:
        has_empty_answer = any(snake_case(key) in ROLES["answer"] for key in value)
        return [] if has_empty_answer or not by_name else whole
    turns = turns_of(said, "assistant")
    is_data = isinstance(said, list | dict) and turns in ([], [Turn("assistant", as_text(said))])
    has_words_beside = any(isinstance(item, str) and " " in item for item in by_name.values())
    if is_data and has_words_beside and "object" not in by_name:  # as in a remark on the rows found
        return whole
    return earlier + turns


def _argument(positional: list[Any], keywords: dict[str, Any]) -> Any:
    """Find what a traced function was asked: a keyword that says so, else a chat, else all arguments."""
    if not positional or any(snake_case(key) in (*ROLES["question"], "messages") for key in keywords):
        return keywords
    return next(filter(is_chat, positional), positional)


def earlier_turns(history: Any) -> list[Turn]:
    """Read a history of messages, or of [question, answer] pairs."""
    turns = []
    for item in as_list(history):
        if isinstance(item, list) and len(item) == 2 and as_text(item[0]) not in ROLE_OF:
            turns += turns_of(item[0], "user") + turns_of(item[1], "assistant")
        else:
            turns += turns_of(item, "user")
    return with_later_instructions(turns)
