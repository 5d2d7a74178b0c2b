"""Judges whose verdicts or scores were given elsewhere and imported. They know nothing of a new trace."""

from collections.abc import Sequence

from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Outcome
from workbench.judges.protocol import PassFailJudge, ScoringJudge
from workbench.judges.thresholds import threshold_of
from workbench.models.calls import Reply
from workbench.scoring.scale import Score

_NOT_IMPORTED = NoVerdict(Cause.NOT_RECORDED, "No verdict was imported for this trace.")


class RecordedJudge(PassFailJudge):
    kind = "recorded"
    can_run = False
    is_instant = True

    @property
    def summary(self) -> str:
        threshold = threshold_of(self.spec)
        if threshold:
            return f"Holds scores that were given elsewhere and imported, and {threshold}."
        return (
            "Holds verdicts or scores that were given elsewhere and imported, so it cannot be edited or run."
        )

    @property
    def model_name(self) -> str:
        return self.spec.model

    def read(self, item: Trace, replies: Sequence[Reply]) -> Outcome:
        return Outcome(_NOT_IMPORTED)


class RecordedScorer(ScoringJudge):
    kind = "recorded"
    can_run = False
    is_instant = True

    def read(self, item: Trace, replies: Sequence[Reply]) -> Score:
        return Score(_NOT_IMPORTED)
