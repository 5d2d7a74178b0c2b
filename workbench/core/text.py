"""Text as words, and as every database can hold it: without NUL, or half of a surrogate pair."""

import re

from workbench.core.errors import WorkbenchError

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han: each character is a word
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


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
