"""Tool spans as steps. A model's prompt often holds the same calls, so each is matched before it is added."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from workbench.formats.tables.json_values import as_text, parse_if_literal
from workbench.formats.traces.messages import (
    RESULTS,
    Turn,
    decoded,
    holds_messages,
    is_printed_object,
    turns_of,
)
from workbench.formats.traces.tools.span_trees.model_calls import ModelCall
from workbench.formats.traces.tools.span_trees.tree import Kind, Span, Tree


def tool_turns(span: Span) -> list[Turn]:
    """Return a tool span's call and its result."""
    call = Turn("tool_call", f"{span.name}({_arguments(span.input)})", span.call_id)
    return [call, _result(span)._replace(call_id=span.call_id)]


def _arguments(given: Any) -> str:
    """Write arguments as JSON. LangChain keeps them under `input`, often as Python prints them."""
    given = parse_if_literal(decoded(given))
    if isinstance(given, dict) and given.keys() == {"input"}:
        given = parse_if_literal(given["input"])
    return as_text(given)


def _result(span: Span) -> Turn:
    returned = decoded(span.output)
    if isinstance(returned, dict) and returned.keys() == {"output"}:
        returned = returned["output"]
    if span.error:
        return Turn("tool_error", as_text(returned) or span.error)
    if _is_message(returned):
        for turn in turns_of(returned | {"role": "tool"}, "tool_result"):
            if turn.role in RESULTS:
                return turn
    return Turn("tool_result", as_text(returned))


def _is_message(returned: Any) -> bool:
    """Tell a tool message, or an MCP server's reply, from a tool's own data."""
    if not isinstance(returned, dict) or "content" not in returned:
        return False
    return holds_messages(returned) or returned.keys() <= {"content", "isError"}


def with_tools(turns: Sequence[Turn], tree: Tree, model_calls: list[ModelCall]) -> list[Turn]:
    """Add to a conversation what only its tool spans tell: errors, missing results and further calls."""
    turns, tools = list(turns), _tool_spans(tree, model_calls)
    if not tools:
        return turns
    said_before = _said_before(tree, tools, model_calls, shown={turn.text for turn in turns})
    question_at = max((at for at, turn in enumerate(turns) if turn.role == "user"), default=-1)
    call_of, result_of = _matched_calls(turns, tools, question_at), _results_of_calls(turns)
    results: defaultdict[int, list[Turn]] = defaultdict(list)  # by the position of the turn that they follow
    further: defaultdict[int, list[Turn]] = defaultdict(list)
    paired = set(result_of.values())
    loose = [
        at for at in range(question_at + 1, len(turns)) if turns[at].role in RESULTS and at not in paired
    ]
    after = question_at
    for span in tools:
        call, result = tool_turns(span)
        result_at = None
        if span in call_of:
            after, result_at = _end_of_step(turns, call_of[span]), result_of.get(call_of[span])
            if result_at is None:
                results[after].append(result._replace(call_id=turns[call_of[span]].call_id))
        elif loose and result.text and result.text in turns[loose[0]].text:  # the prompt lacks only the call
            after = result_at = loose.pop(0)
            further[result_at - 1].append(call)
        else:
            further[after] += [*said_before.get(span, []), call, result]
        if span.error and result_at is not None:
            turns[result_at] = turns[result_at]._replace(role="tool_error")
    merged = further[-1]
    for at, turn in enumerate(turns):
        merged += [turn, *results[at], *further[at]]
    return merged


def _tool_spans(tree: Tree, model_calls: list[ModelCall]) -> list[Span]:
    """Some libraries record a tool as a plain span, under the name by which the model called it."""
    called = {tool_name(turn) for call in model_calls for turn in call.reply if turn.role == "tool_call"}
    untyped = called - {span.name for span in tree.tools}
    plain = [span for span in tree.spans if span.kind is Kind.OTHER and span.name in untyped]
    return sorted(tree.tools + [span for span in plain if span is not tree.root], key=lambda span: span.start)


def _said_before(
    tree: Tree, tools: list[Span], model_calls: list[ModelCall], shown: set[str]
) -> dict[Span, list[Turn]]:
    """Find what the model said just before each tool ran, where the conversation does not show it yet."""
    replies = {call.span: call.reply for call in model_calls}
    said_before, said, tool_spans = {}, None, set(tools)
    for span in tree.spans:
        for turn in replies.get(span, []):
            is_new = turn.role == "assistant" and turn.text and turn.text not in shown
            if is_new and not is_printed_object(turn.text):
                said = turn
        if said and span in tool_spans:
            said_before[span], said = [said], None
    return said_before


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
        elif turn.role in RESULTS and waiting:
            call = next((call for call in waiting if turns[call].call_id == turn.call_id), waiting[0])
            waiting.remove(call)
            result_of[call] = at
    return result_of


def _end_of_step(turns: list[Turn], at: int) -> int:
    """Return the position of the last of the calls made with this one, or of their results."""
    for roles in (("tool_call",), RESULTS):
        while at + 1 < len(turns) and turns[at + 1].role in roles:
            at += 1
    return at
