"""A run's turns. The root span says what was asked and answered, and the model's prompt what lay between."""

from dataclasses import dataclass, field

from workbench.formats.tables.json_values import as_dict
from workbench.formats.traces.messages import Turn, chat_of, decoded, exchange, final_reply, turns_of
from workbench.formats.traces.tools.span_trees.tool_steps import tool_name, with_tools
from workbench.formats.traces.tools.span_trees.tree import Kind, Span, Tree
from workbench.formats.traces.unknown_shapes import is_dumped

_NO_REPLY = Turn("assistant", "")
_CUT = Turn("cut", "")
_FAILED = "The run ended in an error, so it has no answer"
_FROM_THE_MODEL = "No {} was recognised in the root span, so it was read from the model call"
_OTHER_CALLS = "Model calls beside the conversation, such as a router's or a draft, were left out"


@dataclass
class Conversation:
    turns: list[Turn] = field(default_factory=list)
    call: Span | None = None  # the model call that answered
    notes: list[str] = field(default_factory=list)


def conversation_of(tree: Tree) -> Conversation:
    root = tree.root
    replies = {call: exchange(None, call.output) for call in tree.calls}
    if root and root.kind is not Kind.MODEL:
        conversation = _from_root(root, replies)
    else:
        calls = [call for call in tree.calls if call.input is not None or replies[call]]
        conversation = Conversation(_thread(calls), next(reversed(calls), None))
    conversation.turns = with_tools(conversation.turns, tree.tools)
    if root and root.error and not chat_of(conversation.turns).answer:
        conversation.notes.append(_FAILED)
    shown = set(map(_gist, conversation.turns))
    if any(turn.text and _gist(turn) not in shown for reply in replies.values() for turn in reply):
        conversation.notes.append(_OTHER_CALLS)
    return conversation


def _gist(turn: Turn) -> str:
    """Two spans of one model call may write its arguments differently."""
    if turn.role == "tool_call":
        return tool_name(turn)
    return turn.text.strip()


def _turns(span: Span) -> list[Turn]:
    turns = turns_of(decoded(span.system), "system") + exchange(span.input, span.output)
    if span.cut_short and turns[-1] != _CUT:
        turns.append(_CUT)
    return turns


def _thread(calls: list[Span]) -> list[Turn]:
    """Read the last call. Where the provider keeps the conversation, the calls before it hold the start."""
    parts = []
    for call in reversed(calls):
        turns = _turns(call)
        parts.append(turns)
        if _last_user_turn(turns) >= 0:
            return [turn for part in reversed(parts) for turn in part]
    return next(iter(parts), [])


def _from_root(root: Span, replies: dict[Span, list[Turn]]) -> Conversation:
    told = _turns(root)
    chat = chat_of(told)
    question, answer = chat.question, chat.answer or ""
    unread = ["question" if turn.role == "user" else "answer" for turn in told if turn.unread]
    if _wraps_a_reply(answer, root, replies):
        unread.append("answer")
    if "question" in unread:
        question = ""
    if "answer" in unread:
        answer = ""
    calls = _calls_to_the_answer(replies, question, answer)
    seen = _thread(calls)
    if _last_user_turn(seen) < 0:
        return Conversation(told)
    if chat.closing or (chat.tools and not unread):  # the root holds the whole conversation
        return Conversation(_system(told, seen) + _spoken(told), calls[-1])
    turns = _around_question(told, seen, question)
    if answer and answer != _reply(seen):
        turns = _without_reply(turns) + _spoken(told[_last_user_turn(told) + 1 :])
    elif root.error and not answer:
        turns.append(_NO_REPLY)
    return Conversation(turns, calls[-1], [_FROM_THE_MODEL.format(part) for part in unread])


def _wraps_a_reply(answer: str, root: Span, replies: dict[Span, list[Turn]]) -> bool:
    """Tell whether the root's JSON only carries the model's last reply, under a name that we do not know."""
    output = decoded(root.output)
    last_reply = _reply(next(reversed(replies.values()), []))
    return bool(last_reply) and is_dumped(answer, output) and last_reply in as_dict(output).values()


def _calls_to_the_answer(replies: dict[Span, list[Turn]], question: str, answer: str) -> list[Span]:
    """List the calls up to the one that gave the answer, or else the last one that was asked the question."""
    calls = [call for call, reply in replies.items() if call.input is not None or reply]
    for at in reversed(range(len(calls))):
        if answer and _reply(replies[calls[at]]).strip() == answer.strip():
            return calls[: at + 1]
    for at in reversed(range(len(calls))):
        if question and any(turn.role == "user" and turn.text == question for turn in _turns(calls[at])):
            return calls[: at + 1]
    if question and answer:
        return []
    return calls


def _around_question(told: list[Turn], seen: list[Turn], question: str) -> list[Turn]:
    """Put the user's own words in the model's prompt. A template around them joins the system prompt."""
    if not question:
        return seen
    users = [at for at, turn in enumerate(seen) if turn.role == "user"]
    at = max(users, key=lambda at: (seen[at].text == question, question in seen[at].text, at))
    system = _system(told, seen)
    *history, asked = _spoken(told[: _last_user_turn(told) + 1])
    if seen[at].text != question:
        system.append(Turn("system", seen[at].text))
    asked = asked._replace(attachments=asked.attachments or seen[at].attachments)
    # The user had spoken, so a later turn in the user's role is the program's, such as "Observation: …".
    later = [turn._replace(role="tool_result") if turn.role == "user" else turn for turn in seen[at + 1 :]]
    return [*system, *(history or _spoken(seen[:at])), asked, *_spoken(later)]


def _system(told: list[Turn], seen: list[Turn]) -> list[Turn]:
    """Return the system prompt that the model saw, or else the root's."""
    return [turn for turn in seen if turn.role == "system"] or [
        turn for turn in told if turn.role == "system"
    ]


def _spoken(turns: list[Turn]) -> list[Turn]:
    return [turn for turn in turns if turn.role != "system"]


def _reply(turns: list[Turn]) -> str:
    return final_reply(turns) or ""


def _without_reply(turns: list[Turn]) -> list[Turn]:
    """Take off the model's reply, where the product changed it before the user saw it."""
    turns = [turn for turn in turns if turn != _CUT]
    if turns[-1].role == "assistant":
        return turns[:-1]
    return turns


def _last_user_turn(turns: list[Turn]) -> int:
    return max((at for at, turn in enumerate(turns) if turn.role == "user" and turn.text.strip()), default=-1)
