"""What changed between two texts, word by word."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from enum import Enum, auto

_WORD = re.compile(r"\w+|\s+|.")


class Change(Enum):
    KEPT = auto()
    REMOVED = auto()
    ADDED = auto()


def word_diff(old: str, new: str) -> Iterator[tuple[Change, str]]:
    """Pieces in reading order: the kept and removed ones spell `old`, the kept and added ones `new`."""
    before, after = _WORD.findall(old), _WORD.findall(new)
    # Matching on spaces alone would chop a rewritten sentence into alternating words.
    edits = SequenceMatcher(str.isspace, before, after).get_opcodes()
    for tag, old_start, old_end, new_start, new_end in edits:
        if tag == "equal":
            yield Change.KEPT, "".join(before[old_start:old_end])
        if tag in ("delete", "replace"):
            yield Change.REMOVED, "".join(before[old_start:old_end])
        if tag in ("insert", "replace"):
            yield Change.ADDED, "".join(after[new_start:new_end])


def marked_diff(old: str, new: str) -> str:
    """As plain text, with [-removed-] and {+added+} words."""
    marks = {Change.KEPT: "%s", Change.REMOVED: "[-%s-]", Change.ADDED: "{+%s+}"}
    return "".join(marks[change] % words for change, words in word_diff(old, new))
