"""Rule judges: an answer fails when it holds a keyword or matches a pattern, unless an exception matches."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import regex

from workbench.core.errors import WorkbenchError
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Verdict
from workbench.judges.protocol import NO_ANSWER, PassFailJudge
from workbench.models.calls import Reply

MAX_RULES = 1000
MAX_RULE_LENGTH = 1000
MAX_REPEATS = 100_000  # `regex` unrolls counted repeats as it compiles, where no time-out applies
TIMEOUT = 1.0  # seconds, for one pattern on one answer
_LONGEST_QUOTE = 200
# Scripts that put no spaces between words have no word boundaries to respect.
_WORD_CHARACTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"


class Rule(NamedTuple):
    name: str  # as a critique names it
    pattern: Any


class RuleJudge(PassFailJudge):
    kind = "rule"
    settings = frozenset({"keywords", "patterns", "exceptions", "rubric", "pass_from"})
    is_instant = True

    @property
    def summary(self) -> str:
        return (
            "Fails an answer that holds one of its keywords or patterns. It needs no key and costs nothing."
        )

    def read(self, item: Trace, replies: Sequence[Reply]) -> Outcome:
        if item.answer is None:
            return Outcome(NO_ANSWER)
        triggers, excuses = self._rules
        try:
            trigger = _first_match(triggers, item.answer)
            excuse = trigger and _first_match(excuses, item.answer)
        except TimeoutError as error:
            return Outcome(NoVerdict(Cause.ERROR, str(error)))
        if not trigger:
            return Outcome(Verdict.PASS, "No keyword or pattern matches the answer.")
        if excuse:
            return Outcome(Verdict.PASS, f"{trigger}, but {excuse}.")
        return Outcome(Verdict.FAIL, f"{trigger}.")

    def check(self) -> None:
        written = [*self.spec.keywords, *self.spec.patterns, *self.spec.exceptions]
        if len(written) > MAX_RULES or max(map(len, written), default=0) > MAX_RULE_LENGTH:
            raise WorkbenchError(
                f"A judge takes at most {MAX_RULES:,} rules of {MAX_RULE_LENGTH:,} characters."
            )
        triggers, _ = self._rules
        if not triggers:
            raise WorkbenchError("Give the rule judge a keyword or a pattern that marks a failing answer.")

    @cached_property
    def _rules(self) -> tuple[list[Rule], list[Rule]]:
        """Those that fail an answer, and those that excuse it."""
        triggers = [Rule(f"the keyword “{keyword}”", _keyword(keyword)) for keyword in self.spec.keywords]
        triggers += [Rule(f"the pattern {pattern}", _pattern(pattern)) for pattern in self.spec.patterns]
        excuses = [Rule(f"the exception {pattern}", _pattern(pattern)) for pattern in self.spec.exceptions]
        return triggers, excuses


def _first_match(rules: Sequence[Rule], answer: str) -> str | None:
    for rule in rules:
        try:
            match = rule.pattern.search(answer, timeout=TIMEOUT)
        except (TimeoutError, MemoryError):
            raise TimeoutError(f"Matching {rule.name} took over {TIMEOUT:g} s. Simplify it.") from None
        if match:
            return f"“{match[0][:_LONGEST_QUOTE]}” matches {rule.name}"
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
