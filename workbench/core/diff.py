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
    for tag, i, j, k, m in SequenceMatcher(str.isspace, before, after).get_opcodes():
        if i < j:
            yield Change.KEPT if tag == "equal" else Change.REMOVED, "".join(before[i:j])
        if k < m and tag != "equal":
            yield Change.ADDED, "".join(after[k:m])


def marked_diff(old: str, new: str) -> str:
    """As plain text, with [-removed-] and {+added+} words."""
    marks = {Change.KEPT: "%s", Change.REMOVED: "[-%s-]", Change.ADDED: "{+%s+}"}
    return "".join(marks[change] % words for change, words in word_diff(old, new))
