"""A trace: one final answer of the product, with the conversation that led to it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from workbench.core.hashing import digest


class Message(NamedTuple):
    role: Literal["user", "assistant", "tool_call", "tool_result"]
    text: str


class Trace(NamedTuple):
    """Named tuples are frozen, and several times cheaper to build than frozen dataclasses."""

    id: str
    question: str  # the last user turn
    answer: str | None  # the final output; None where the conversation ends without one
    references: tuple[str, ...] = ()
    system: str = ""
    history: tuple[Message, ...] = ()  # before the question
    tools: tuple[Message, ...] = ()  # between the question and the answer
    context: tuple[str, ...] = ()  # retrieved passages
    group: str = ""  # traces that share one stay in one part of a split
    model: str = ""  # the system that wrote the answer
    time: str = ""  # ISO 8601, UTC
    metadata: Mapping[str, Any] = MappingProxyType({})

    @property
    def reference(self) -> str:
        return "\n".join(self.references)

    @property
    def content_hash(self) -> str:
        """Covers what was said, and none of the bookkeeping around it."""
        turns = [*map(list, self.history), ["user", self.question], *map(list, self.tools)]
        return digest([self.system, turns, self.answer, self.references, self.context], size=10)
