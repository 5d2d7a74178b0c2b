"""One conversation from a traced run: what the run was asked and returned, and the calls inside it."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from workbench.formats.tables.column_names import ROLES
from workbench.formats.tables.json_values import as_list, as_text, first_of, parse_if_literal
from workbench.formats.tables.sources import BadRowError
from workbench.formats.traces.messages import Chat, Turn, chat_of, decoded, exchange, holds_messages, turns_of

CallKind = Literal["model", "tool", "retriever", "other"]
_RESULTS = ("tool_result", "tool_error")
_FROM_LAST_CALL = "The trace does not record its own question or answer, so a model call inside it was read"


class Call(NamedTuple):
    """A span, observation or run."""

    kind: CallKind
    name: str
    given: Any
    returned: Any
    error: str = ""
    model: str = ""


class Conversation(NamedTuple):
    turns: list[Turn]
    model: str
    passages: list[Any]
    problem: str


class _ModelCall(NamedTuple):
    call: Call
    turns: list[Turn]
    chat: Chat


def conversation_of(run: Call, calls: Sequence[Call], paths: tuple[str, str]) -> Conversation:
    """Read a run, and fill in from the calls inside it, in the order of their start, what it leaves out.

    The run's own question and answer win: its last model call may be a guardrail's or a critic's.
    """
    turns, problem = exchange(run.given, run.returned, paths), ""
    model_calls = [read for read in map(_model_call, calls) if read]
    own = chat_of([turn for turn in turns if not turn.unread])
    answering = _answering_call(own, model_calls)
    if answering:
        turns = _filled_in(turns, own, answering, failed=bool(run.error))
        filled = chat_of(turns)
        if (filled.question, filled.answer) != (own.question, own.answer):
            problem = _FROM_LAST_CALL
    turns = _with_most_steps(turns, answering, _timeline(calls, model_calls, chat_of(turns).answer))
    models = [call.model for call in calls if call.kind == "model" and call.model]
    model = run.model or (answering and answering.call.model) or "".join(models[-1:])
    return Conversation(turns, model, _passages(run, calls), problem)


def answer_of(call: Call) -> str | None:
    return chat_of(_reply_turns(call)).answer


def _model_call(call: Call) -> _ModelCall | None:
    if call.kind != "model":
        return None
    try:
        turns = exchange(call.given, call.returned)
    except BadRowError:  # the run may be readable without it
        return None
    turns = [turn for turn in turns if not turn.unread]
    return _ModelCall(call, turns, chat_of(turns))


def _answering_call(own: Chat, model_calls: list[_ModelCall]) -> _ModelCall | None:
    """Find the last model call that agrees with what the run itself records, if a template added to it."""
    fitting = [
        read
        for read in model_calls
        if read.chat.question
        and own.question.strip() in read.chat.question
        and (own.answer is None or own.answer.strip() in (read.chat.answer or ""))
    ]
    with_reply = [read for read in fitting if read.call.returned is not None or read.call.error]
    return next(reversed(with_reply or fitting), None)


class _Sections(NamedTuple):
    opening: list[Turn]  # the system prompt and earlier turns
    question: list[Turn]
    steps: list[Turn]
    ending: list[Turn]  # the answer, or an empty reply


def _sections(turns: list[Turn]) -> _Sections:
    """Cut a run's turns at its last question and at its final reply."""
    end = len(turns)
    while end and turns[end - 1].role == "cut":
        end -= 1
    if end and turns[end - 1].role == "assistant":
        end -= 1
    asked = max((at for at in range(end) if turns[at].role == "user"), default=-1)
    systems = [turn for turn in turns[asked + 1 : end] if turn.role == "system"]
    steps = [turn for turn in turns[asked + 1 : end] if turn.role != "system"]
    return _Sections(turns[: max(asked, 0)] + systems, turns[max(asked, 0) : asked + 1], steps, turns[end:])


def _filled_in(turns: list[Turn], own: Chat, answering: _ModelCall, failed: bool) -> list[Turn]:
    outer, inner = _sections(turns), _sections(answering.turns)
    opening, question, steps, ending = outer
    if not own.question:
        question = inner.question
    if not own.history and own.question.strip() in ("", answering.chat.question.strip()):
        opening = [turn for turn in inner.opening if turn.role != "system"] + opening
    if not own.system:
        opening = [turn for turn in inner.opening if turn.role == "system"] + opening
    if own.answer is None and not failed and not steps:
        steps, ending = inner.steps, inner.ending
    elif own.answer == answering.chat.answer and answering.chat.cut_short:
        ending = [*ending, Turn("cut", "")]
    return opening + question + steps + ending


def _with_most_steps(turns: list[Turn], answering: _ModelCall | None, timeline: list[Turn]) -> list[Turn]:
    """The run, its last model call and its calls to tools may each record the steps. Take the fullest."""
    opening, question, steps, ending = _sections(turns)
    seen_by_model = _sections(answering.turns).steps if answering else []
    fullest = max(
        steps, seen_by_model, timeline, key=lambda turns: sum(turn.role in _RESULTS for turn in turns)
    )
    if fullest is steps:
        return turns
    return opening + question + fullest + ending


def _timeline(calls: Sequence[Call], model_calls: list[_ModelCall], answer: str | None) -> list[Turn]:
    """List the calls to tools with their results, each after what the model had just said."""
    replies = {id(read.call): _reply_turns(read.call) for read in model_calls}
    called = {
        turn.text.partition("(")[0]
        for reply in replies.values()
        for turn in reply
        if turn.role == "tool_call"
    }
    steps: list[Turn] = []
    just_said: list[Turn] = []
    for call in calls:
        said = [turn for turn in replies.get(id(call), []) if turn.role == "assistant" and turn.text]
        if said and said[-1].text != answer and not said[-1].unread:
            just_said = said[-1:]
        # Some libraries record a tool as a plain span, under the name by which the model called it.
        if call.kind == "tool" or (call.kind == "other" and call.name in called):
            steps += [*just_said, Turn("tool_call", f"{call.name}({_arguments(call.given)})"), _result(call)]
            just_said = []
    return steps


def _reply_turns(call: Call) -> list[Turn]:
    try:
        return exchange(None, call.returned)
    except BadRowError:
        return []


def _arguments(given: Any) -> str:
    given = parse_if_literal(decoded(given))
    if isinstance(given, dict) and given.keys() == {"input"}:
        given = parse_if_literal(given["input"])
    return as_text(given)


def _result(call: Call) -> Turn:
    returned = decoded(call.returned)
    if isinstance(returned, dict) and returned.keys() == {"output"}:
        returned = returned["output"]
    if call.error:
        return Turn("tool_error", as_text(returned) or call.error)
    message = {"content": returned}
    if (
        isinstance(returned, dict)
        and "content" in returned
        and (holds_messages(returned) or returned.keys() <= {"content", "isError"})
    ):
        message = returned
    elif isinstance(returned, list | dict):
        message = {"content": as_text(returned)}
    results = turns_of(message | {"role": "tool"}, "tool_result")
    return next((turn for turn in results if turn.role in _RESULTS), Turn("tool_result", as_text(returned)))


def _passages(run: Call, calls: Sequence[Call]) -> list[Any]:
    for side in (run.given, run.returned):
        passages = first_of(decoded(side), *ROLES["context"])
        if passages:
            return as_list(passages)
    found = (decoded(call.returned) for call in calls if call.kind == "retriever")
    return [passage for each in found for passage in as_list(first_of(each, "documents", "output") or each)]
