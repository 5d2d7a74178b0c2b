"""Compares a file's row with a stored trace, allowing for what spreadsheets do to text."""

import unicodedata

from workbench.core.traces import Trace

CUT = " […cut to fit the cell]"
_SPACES_AND_QUOTES = b'" \t\n\v\f\r\x1c\x1d\x1e\x1f'
_OTHERS = ("system", "history", "tools", "closing", "attachments", "references", "context")


def loose(text: str | None) -> str:
    """Drop the quote marks and spacing that saving a table can change."""
    return " ".join(unicodedata.normalize("NFC", text or "").replace('"', "").split())


def content_key(question: str, answer: str | None) -> int:
    """Hash a question and its answer, so that texts which are loosely the same get one key."""
    text = f"{question}\0{answer or ''}"
    if not text.isascii():
        text = loose(text)
    return hash(text.encode().translate(None, _SPACES_AND_QUOTES))


def describes(row: Trace, stored: Trace) -> bool:
    """Tell whether the row is about this trace. It may leave parts out, but must contradict none."""
    pairs = ((row.question, stored.question), (row.answer or "", stored.answer or ""))
    if not all(_same_text(given, kept) for given, kept in pairs if given):
        return False
    return all(
        getattr(row, name) == getattr(stored, name)
        for name in _OTHERS
        if getattr(row, name) and getattr(stored, name)
    )


def is_the_same_exchange(row: Trace, stored: Trace) -> bool:
    """As `describes`, for a file that holds answers: a row that shows a crash has not left its answer out."""
    is_crash = bool(row.question) and row.answer is None and stored.answer is not None
    return describes(row, stored) and not is_crash


def differences(row: Trace, stored: Trace) -> list[str]:
    return [name for name in ("question", "answer", *_OTHERS) if getattr(row, name) != getattr(stored, name)]


def left_out(row: Trace, stored: Trace) -> list[str]:
    """List the parts that only the row has."""
    return [name for name in _OTHERS if getattr(row, name) and not getattr(stored, name)]


def _same_text(given: str, kept: str) -> bool:
    if given.endswith(CUT):
        return loose(kept).startswith(loose(given.removesuffix(CUT))[:-1])
    return loose(given) == loose(kept)
