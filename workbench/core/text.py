"""Text as every database can hold it: without NUL, or half of a surrogate pair."""

import re

from workbench.core.errors import WorkbenchError

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    if text.isascii() and "\0" not in text:  # many times faster than the search
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def checked_text(text: str, what: str, most: int) -> str:
    """What a user typed. `what` names it, as in "A reason"."""
    if len(text) > most:
        raise WorkbenchError(f"{what} takes at most {most:,} characters. Shorten it.")
    if _UNSTORABLE.search(text):
        raise WorkbenchError(f"{what} holds bytes that are not text. Give it as UTF-8.")
    return text.strip()
