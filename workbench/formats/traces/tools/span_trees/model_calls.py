"""The turns in a span, and in the model calls inside a run."""

from functools import cached_property

from workbench.formats.tables.sources import BadRowError
from workbench.formats.traces.messages import Turn, chat_of, decoded, exchange, final_reply, turns_of
from workbench.formats.traces.tools.span_trees.tree import Span

CUT = Turn("cut", "")


class ModelCall:
    """What can be read of a model call. The run may be whole without it, so nothing in it is refused."""

    def __init__(self, span: Span) -> None:
        self.span = span
        self.reply = _readable(Span(output=span.output))

    @cached_property
    def turns(self) -> list[Turn]:
        """The prompt and the reply. Each prompt repeats the last one, so few of them are ever read."""
        return _readable(self.span)

    def prompt_with(self, question: str) -> str:
        """Return the last user turn that holds the question, as it is or in a template, or else ""."""
        asked = (turn.text for turn in reversed(self.turns) if turn.role == "user")
        holding = [text for text in asked if question.strip() in text]
        if question in holding:
            return question
        return next(iter(holding), "")


def turns_in(span: Span, paths: tuple[str, str] = ("input", "output")) -> list[Turn]:
    turns = turns_of(decoded(span.system), "system") + exchange(span.input, span.output, paths)
    if span.cut_short and turns[-1] != CUT:
        turns.append(CUT)
    return turns


def _readable(span: Span) -> list[Turn]:
    try:
        return [turn for turn in turns_in(span) if not turn.unread]
    except BadRowError:
        return []


def answer_of(span: Span) -> str | None:
    if span.output is None:
        return None
    return chat_of(ModelCall(span).reply).answer


def thread(calls: list[ModelCall]) -> list[Turn]:
    """Read the last call. Where the provider keeps the conversation, the calls before it hold the start."""
    for at in reversed(range(len(calls))):
        if last_user_turn(calls[at].turns) >= 0:
            return [turn for call in calls[at:] for turn in call.turns]
    return []


def reply_in(turns: list[Turn]) -> str:
    return final_reply(turns) or ""


def last_user_turn(turns: list[Turn]) -> int:
    return max((at for at, turn in enumerate(turns) if turn.role == "user" and turn.text.strip()), default=-1)
