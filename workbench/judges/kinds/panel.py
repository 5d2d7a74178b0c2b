"""A panel asks all its members, and weighs what they say."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.plain import CAUSES
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Verdict, joined_models
from workbench.judges.kinds.combined import CombinedJudge, is_unfinished, share_out
from workbench.judges.protocol import Call, LikelyCall
from workbench.models.calls import Reply

PANEL_MODEL = "panel:weighted"


class _Vote(NamedTuple):
    name: str
    weight: float
    outcome: Outcome
    log_odds: float | None  # what it adds; None where the member said nothing


class PanelJudge(CombinedJudge):
    kind = "panel"

    @property
    def summary(self) -> str:
        return f"Weighs the verdicts of {len(self.members)} judges, with weights fitted on dev."

    def calls(self, item: Trace, replies: Sequence[Reply]) -> Sequence[Call]:
        return share_out(self.named, item, replies).calls

    def replies_by_member(self, item: Trace, replies: Sequence[Reply]) -> Sequence[Sequence[Reply]]:
        return share_out(self.named, item, replies).replies

    def later_calls(self, item: Trace, replies: Sequence[Reply]) -> Sequence[LikelyCall]:
        members = zip(self.members, self.replies_by_member(item, replies), strict=True)
        return [likely for judge, own in members for likely in judge.later_calls(item, own)]

    def read(self, item: Trace, replies: Sequence[Reply]) -> Outcome:
        """A member with no verdict abstains. If those hold half the weight, the panel has none either."""
        votes = sorted(self._votes(item, replies), key=lambda vote: -vote.weight)
        critique = "\n".join(f"{vote.name}: {_in_words(vote)}." for vote in votes)
        model = joined_models(vote.outcome.model for vote in votes)
        for vote in votes:
            if is_unfinished(vote.outcome):
                return Outcome(vote.outcome.verdict, critique, model=model)
        silent = [vote for vote in votes if vote.log_odds is None]
        if silent and 2 * sum(vote.weight for vote in silent) >= sum(vote.weight for vote in votes):
            reason = silent[0].outcome.verdict
            cause = reason.cause if isinstance(reason, NoVerdict) else Cause.NOT_RECORDED
            names = ", ".join(repr(vote.name) for vote in silent)
            detail = f"Half of the panel's weight or more gave no verdict: {names}."
            return Outcome(NoVerdict(cause, detail), critique, model=model)

        log_odds = self.spec.intercept + sum(vote.log_odds or 0 for vote in votes)
        probability = (1 + math.tanh(log_odds / 2)) / 2
        verdict = Verdict.FAIL if probability >= 0.5 else Verdict.PASS
        lines = [f"Probability of failure: {probability:.3f}.", critique]
        agreeing = [vote for vote in votes if vote.outcome.verdict is verdict]
        lines += [
            f"\n{vote.name} says: {vote.outcome.critique}" for vote in agreeing if vote.outcome.critique
        ][:1]
        step = next((vote.outcome.step for vote in agreeing if vote.outcome.step), None)
        return Outcome(verdict, "\n".join(lines), probability, model, step)

    def check(self) -> None:
        if self.spec.bands:
            raise WorkbenchError("A panel has no bands. Leave them out.")
        super().check()

    def _votes(self, trace: Trace, replies: Sequence[Reply]) -> list[_Vote]:
        votes = []
        received = self.replies_by_member(trace, replies)
        for member, named, own in zip(self.spec.members, self.named, received, strict=True):
            outcome = named.read(trace, own)
            votes.append(_Vote(named.name, member.weight, outcome, member.log_odds(outcome)))
        return votes


def _in_words(vote: _Vote) -> str:
    outcome = vote.outcome
    if isinstance(outcome.verdict, Verdict):
        return "No score" if vote.log_odds is None else outcome.verdict.value.title()
    if outcome.score is not None:
        return f"Score {outcome.score:g}"
    return f"No verdict ({CAUSES[outcome.verdict.cause]})"
