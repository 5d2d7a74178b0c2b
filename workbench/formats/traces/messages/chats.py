"""A list of turns, split around its last answer."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from workbench.core.closing_turns import awaits_reply
from workbench.core.traces import Attachment, Message

RESULTS = ("tool_result", "tool_error")
_LATER_SYSTEM = "later_system"  # a system message that is a step, and no part of the system prompt
_MESSAGE_ROLES = {_LATER_SYSTEM: "system"}


class Turn(NamedTuple):
    role: str  # a Message's role, _LATER_SYSTEM, or "cut" for the mark of a reply that hit its token limit
    text: str
    call_id: str = ""  # shared by a tool call and its result
    attachments: tuple[Attachment, ...] = ()  # `chat_of` fills in their `message`
    unread: str = ""  # why the text is not what was said, and so is refused unless a column is named for it


class Chat(NamedTuple):
    """The parts of a `Trace` that come from its conversation."""

    question: str
    answer: str | None
    system: str = ""
    history: tuple[Message, ...] = ()
    tools: tuple[Message, ...] = ()
    closing: tuple[Message, ...] = ()
    attachments: tuple[Attachment, ...] = ()
    cut_short: bool = False


def chat_of(turns: Sequence[Turn]) -> Chat:
    """Split turns into a chat. The answer is the assistant's last text, unless a call or request follows."""
    said = _in_order_of_calls(_spoken(turns))
    answer_at = _answer_position(said)
    while said and not said[-1].text and said[-1].role not in RESULTS:
        said.pop()
    messages = tuple(Message._make((_MESSAGE_ROLES.get(turn.role, turn.role), turn.text)) for turn in said)
    before, answer, closing = messages, None, messages[:0]
    if answer_at is not None:
        before, answer, closing = messages[:answer_at], said[answer_at].text, messages[answer_at + 1 :]
    history, question, tools = _around_question(before)
    attachments = tuple(
        attached._replace(message=at) for at, turn in enumerate(said) for attached in turn.attachments
    )
    cut_short = _is_cut_short(turns, has_closing=bool(closing))
    return Chat(question, answer, _system_prompt(turns), history, tools, closing, attachments, cut_short)


def final_reply(turns: Sequence[Turn]) -> str | None:
    """Return the assistant's text that ends the turns. A request for a further answer has none."""
    spoken = [turn for turn in turns if turn.role not in ("system", _LATER_SYSTEM, "cut")]
    if spoken and spoken[-1].role == "assistant":
        return spoken[-1].text or None
    return None


def kept_in_place(turns: list[Turn]) -> list[Turn]:
    """Make steps of these turns' system messages, which the assistant's earlier steps could not follow."""
    return [turn._replace(role=_LATER_SYSTEM) if turn.role == "system" else turn for turn in turns]


def with_later_instructions(turns: list[Turn]) -> list[Turn]:
    """Keep in place a conversation's system messages that came after the assistant had spoken."""
    for at, turn in enumerate(turns):
        if turn.role in ("assistant", "tool_call"):
            return turns[:at] + kept_in_place(turns[at:])
    return turns


def _system_prompt(turns: Sequence[Turn]) -> str:
    system = ""
    for turn in turns:
        if turn.role == "system" and turn.text not in ("", system):
            system = "\n\n".join(filter(None, (system, turn.text)))
    return system


def _spoken(turns: Sequence[Turn]) -> list[Turn]:
    """List the turns that are steps. An empty one counts, so that steps keep the numbers of their file."""
    said: list[Turn] = []
    of_system: tuple[Attachment, ...] = ()
    for turn in turns:
        if turn.role in ("system", "cut"):
            of_system += turn.attachments
            continue
        if said and said[-1] == Turn("assistant", "") and turn.role in ("assistant", "tool_call"):
            said.pop()
        if said or turn.text or turn.role in RESULTS:
            said.append(turn)
    if said and of_system:  # a system prompt is no message, so the first message holds them
        said[0] = said[0]._replace(attachments=of_system + said[0].attachments)
    return said


def _in_order_of_calls(said: list[Turn]) -> list[Turn]:
    """Put the results of parallel calls in the calls' order, which is all that pairs them in a trace."""
    if not any(turn.role in RESULTS for turn in said):
        return said
    runs = [
        list(run) for _, run in groupby(said, lambda turn: (turn.role == "tool_call", turn.role in RESULTS))
    ]
    calls: list[Turn] = []
    for run in runs:
        if run[0].role == "tool_call":
            calls = run
        elif run[0].role in RESULTS:
            _align(calls, run)
            calls = []
    return [turn for run in runs for turn in run]


def _align(calls: list[Turn], results: list[Turn]) -> None:
    """Sort both by their ids. A call with no result goes last, so that it takes no other call's."""
    position = {call.call_id: at for at, call in enumerate(calls) if call.call_id}
    answered = {result.call_id for result in results}
    if len(position) == len(calls) and answered <= position.keys():
        results.sort(key=lambda result: position[result.call_id])
        calls.sort(key=lambda call: call.call_id not in answered)


def _answer_position(said: list[Turn]) -> int | None:
    at = len(said) - 1
    while at >= 0 and said[at].role in ("user", _LATER_SYSTEM):
        at -= 1
    if at < 0 or said[at].role != "assistant" or not said[at].text:
        return None
    last_words = [turn.text for turn in said[at:] if turn.role == "user"]
    if not last_words:
        return at
    if awaits_reply(last_words[-1]) or not any(map(_asks, said[:at])):  # a greeting answers nothing
        return None
    return at


def _asks(turn: Turn | Message) -> bool:
    return turn.role == "user" and bool(turn.text.strip())


def _around_question(messages: tuple[Message, ...]) -> tuple[tuple[Message, ...], str, tuple[Message, ...]]:
    for at in reversed(range(len(messages))):
        if _asks(messages[at]):
            return messages[:at], messages[at].text, messages[at + 1 :]
    return (), "", messages


def _is_cut_short(turns: Sequence[Turn], has_closing: bool) -> bool:
    for turn in reversed(turns):
        if not (has_closing and turn.role in ("user", _LATER_SYSTEM)):
            return turn.role == "cut"
    return False
