"""What passes between a page, the screen and the browser."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field


@dataclass(frozen=True, slots=True)
class Option:
    """One of the choices. Skip and undo are always there."""

    value: str
    label: str
    keys: Sequence[str]  # in lower case; the first is shown on the button
    tone: Literal["good", "bad", "plain"] = "plain"
    needs_reason: bool = False
    prompt: str | None = None  # in the reason box, while it waits for this option's reason
    step_mark: str = ""  # if this option can point at a step, what is shown there
    takes_typing: bool = False  # text is this option's reason, wherever it is typed


@dataclass(frozen=True, slots=True)
class Question:
    """What the labeller decides about an item."""

    title: str
    guide_html: str  # safe HTML, from app.widgets
    options: Sequence[Option]
    version: int = 1  # of the guide; each answer carries the one that was on screen
    meaning: int = 1  # when this changes, the buffered items are fetched afresh
    is_about_whole: bool = False  # so the conversation opens at its start, and not at its answer


@dataclass(frozen=True, slots=True)
class Meter:
    label: str
    done: int
    total: int | None = None  # with one, a bar is drawn


@dataclass(frozen=True, slots=True)
class Instructions:
    """All that is on the screen besides the item."""

    questions: Sequence[Question]  # the same ones for as long as the selection is
    meters: Sequence[Meter] = ()
    when_empty: str = "There is nothing left to label here."
    noun: str = "label"  # what an answer is called


@dataclass(frozen=True, slots=True)
class Prefill:
    """A reason and a step that stand ready for one option, and are dropped if another is chosen."""

    choice: str
    reason: str
    step: int | None


@dataclass(frozen=True, slots=True)
class Task:
    """One question on one item."""

    question: int = 0  # its place in `Instructions.questions`
    facts: Sequence[str] = ()  # come back with the answer; the browser can read them but not change them
    footer_html: str = ""  # above the buttons, always in view
    prefill: Prefill | None = None


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    html: str  # safe HTML, from app.widgets
    raw_html: str
    tasks: Sequence[Task]
    passages_html: str = ""  # beside the item, with a scroll of its own


@dataclass(frozen=True, slots=True)
class Answer:
    """A choice on an item that was served to this user. The same answer may come twice: keep one per uid."""

    uid: str
    id: str
    facts: Sequence[str]
    choice: str  # an option's value, "skip" or "undo", if the browser is honest
    reason: str
    version: int
    step: int | None
    replaces: str | None  # the uid of the answer that this one changes or undoes


class Entry(BaseModel):
    """An answer as it waits in the browser's outbox."""

    uid: str = Field(pattern=r"^[0-9a-f]{32}$")
    token: str = Field(alias="ticket")  # the key under which browsers store it
    choice: str
    reason: str
    version: int
    step: int | None = None
    replaces: str | None = None


class Request(BaseModel):
    number: str
    selection: str
    holder: str
    want: int = Field(ge=0, le=20)
    held: list[str] = Field(max_length=2000)
    seen: list[str] = Field(max_length=2000)
    outbox: list[dict[str, object]]  # checked one by one, so that a bad entry holds up no other
