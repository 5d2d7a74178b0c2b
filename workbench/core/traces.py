"""A trace: one conversation with the product, split around its last answer."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from workbench.core.hashing import digest

CONTENT_HASH_BYTES = 10


class Message(NamedTuple):
    """A call's text is `name(arguments)`. A `tool_error` is a result that its tool marked as an error.

    A `system` message is one that came after the assistant had spoken.
    """

    role: Literal["system", "user", "assistant", "tool_call", "tool_result", "tool_error"]
    text: str


class Attachment(NamedTuple):
    """An image, sound or file that came with a message."""

    message: int  # the message's index in `Trace.messages`
    media_type: str  # such as "image/png", or only "image" where the file says no more
    source: str  # a data: URL, or else an address or file id, which is never fetched
    name: str = ""


class Trace(NamedTuple):
    """Named tuples are frozen, and several times cheaper to build than frozen dataclasses."""

    id: str
    question: str  # the user turn that the answer replies to, or else the last one
    answer: str | None  # the last answer; None where the question got none
    references: tuple[str, ...] = ()
    system: str = ""
    history: tuple[Message, ...] = ()  # before the question
    tools: tuple[Message, ...] = ()  # between the question and the answer
    context: tuple[str, ...] = ()  # retrieved passages
    group: str = ""  # traces that share one stay in one part of a split
    model: str = ""  # the system that wrote the answer
    time: str = ""  # ISO 8601, UTC
    metadata: Mapping[str, Any] = MappingProxyType({})
    closing: tuple[Message, ...] = ()  # what the user said after the answer, such as "thanks"
    attachments: tuple[Attachment, ...] = ()

    @property
    def reference(self) -> str:
        return "\n".join(self.references)

    @property
    def messages(self) -> tuple[Message, ...]:
        """The whole conversation in order, without the system prompt."""
        question = (Message("user", self.question),) if self.question else ()
        answer = () if self.answer is None else (Message("assistant", self.answer),)
        return (*self.history, *question, *self.tools, *answer, *self.closing)

    @property
    def content_hash(self) -> str:
        """Covers what was said, and none of the bookkeeping around it. Stored ids depend on it."""
        turns = [["user", self.question]]
        if self.history or self.tools:
            turns = [*_hashed(self.history), *turns, *_hashed(self.tools)]
        answer = self.answer
        if self.closing:
            turns += [["assistant", answer or ""], *_hashed(self.closing)]
            answer = None
        content: list[object] = [self.system, turns, answer, self.references, self.context]
        if self.attachments:
            content.append([[attached.message, attached.source] for attached in self.attachments])
        return digest(content, size=CONTENT_HASH_BYTES)


def _hashed(messages: tuple[Message, ...]) -> list[list[str]]:
    """An empty result and the mark of an error add no words, so they do not make another trace."""
    return [["tool_result" if role == "tool_error" else role, text] for role, text in messages if text]
