"""Tool spans as steps. A model's prompt often holds the same calls, so each is matched before it is added."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from workbench.formats.tables.json_values import as_text, parse_if_literal
from workbench.formats.traces.messages import Turn
from workbench.formats.traces.tools.span_trees.tree import Span

_RESULTS = ("tool_result", "tool_error")


def tool_turns(span: Span) -> list[Turn]:
    """Return a tool span's call and its result."""
    call = Turn("tool_call", f"{span.name}({as_text(span.input)})", span.call_id)
    if span.error:
        return [call, Turn("tool_error", as_text(span.output) or span.error, span.call_id)]
    return [call, Turn("tool_result", as_text(span.output), span.call_id)]


def with_tools(turns: Sequence[Turn], tools: Sequence[Span]) -> list[Turn]:
    """Add to a conversation what only its tool spans tell: errors, missing results and further calls."""
    turns = list(turns)
    question_at = max((at for at, turn in enumerate(turns) if turn.role == "user"), default=-1)
    call_of, result_of = _matched_calls(turns, tools, question_at), _results_of_calls(turns)
    results: defaultdict[int, list[Turn]] = defaultdict(list)  # by the position of the turn that they follow
    further: defaultdict[int, list[Turn]] = defaultdict(list)
    after = question_at
    for span in tools:
        if span not in call_of:
            further[after] += tool_turns(span)
            continue
        at = call_of[span]
        after = _end_of_step(turns, at)
        if at not in result_of:
            results[after].append(tool_turns(span)[1]._replace(call_id=turns[at].call_id))
        elif span.error:
            turns[result_of[at]] = turns[result_of[at]]._replace(role="tool_error")
    merged = further[-1]
    for at, turn in enumerate(turns):
        merged += [turn, *results[at], *further[at]]
    return merged


def _matched_calls(turns: list[Turn], tools: Sequence[Span], question_at: int) -> dict[Span, int]:
    """Find each span's call by its id, else by name and arguments, else by name after the question."""
    calls = {at: turn for at, turn in enumerate(turns) if turn.role == "tool_call"}
    spans = {span: tool_turns(span)[0] for span in tools}
    matched: dict[Span, int] = {}

    def match(key_of: Callable[[Turn], Hashable], first: int = 0) -> None:
        free = defaultdict(list)
        for at, call in calls.items():
            if at >= first and key_of(call):
                free[key_of(call)].append(at)
        for span, call in reversed(spans.items()):  # from the end, since earlier calls may be history
            if span not in matched and free[key_of(call)]:
                matched[span] = free[key_of(call)].pop()
                del calls[matched[span]]

    match(lambda call: call.call_id)
    match(_name_and_arguments)
    match(tool_name, question_at)
    return matched


def tool_name(call: Turn) -> str:
    return call.text.partition("(")[0]


def _name_and_arguments(call: Turn) -> tuple[str, str]:
    name, _, rest = call.text.partition("(")
    arguments: Any = parse_if_literal(rest.removesuffix(")") or "{}")
    return name, json.dumps(arguments, sort_keys=True)


def _results_of_calls(turns: list[Turn]) -> dict[int, int]:
    """Pair the positions of calls and results, by their id or else in order."""
    result_of: dict[int, int] = {}
    waiting: list[int] = []
    for at, turn in enumerate(turns):
        if turn.role == "tool_call":
            if turns[at - 1].role != "tool_call":
                waiting = []
            waiting.append(at)
        elif turn.role in _RESULTS and waiting:
            call = next((call for call in waiting if turns[call].call_id == turn.call_id), waiting[0])
            waiting.remove(call)
            result_of[call] = at
    return result_of


def _end_of_step(turns: list[Turn], at: int) -> int:
    """Return the position of the last of the calls made with this one, or of their results."""
    for roles in (("tool_call",), _RESULTS):
        while at + 1 < len(turns) and turns[at + 1].role in roles:
            at += 1
    return at
