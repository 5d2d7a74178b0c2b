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


@dataclass(frozen=True, slots=True)
class Meter:
    label: str
    done: int
    total: int | None = None  # with one, a bar is drawn


@dataclass(frozen=True, slots=True)
class Instructions:
    """All that is on the screen besides the item."""

    title: str
    guide_html: str  # safe HTML, from app.widgets.chat
    options: Sequence[Option]
    meters: Sequence[Meter] = ()
    when_empty: str = "There is nothing left to label here."
    version: int = 1  # of the guide; each answer carries the one that was on screen
    meaning: int = 1  # when this changes, the buffered items are fetched afresh


@dataclass(frozen=True, slots=True)
class Item:
    id: str
    html: str  # safe HTML, from app.widgets.chat
    raw_html: str
    facts: Sequence[str] = ()  # come back with the answer; the browser can read them but not change them
    passages_html: str = ""  # beside the item, with a scroll of its own
    footer_html: str = ""  # above the buttons, always in view


@dataclass(frozen=True, slots=True)
class Answer:
    """A choice on an item that was served to this user. The same answer may come twice: keep one per uid."""

    uid: str
    id: str
    facts: Sequence[str]
    choice: str  # an option's value, "skip" or "undo", if the browser is honest
    reason: str
    version: int


class Entry(BaseModel):
    """An answer as it waits in the browser's outbox."""

    uid: str = Field(pattern=r"^[0-9a-f]{32}$")
    token: str = Field(alias="ticket")  # the key under which browsers store it
    choice: str
    reason: str
    version: int


class Request(BaseModel):
    number: str
    selection: str
    holder: str
    want: int = Field(ge=0, le=20)
    held: list[str] = Field(max_length=2000)
    seen: list[str] = Field(max_length=2000)
    outbox: list[dict[str, object]]  # checked one by one, so that a bad entry holds up no other
