"""A run's turns. The root span says what was asked and answered, and the model's prompt what lay between."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from workbench.formats.tables.json_values import as_dict
from workbench.formats.traces.messages import Turn, chat_of, decoded
from workbench.formats.traces.tools.span_trees.model_calls import (
    CUT,
    ModelCall,
    last_user_turn,
    reply_in,
    thread,
    turns_in,
)
from workbench.formats.traces.tools.span_trees.tool_steps import tool_name, with_tools
from workbench.formats.traces.tools.span_trees.tree import Kind, Span, Tree
from workbench.formats.traces.unknown_shapes import is_dumped

_OBSERVATION = re.compile(r"\s*(Observation:|Call id:|<tool_response>|Now proceed and carry out this plan)")
_FAILED = "The run ended in an error, so it has no answer"
_FROM_THE_MODEL = "The trace does not record its own question or answer, so a model call inside it was read"
_OTHER_CALLS = "Model calls beside the conversation, such as a router's or a draft, were left out"


@dataclass
class Conversation:
    turns: list[Turn]
    call: Span | None = None  # the model call that answered
    notes: list[str] = field(default_factory=list)


def conversation_of(tree: Tree, paths: tuple[str, str]) -> Conversation:
    """`paths` are where the file keeps the root's input and output, for a refusal to name."""
    root = tree.root
    calls = [ModelCall(span) for span in tree.calls if span.input is not None or span.output is not None]
    if root and _speaks_for_the_run(root, calls):
        conversation = _from_root(root, turns_in(root, paths), calls)
    else:
        conversation = _from_calls(calls, paths)
    conversation.turns = with_tools(conversation.turns, tree, calls)
    if root and root.error and not chat_of(conversation.turns).answer:
        conversation.notes.append(_FAILED)
    replies = {_gist(turn) for call in calls for turn in call.reply if turn.text}
    if replies.difference(map(_gist, conversation.turns)):
        conversation.notes.append(_OTHER_CALLS)
    return conversation


def _speaks_for_the_run(root: Span, calls: list[ModelCall]) -> bool:
    """An inner span may hold a framework's own state, unless a model was asked what it was asked."""
    if root.kind is Kind.MODEL:
        return False
    if not root.parent or not calls:
        return True
    question = chat_of(turns_in(root)).question
    return any(call.prompt_with(question) for call in calls)


def _gist(turn: Turn) -> str:
    """Two spans of one model call may write its arguments differently."""
    if turn.role == "tool_call":
        return tool_name(turn)
    return turn.text.strip()


def _from_calls(calls: list[ModelCall], paths: tuple[str, str]) -> Conversation:
    if not calls:
        return Conversation([])
    last = calls[-1].span
    turns = turns_in(last, paths)  # unlike a thread, these are refused if their shape is unknown
    if last_user_turn(turns) < 0:
        turns = thread(calls) or turns
    first_reply = next((at for at, turn in enumerate(turns) if turn.role == "assistant"), len(turns))
    later = [_with_true_role(turn, is_templated=False) for turn in turns[first_reply:]]
    return Conversation(turns[:first_reply] + later, last)


def _from_root(root: Span, told: list[Turn], calls: list[ModelCall]) -> Conversation:
    """`told` are the root's own turns, and `seen` below are those that the model saw and wrote."""
    if not calls:
        return Conversation(told)
    chat = chat_of([turn for turn in told if not turn.unread])
    question, answer = chat.question, chat.answer or ""
    if _wraps(root, answer, reply_in(calls[-1].reply)):
        answer = ""
    leading = _up_to_the_answer(calls, question, answer)
    seen = thread(leading)
    if not seen or chat.closing:
        return Conversation(told)
    opening, steps = _around_question(told, seen, question, leading)
    own_steps = _spoken(told[last_user_turn(told) + 1 :])
    if chat.tools and (answer or not chat.answer):  # the root holds the whole conversation
        steps = own_steps
    elif answer and answer != reply_in(steps):
        steps = _without_reply(steps) + own_steps
    elif root.error and not answer:
        steps.append(Turn("assistant", ""))
    conversation = Conversation(opening + steps, leading[-1].span)
    if not question or (not answer and reply_in(steps)):
        conversation.notes.append(_FROM_THE_MODEL)
    return conversation


def _wraps(root: Span, answer: str, reply: str) -> bool:
    """Tell whether the root's JSON only carries the model's reply, in quotes or under an unknown name."""
    if not reply or answer == reply:
        return False
    output = decoded(root.output)
    return decoded(answer) == reply or (is_dumped(answer, output) and reply in as_dict(output).values())


def _up_to_the_answer(calls: list[ModelCall], question: str, answer: str) -> list[ModelCall]:
    """Drop the calls that came after the one that answered, such as a guardrail's or a critic's."""
    tests: list[Callable[[ModelCall], object]] = [
        lambda call: answer and reply_in(call.reply).strip() == answer.strip(),
        lambda call: answer and answer.strip() in reply_in(call.reply) and call.prompt_with(question),
        lambda call: question and call.prompt_with(question) == question,
        lambda call: (not answer or call.span.output is None) and call.prompt_with(question),
        lambda call: not (question and answer),
    ]
    for fits in tests:
        for at in reversed(range(len(calls))):
            if fits(calls[at]):
                return calls[: at + 1]
    return []


def _around_question(
    told: list[Turn], seen: list[Turn], question: str, calls: list[ModelCall]
) -> tuple[list[Turn], list[Turn]]:
    """Cut the model's turns after the question, which is put in the user's own words.

    A template around those words joins the system prompt.
    """
    at = last_user_turn(seen)
    if not question:
        return seen[: at + 1], seen[at + 1 :]
    users = {turn.text: at for at, turn in enumerate(seen) if turn.role == "user"}
    prompts = (call.prompt_with(question) for call in calls)
    prompt = next((text for text in prompts if text and text in users), "")
    at = users.get(prompt, at)
    is_templated = prompt.strip() != question.strip()
    system = [turn for turn in (*seen, *told) if turn.role == "system"]
    if is_templated and not chat_of(told).tools:
        system.append(Turn("system", prompt))
    *history, asked = _spoken(told[: last_user_turn(told) + 1])
    asked = asked._replace(attachments=asked.attachments or seen[at].attachments)
    later = [_with_true_role(turn, is_templated) for turn in _spoken(seen[at + 1 :])]
    return [*dict.fromkeys(system), *(history or _spoken(seen[:at])), asked], later


def _with_true_role(turn: Turn, is_templated: bool) -> Turn:
    """A program may write in the user's role, as when it fills in a template or reports what a tool said."""
    if turn.role == "user" and (is_templated or _OBSERVATION.match(turn.text)):
        return turn._replace(role="tool_result")
    return turn


def _spoken(turns: list[Turn]) -> list[Turn]:
    return [turn for turn in turns if turn.role != "system"]


def _without_reply(steps: list[Turn]) -> list[Turn]:
    """Take off the model's reply, where the product changed it before the user saw it."""
    steps = [turn for turn in steps if turn != CUT]
    if steps and steps[-1].role == "assistant":
        return steps[:-1]
    return steps
