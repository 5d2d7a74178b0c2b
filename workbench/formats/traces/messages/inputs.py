"""What a traced call was asked: a chat, a question with other inputs beside it, or a form of fields."""

import re
from typing import Any

from workbench.formats.tables.column_names import ROLES, names_a_judgement, snake_case
from workbench.formats.tables.json_values import as_dict, as_list, as_text, listed
from workbench.formats.traces.messages.chats import Turn
from workbench.formats.traces.messages.envelopes import QUESTION_KEYS, has_messages, opening_turns, turns_of
from workbench.formats.traces.messages.printed import is_printed_object
from workbench.formats.traces.messages.speakers import is_chat
from workbench.formats.traces.messages.unread import unread_turn

_SETTINGS = "callbacks config run_config id max_tokens metadata model stream temperature tools top_p"
# Each of these is read as another part of the trace, or says nothing of the task, or gives the answer away.
_NO_TASK_INPUTS = {"instructions", "system_instruction", *_SETTINGS.split()}.union(
    *(ROLES[role] for role in ("answer", "reference", "context", "system", "history"))
)
_EXPECTATION = re.compile(
    r"(^|_)(ground_truth|answer_key|solution)s?(_|$)"
    r"|^(expected|gold|golden|true|right|ideal|desired|canonical|reference|target)_(\w+_)?"
    r"(answer|output|response|reply|result|outcome|sql|query|code|tool|call|action|step|trajectory|fact"
    r"|keyword|intent|category|class|value|summary|translation|behaviou?r)s?$"
)


def input_turns(given: Any, path: str) -> list[Turn]:
    if isinstance(given, dict) and given and given.keys() <= {"args", "kwargs"}:
        given = _arguments(as_list(given.get("args")), as_dict(given.get("kwargs")))
    if is_printed_object(given):
        return [unread_turn("user", given, path)]
    if isinstance(given, dict) and not _is_request(given):
        return _turns_of_fields(given, path)
    turns = turns_of(given, "user")
    if isinstance(given, list) and _is_nested(given) and turns == [Turn("user", as_text(given))]:
        return [unread_turn("user", given, path)]
    return turns


def _turns_of_fields(given: dict[str, Any], path: str) -> list[Turn]:
    filled = {name: value for name, value in given.items() if value not in (None, "", [], {})}
    fields = _task_inputs(filled)
    asked = next((name for key in QUESTION_KEYS for name in fields if snake_case(name) == key), None)
    if asked is None and len(fields) == 1:
        [asked] = fields
    if asked is not None:
        question = input_turns(fields.pop(asked), f"{path}.{asked}")
        # The answer depends on the other inputs as it does on a system prompt, so they are shown with it.
        return [*opening_turns(given), Turn("system", _as_lines(fields)), *question]
    if not filled:
        return []
    if not fields or any(map(_is_nested, fields.values())):
        return [unread_turn("user", given, path)]
    return [*opening_turns(given), Turn("user", _as_lines(fields))]  # as a prompt's template takes them


def _arguments(positional: list[Any], keywords: dict[str, Any]) -> Any:
    """Give a traced function's arguments as one object of inputs, or as the only one."""
    positional = [item for item in positional if not is_printed_object(item)]
    chat = next(filter(is_chat, positional), None)
    if chat:
        return chat
    if any(snake_case(key) in (*ROLES["question"], "messages") for key in keywords):
        return keywords
    if len(positional) == 1:
        return {"input": positional[0]} | keywords
    return {f"argument {number}": item for number, item in enumerate(positional, 1)} | keywords


def _is_request(given: dict[str, Any]) -> bool:
    """Beside messages, or a model and its prompt, the other fields are settings and not the task."""
    if isinstance(given.get("message"), str):
        return False
    return has_messages(given) or ("model" in given and bool(given.keys() & {"input", "prompt"}))


def _task_inputs(given: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in given.items()
        if not is_printed_object(value) and _names_a_task_input(name)
    }


def _names_a_task_input(name: str) -> bool:
    key = snake_case(name)
    if key in QUESTION_KEYS:
        return True
    is_tracking = key in ("user_id", "trace_id", "run_id", "request_id", *ROLES["group"])
    return not (key in _NO_TASK_INPUTS or is_tracking or names_a_judgement(name) or _is_expectation(name))


def _is_expectation(name: str) -> bool:
    key = snake_case(name)
    return key in ROLES["reference"] or bool(_EXPECTATION.search(key))


def _without_expectations(value: Any) -> Any:
    """A function is often handed a dataset's whole row, with the right answer inside."""
    if isinstance(value, list):
        return list(map(_without_expectations, value))
    if isinstance(value, dict):
        return {
            name: _without_expectations(item) for name, item in value.items() if not _is_expectation(name)
        }
    return value


def _is_nested(value: Any) -> bool:
    return any(isinstance(item, dict | list) for item in listed(value))


def _as_lines(fields: dict[str, Any]) -> str:
    return "\n".join(f"{name}: {as_text(_without_expectations(value))}" for name, value in fields.items())
