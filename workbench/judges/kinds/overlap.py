"""Judges that need no model: they go by the words that an answer shares with its reference."""

from collections.abc import Sequence
from functools import cache

from workbench.core.traces import Trace
from workbench.core.verdicts import NoVerdict
from workbench.judges.protocol import PairJudge, ScoringJudge, TwoAnswers
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Reply
from workbench.pairwise.matches import DRAW, Preference
from workbench.scoring.overlap import overlap_score
from workbench.scoring.scale import Score


class OverlapScorer(ScoringJudge):
    kind = "rule"
    is_instant = True

    def read(self, item: Trace, replies: Sequence[Reply]) -> Score:
        return overlap_score(item)


class OverlapPairJudge(PairJudge):
    kind = "rule"
    is_instant = True
    needs_references = True

    def __init__(self, spec: JudgeSpec) -> None:
        super().__init__(spec)
        self._overlap = cache(_overlap)  # each answer meets every other system's, in two orders

    def read(self, item: TwoAnswers, replies: Sequence[Reply]) -> Preference:
        first, second = item
        references = first.references or second.references
        a, b = self._overlap(first.answer, references), self._overlap(second.answer, references)
        if isinstance(a, NoVerdict):
            return Preference(a, cost=0.0)
        if isinstance(b, NoVerdict):
            return Preference(b, cost=0.0)
        critique = f"Words shared with the reference (F1): A {a:.2f}, B {b:.2f}."
        return Preference(DRAW if a == b else float(a > b), critique, cost=0.0)


def _overlap(answer: str | None, references: tuple[str, ...]) -> float | NoVerdict:
    return overlap_score(Trace("", "", answer, references=references)).value
