"""A cascade lets a cheap judge decide where it is sure, and asks a dear one about the rest."""

from collections.abc import Iterable, Sequence

from workbench.core.errors import WorkbenchError
from workbench.core.traces import Trace
from workbench.core.verdicts import Outcome, Verdict, joined_models
from workbench.judges.fitted import Bands
from workbench.judges.kinds.combined import CombinedJudge, is_unfinished, share_out
from workbench.judges.protocol import Call, LikelyCall
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Reply

CASCADE_MODEL = "cascade:bands"
ASKED_DEAR = "Put to the dear judge"  # starts the critique of such a trace, by which they are counted


def count_asked_dear(spec: JudgeSpec, outcomes: Iterable[Outcome]) -> int | None:
    """It is None for any judge but a cascade."""
    if not spec.bands:
        return None
    return sum(outcome.critique.startswith(ASKED_DEAR) for outcome in outcomes)


class CascadeJudge(CombinedJudge):
    kind = "cascade"

    @property
    def bands(self) -> Bands:
        assert self.spec.bands
        return self.spec.bands

    @property
    def summary(self) -> str:
        cheap, dear = self.named
        return f"Lets {cheap.name!r} decide where it is sure, and asks {dear.name!r} about the rest."

    @property
    def quote_note(self) -> str:
        cheap, dear = self.named
        note = (
            f"{dear.name!r} is asked only where {cheap.name!r} is unsure, "
            f"which was {self.bands.dear_share:.0%} of dev."
        )
        if self.bands.uses_references:
            note += " It is asked about more of the traces that have no reference."
        return note

    @property
    def member_shares(self) -> Sequence[float]:
        return (1.0, self.bands.dear_share)

    def calls(self, item: Trace, replies: Sequence[Reply]) -> Sequence[Call]:
        cheap, dear = self.named
        first = share_out([cheap], item, replies)
        if first.calls or not dear.judge.endpoints:
            return first.calls
        if self._settled(item, cheap.read(item, first.replies[0])):
            return ()
        return dear.calls(item, first.left_over)

    def replies_by_member(self, item: Trace, replies: Sequence[Reply]) -> Sequence[Sequence[Reply]]:
        first = share_out(self.named[:1], item, replies)
        return first.replies[0], first.left_over

    def later_calls(self, item: Trace, replies: Sequence[Reply]) -> Sequence[LikelyCall]:
        cheap, dear = self.named
        first = share_out([cheap], item, replies)
        if not first.calls:
            return dear.judge.later_calls(item, first.left_over)
        if_unsure = [
            *(LikelyCall(call, 1.0) for call in dear.calls(item, ())),
            *dear.judge.later_calls(item, ()),
        ]
        return [
            *cheap.judge.later_calls(item, first.replies[0]),
            *(LikelyCall(call, chance * self.bands.chance_of_asking(item)) for call, chance in if_unsure),
        ]

    def read(self, item: Trace, replies: Sequence[Reply]) -> Outcome:
        cheap, dear = self.named
        of_cheap, of_dear = self.replies_by_member(item, replies)
        guess = cheap.read(item, of_cheap)
        settled = self._settled(item, guess)
        if settled:
            return settled
        answer = dear.read(item, of_dear)
        critique = f"{ASKED_DEAR}, {dear.name!r}.\n{answer.critique}".strip()
        return Outcome(
            answer.verdict, critique, model=joined_models([guess.model, answer.model]), step=answer.step
        )

    def check(self) -> None:
        if len(self.members) != 2 or not self.spec.bands:
            raise WorkbenchError("A cascade takes two judges: the cheap one, and then the dear one.")
        super().check()

    def _settled(self, trace: Trace, guess: Outcome) -> Outcome | None:
        """Give the outcome, unless it takes the dear judge."""
        if is_unfinished(guess):  # or else an outage would send everything to the dear judge
            return Outcome(guess.verdict)
        verdict = self.bands.verdict_for(guess, trace)
        if verdict is None:
            return None
        critique = f"Decided by the cheap judge, {self.named[0].name!r}.\n{guess.critique}".strip()
        step = guess.step if verdict is Verdict.FAIL else None
        return Outcome(verdict, critique, model=guess.model, step=step)
