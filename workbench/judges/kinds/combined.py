"""What panels and cascades share: other judges as members, each with the replies to its own calls."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Outcome
from workbench.judges.protocol import Call, PassFailJudge, PromptTexts
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Endpoint, Reply

MAX_MEMBERS = 200


class TraceWithOutcomes(Trace):
    """A trace with what is known of it without a call, such as imported verdicts."""

    known: dict[str, Outcome]  # by the fingerprint of the judge


def with_outcomes(trace: Trace, known: dict[str, Outcome]) -> TraceWithOutcomes:
    carrier = TraceWithOutcomes(*trace)
    carrier.known = known
    return carrier


class _NotImported(NoVerdict):
    """Nothing was imported for the trace. An empty cell, by contrast, is the member's last word."""


def not_imported(judge: str) -> NoVerdict:
    detail = f"No verdict of {judge!r} is imported for this trace. Import it, then run again."
    return _NotImported(Cause.NOT_RECORDED, detail)


def is_unfinished(outcome: Outcome) -> bool:
    """Whether a later run or import may still bring a verdict. Nothing is decided without it."""
    verdict = outcome.verdict
    return isinstance(verdict, _NotImported) or (
        isinstance(verdict, NoVerdict) and verdict.cause is Cause.ERROR
    )


class MemberJudge(NamedTuple):
    name: str
    judge: PassFailJudge
    fingerprint: str

    def calls(self, trace: Trace, replies: Sequence[Reply]) -> Sequence[Call]:
        if self.fingerprint in _known(trace):
            return ()
        return self.judge.calls(trace, replies)

    def read(self, trace: Trace, replies: Sequence[Reply]) -> Outcome:
        known = _known(trace)
        if self.fingerprint in known:
            return known[self.fingerprint]
        if not self.judge.can_run:
            return Outcome(not_imported(self.name))
        outcome = self.judge.read(trace, replies)
        if self.judge.runs_code and not self.judge.members:  # a function may be dear, or answer otherwise
            known[self.fingerprint] = outcome
        return outcome


class Round(NamedTuple):
    """Where some members stand with one trace."""

    replies: list[list[Reply]]  # each member's own
    calls: list[Call]  # that they need next
    left_over: Sequence[Reply]


def share_out(members: Sequence[MemberJudge], trace: Trace, replies: Sequence[Reply]) -> Round:
    """Ask the members for their calls again, round by round, to learn whose each reply is."""
    received: list[list[Reply]] = [[] for _ in members]
    while True:
        wanted = [member.calls(trace, own) for member, own in zip(members, received, strict=True)]
        if not (replies and any(wanted)):
            return Round(received, [call for calls in wanted for call in calls], replies)
        for own, calls in zip(received, wanted, strict=True):
            own += replies[: len(calls)]
            replies = replies[len(calls) :]


class CombinedJudge(PassFailJudge):
    def __init__(self, spec: JudgeSpec, members: Sequence[PassFailJudge]) -> None:
        super().__init__(spec)
        self.members = members
        self.named = [
            MemberJudge(member.judge, judge, member.spec.fingerprint)
            for member, judge in zip(spec.members, members, strict=True)
        ]
        self.is_instant = all(judge.is_instant for judge in members)
        self.runs_code = any(judge.runs_code for judge in members)
        self.reply_bytes = max((judge.reply_bytes for judge in members), default=0)

    @cached_property
    def endpoints(self) -> Sequence[Endpoint]:
        return list(dict.fromkeys(endpoint for judge in self.members for endpoint in judge.endpoints))

    def replies_to_retry(self, item: Trace, replies: Sequence[Reply]) -> Sequence[Reply]:
        """A member's verdict is never asked for again."""
        return [
            reply
            for member, own in zip(self.named, self.replies_by_member(item, replies), strict=True)
            if own and isinstance(member.read(item, own).verdict, NoVerdict)
            for reply in member.judge.replies_to_retry(item, own)
        ]

    @abstractmethod
    def replies_by_member(self, item: Trace, replies: Sequence[Reply]) -> Sequence[Sequence[Reply]]: ...

    def prompt_texts(self) -> PromptTexts:
        texts = [judge.prompt_texts() for judge in self.members]
        return PromptTexts(
            "\n".join(dict.fromkeys(text.instructions for text in texts if text.instructions)),
            [example for text in texts for example in text.examples],
            [criterion for text in texts for criterion in text.criteria],
        )

    def check(self) -> None:
        if not 2 <= len(self.members) <= MAX_MEMBERS:
            raise WorkbenchError(f"A {self.kind} takes from 2 to {MAX_MEMBERS} judges.")
        for judge in self.members:
            judge.check()


def _known(trace: Trace) -> dict[str, Outcome]:
    return trace.known if isinstance(trace, TraceWithOutcomes) else {}
