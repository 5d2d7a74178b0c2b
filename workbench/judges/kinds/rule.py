"""Rule judges: a trace fails for what the assistant wrote or did with its tools, unless it is excused."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Scope
from workbench.core.steps import ToolCall, steps_of, tool_calls
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Verdict
from workbench.judges.patterns import Rule, compiled, first_match, tool_name, whole_words
from workbench.judges.protocol import NOTHING_TO_JUDGE, PassFailJudge
from workbench.judges.spec import RULE_LISTS
from workbench.models.calls import Reply

MAX_RULES = 1000
MAX_RULE_LENGTH = 1000


class _Rules(NamedTuple):
    words: list[Rule]
    called: list[Rule]
    not_called: list[Rule]
    calls: list[Rule]
    errors: list[Rule]
    exceptions: list[Rule]


class _Finding(NamedTuple):
    description: str
    text: str | None = None  # where an exception can excuse it
    step: int | None = None


class RuleJudge(PassFailJudge):
    kind = "rule"
    settings = frozenset({*RULE_LISTS, "max_steps", "rubric", "pass_from", "pass_up_to"})
    is_instant = True

    @property
    def summary(self) -> str:
        return f"Fails each {self.spec.scope} that one of its rules finds. It needs no key and costs nothing."

    def read(self, item: Trace, replies: Sequence[Reply]) -> Outcome:
        if not self.spec.scope.covers(item):
            return Outcome(NOTHING_TO_JUDGE[self.spec.scope])
        try:
            return self._outcome(item)
        except TimeoutError as error:
            return Outcome(NoVerdict(Cause.ERROR, str(error)))

    def check(self) -> None:
        written = [rule for name in RULE_LISTS for rule in getattr(self.spec, name)]
        if len(written) > MAX_RULES or max(map(len, written), default=0) > MAX_RULE_LENGTH:
            raise WorkbenchError(
                f"A judge takes at most {MAX_RULES:,} rules of {MAX_RULE_LENGTH:,} characters."
            )
        if not (self._rules.words or self._reads_steps):
            raise WorkbenchError(
                "Give the rule judge a keyword or a pattern that marks a failure, or a rule about steps."
            )

    @cached_property
    def _rules(self) -> _Rules:
        def rules(title: str, written: Sequence[str], compile_: Callable[[str], Any]) -> list[Rule]:
            return [Rule(title.format(text), compile_(text)) for text in written]

        spec = self.spec
        keywords = rules("the keyword “{}”", spec.keywords, whole_words)
        return _Rules(
            words=keywords + rules("the pattern {}", spec.patterns, compiled),
            called=rules("the tool {}", spec.tools_called, tool_name),
            not_called=rules("the tool {}", spec.tools_not_called, tool_name),
            calls=rules("the call pattern {}", spec.call_patterns, compiled),
            errors=rules("the tool {}", spec.tool_errors, tool_name),
            exceptions=rules("the exception {}", spec.exceptions, compiled),
        )

    @cached_property
    def _reads_steps(self) -> bool:
        rules = self._rules
        return bool(rules.called or rules.not_called or rules.calls or rules.errors or self.spec.max_steps)

    def _outcome(self, trace: Trace) -> Outcome:
        """Fail for the earliest finding that no exception excuses."""
        findings = list(self._in_words(trace))
        critique = f"No keyword or pattern matches the {self.spec.scope}."
        if self._reads_steps:
            findings += self._in_steps(trace)
            findings.sort(key=lambda finding: (finding.step is None, finding.step))
            critique = f"No rule matches the {self.spec.scope}."
        for finding in findings:
            excuse = finding.text is not None and first_match(self._rules.exceptions, finding.text)
            if not excuse:
                return Outcome(Verdict.FAIL, f"{finding.description}.", step=finding.step)
            critique = f"{finding.description}, but {excuse}."
        return Outcome(Verdict.PASS, critique)

    def _in_words(self, trace: Trace) -> Iterator[_Finding]:
        """Search the answer or, in a conversation, each step of the assistant with its calls."""
        texts: dict[int | None, str] = {None: trace.answer or ""}
        if self.spec.scope is Scope.CONVERSATION:
            own = (step for step in steps_of(trace) if step.role == "assistant")
            texts = {step.number: "\n".join(filter(None, (step.text, *step.calls))) for step in own}
        for number, text in texts.items():
            match = first_match(self._rules.words, text)
            if match:
                yield _Finding(match, text, number)

    def _in_steps(self, trace: Trace) -> Iterator[_Finding]:
        steps = steps_of(trace)
        calls = tool_calls(steps)
        for call in calls:
            yield from self._in_call(call)
        for rule in self._rules.not_called:
            if not any(first_match([rule], call.name) for call in calls):
                yield _Finding(f"The assistant never calls {rule.name}")
        if 0 < self.spec.max_steps < len(steps):
            yield _Finding(f"It has {len(steps):,} steps, and the limit is {self.spec.max_steps:,}")

    def _in_call(self, call: ToolCall) -> Iterator[_Finding]:
        rules = self._rules
        if first_match(rules.called, call.name):
            yield _Finding(f"The assistant calls {call.name}", call.text, call.step)
        if rules.calls:
            match = first_match(rules.calls, call.text) or first_match(rules.calls, _in_usual_spelling(call))
            if match:
                yield _Finding(match, call.text, call.step)
        if call.result and first_match(rules.errors, call.name) and call.failed:
            text = f"{call.text}\n{call.result.text}"
            yield _Finding(f"The call of {call.name} ends in an error", text, call.step)


def _in_usual_spelling(call: ToolCall) -> str:
    """Models space and escape their JSON in different ways, and one pattern should find them all."""
    return f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})"
