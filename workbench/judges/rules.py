"""Rule judges: an answer fails when it holds a keyword or matches a pattern, unless an exception matches."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import regex

from workbench.core.errors import WorkbenchError
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Verdict

MAX_RULES = 1000
MAX_RULE_LENGTH = 1000
MAX_REPEATS = 100_000  # `regex` unrolls counted repeats as it compiles, where no time-out applies
TIMEOUT = 1.0  # seconds, for one pattern on one answer
_LONGEST_QUOTE = 200
# Scripts that put no spaces between words have no word boundaries to respect.
_WORD_CHARACTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"


def rule_judge(
    keywords: Sequence[str], patterns: Sequence[str], exceptions: Sequence[str]
) -> Callable[[str], Outcome]:
    """A function of the answer. Case is ignored, and a keyword matches whole words only."""
    written = [*keywords, *patterns, *exceptions]
    if not (keywords or patterns):
        raise WorkbenchError("Give the rule judge a keyword or a pattern that marks a failing answer.")
    if len(written) > MAX_RULES or max(map(len, written)) > MAX_RULE_LENGTH:
        raise WorkbenchError(f"A judge takes at most {MAX_RULES:,} rules of {MAX_RULE_LENGTH:,} characters.")
    triggers = [(f"the keyword “{keyword}”", _keyword(keyword)) for keyword in keywords]
    triggers += [(f"the pattern {pattern}", _pattern(pattern)) for pattern in patterns]
    excuses = [(f"the exception {pattern}", _pattern(pattern)) for pattern in exceptions]

    def judge(answer: str) -> Outcome:
        try:
            if not (trigger := _first_match(triggers, answer)):
                return Outcome(Verdict.PASS, "No keyword or pattern matches the answer.")
            if excuse := _first_match(excuses, answer):
                return Outcome(Verdict.PASS, f"{trigger}, but {excuse}.")
        except TimeoutError as error:
            return Outcome(NoVerdict(Cause.ERROR, str(error)))
        return Outcome(Verdict.FAIL, f"{trigger}.")

    return judge


def _first_match(rules: Sequence[tuple[str, Any]], answer: str) -> str | None:
    for name, compiled in rules:
        try:
            found = compiled.search(answer, timeout=TIMEOUT)
        except (TimeoutError, MemoryError):
            raise TimeoutError(f"Matching {name} took over {TIMEOUT:g} s. Simplify it.") from None
        if found:
            return f"“{found[0][:_LONGEST_QUOTE]}” matches {name}"
    return None


def _keyword(keyword: str) -> Any:
    words = r"\s+".join(regex.sub("['’]", "['’]", regex.escape(word)) for word in keyword.split())
    is_word = regex.compile(_WORD_CHARACTER, regex.V1).match
    before = f"(?<!{_WORD_CHARACTER})" if is_word(keyword[0]) else ""
    after = f"(?!{_WORD_CHARACTER})" if is_word(keyword[-1]) else ""
    return regex.compile(before + words + after, regex.IGNORECASE | regex.V1)


def _pattern(pattern: str) -> Any:
    counts = regex.findall(r"\{(\d+)", regex.sub(r"\s", "", pattern))
    if math.prod(max(int(count), 1) for count in counts) > MAX_REPEATS:
        raise WorkbenchError(f"The pattern {pattern} repeats too much. Use + or * in place of large counts.")
    try:
        return regex.compile(pattern, regex.IGNORECASE)
    except (regex.error, RecursionError, ValueError, KeyError) as error:
        raise WorkbenchError(
            f"The pattern {pattern} is not a regular expression: {error}. Put \\ before a special character."
        ) from None
