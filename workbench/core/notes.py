"""What readers write about traces in their own words, before a failure mode exists."""

from dataclasses import dataclass, field
from enum import StrEnum
from uuid import uuid4


class FoundBy(StrEnum):
    """How a trace came before its reader. Only traces read at random say how common a problem is."""

    RANDOM = "random"
    SEARCH = "search"
    FLAGGED = "flagged"
    IMPORT = "import"
    NAMED = "named"  # by its id


class Remark(StrEnum):
    """What a reader did with a trace."""

    NOTE = "note"
    FINE = "fine"
    SKIP = "skip"
    OFFER = "offer"  # it was handed to a script; like a skip, until they say more
    UNDO = "undo"  # says nothing itself, and only takes back the reading that it replaces


@dataclass(frozen=True, slots=True)
class Reading:
    """One remark on one trace. `text` and `step` belong to a note."""

    trace_id: str
    remark: Remark
    found_by: FoundBy
    text: str = ""
    step: int | None = None
    uid: str = field(default_factory=lambda: uuid4().hex)  # an entry sent twice is written once
    replaces: str | None = None  # the uid of the reading that this one changes or undoes


@dataclass(frozen=True, slots=True)
class NoteRow:
    """A reading with its reader and its note's group, as in a spreadsheet."""

    reading: Reading
    author: str
    group: str | None = None


@dataclass(frozen=True, slots=True)
class Note:
    id: int
    trace_id: str
    text: str
    step: int | None  # the number of the step that it is about
    author: str
    found_by: FoundBy
    time: str
    group: str | None


@dataclass(frozen=True, slots=True)
class NoteGroup:
    id: int
    name: str
    notes: int
    mode: str | None  # the failure mode that it was promoted to
