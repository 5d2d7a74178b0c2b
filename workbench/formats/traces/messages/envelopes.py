"""Finds the messages inside a request, a reply, an agent's state or a function's arguments."""

from typing import Any

from workbench.formats.tables.column_names import ROLES, snake_case
from workbench.formats.tables.json_values import as_dict, as_list, as_text, first_of
from workbench.formats.tables.sources import BadRowError, quoted
from workbench.formats.traces.messages.chats import Turn, final_reply
from workbench.formats.traces.messages.parts import is_part, message_turns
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
    "choices.0",
    "generations.0.0",
    "generations.0",
    "candidates.0.content",
    "contents",
)
_CUT_SHORT = ("length", "max_tokens", "model_length", "MAX_TOKENS")
_COMPLETION_KEYS = {"text", "content", "type", "index", "logprobs", "finish_reason", "generation_info"}


def turns_of(value: Any, role: str) -> list[Turn]:
    """Read the turns in a text, a message, a list of them, or a request or reply around them.

    `role` is the speaker of any text that names none.
    """
    if isinstance(value, Turn):
        return [value]
    if isinstance(value, list):
        if len(value) == 2 and value[0] in ("system", "user", "human", "assistant", "ai", "tool"):
            return message_turns({"content": value[1]}, ROLE_OF[value[0]])
        if value and all(map(is_part, value)):
            return message_turns({"content": value}, role)
        if len(value) <= 1 or any(map(holds_messages, value)):
            return [turn for item in value for turn in turns_of(item, role)]
    if value is None:
        return []
    if not isinstance(value, dict):
        return message_turns({"content": as_text(value)}, role)
    speaker = speaker_of(value)
    if speaker in ROLE_OF:
        inner = "content" not in value and as_dict(value.get("kwargs") or value.get("data"))
        return message_turns(inner or value, ROLE_OF[speaker]) + _cut_mark(value)
    if value.keys() & SPEAKER_KEYS and value.keys() & {"content", "value", "text", "parts"}:
        raise BadRowError(f"a message is from {quoted(speaker)}. Use user, assistant, system or tool.")
    return _unwrapped(value, role) + _cut_mark(value)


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
            if final_reply(turns) == said:
                return turns
            return turns_of(said, role)
        if final_reply(turns):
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
        if isinstance(item, list) and len(item) == 2 and as_text(item[0]) not in ROLE_OF:
            turns += turns_of(item[0], "user") + turns_of(item[1], "assistant")
        else:
            turns += turns_of(item, "user")
    return turns
