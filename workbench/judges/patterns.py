"""The keywords, patterns and tool names of rules, as regular expressions that cannot run for long."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import regex

from workbench.core.errors import WorkbenchError

MAX_REPEATS = 100_000  # `regex` unrolls counted repeats as it compiles, where no time-out applies
TIMEOUT = 1.0  # seconds, for one pattern on one text
_LONGEST_QUOTE = 200
# Scripts that put no spaces between words have no word boundaries to respect.
_WORD_CHARACTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"


class Rule(NamedTuple):
    name: str  # as a critique names it
    pattern: Any


def first_match(rules: Sequence[Rule], text: str) -> str | None:
    """Say what the first rule that matches has found."""
    for rule in rules:
        try:
            match = rule.pattern.search(text, timeout=TIMEOUT)
        except (TimeoutError, MemoryError):
            raise TimeoutError(f"Matching {rule.name} took over {TIMEOUT:g} s. Simplify it.") from None
        if match:
            return f"“{match[0][:_LONGEST_QUOTE]}” matches {rule.name}"
    return None


def whole_words(keyword: str) -> Any:
    words = r"\s+".join(regex.sub("['’]", "['’]", regex.escape(word)) for word in keyword.split())
    is_word = regex.compile(_WORD_CHARACTER, regex.V1).match
    before = f"(?<!{_WORD_CHARACTER})" if is_word(keyword[0]) else ""
    after = f"(?!{_WORD_CHARACTER})" if is_word(keyword[-1]) else ""
    return regex.compile(before + words + after, regex.IGNORECASE | regex.V1)


def compiled(pattern: str) -> Any:
    counts = regex.findall(r"\{(\d+)", regex.sub(r"\s", "", pattern))
    if math.prod(max(int(count), 1) for count in counts) > MAX_REPEATS:
        raise WorkbenchError(f"The pattern {pattern} repeats too much. Use + or * in place of large counts.")
    try:
        return regex.compile(pattern, regex.IGNORECASE)
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise WorkbenchError(
            f"The pattern {pattern} is not a regular expression: {error}. Put \\ before a special character."
        ) from None


def tool_name(name: str) -> Any:
    """Match a whole name, in which * stands for any characters."""
    pieces = map(regex.escape, name.split("*"))
    return regex.compile(rf"\A{'.*'.join(pieces)}\Z", regex.IGNORECASE | regex.DOTALL)
