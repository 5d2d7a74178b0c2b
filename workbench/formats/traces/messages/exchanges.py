"""A traced call's input and output, joined as one conversation."""

from typing import Any

from workbench.formats.tables.json_values import parse_if_json, parse_if_literal
from workbench.formats.traces.messages.chats import Turn
from workbench.formats.traces.messages.inputs import input_turns
from workbench.formats.traces.messages.outputs import output_turns
from workbench.formats.traces.messages.printed import parse_if_printed_message


def exchange(given: Any, returned: Any, paths: tuple[str, str] = ("input", "output")) -> list[Turn]:
    """Join a call's input and output. Agents often return the whole conversation, input included.

    `paths` are where the file keeps the two, for a refusal to say how a field of theirs is named.
    """
    given, returned = parse_if_literal(decoded(given), "{"), decoded(returned)
    if isinstance(given, dict) and isinstance(returned, dict):  # a chain returns its arguments too
        echoed = {key for key, item in given.items() if isinstance(item, str) and returned.get(key) == item}
        returned = {key: item for key, item in returned.items() if key not in echoed} or returned
    input_path, output_path = paths
    before, after = input_turns(given, input_path), output_turns(returned, output_path)
    asked = [turn for turn in before if turn.role == "user"]
    if not asked or asked[-1] not in after:
        return before + (after or [Turn("assistant", "")])
    if after[-1] == asked[-1]:  # it stopped before it replied
        after.append(Turn("assistant", ""))
    if asked[0] in after:
        return [turn for turn in before if turn.role == "system"] + after
    return before[: _last(before, asked[-1])] + after[_last(after, asked[-1]) :]


def _last(turns: list[Turn], turn: Turn) -> int:
    return len(turns) - turns[::-1].index(turn) - 1


def decoded(value: Any) -> Any:
    """Parse the JSON that tracing tools keep inside strings, sometimes twice over, or as Python prints it."""
    if not isinstance(value, str):
        return value
    return parse_if_printed_message(parse_if_json(parse_if_json(value, '"')))
