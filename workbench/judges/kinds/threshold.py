"""A scorer as a pass/fail judge, which passes a score at its threshold or better."""

from collections.abc import Sequence

from workbench.core.traces import Trace
from workbench.core.verdicts import Outcome
from workbench.judges.protocol import Call, PassFailJudge, PromptTexts, ScoringJudge
from workbench.judges.spec import JudgeSpec
from workbench.judges.thresholds import threshold_of
from workbench.models.calls import Endpoint, Reply


class ThresholdJudge(PassFailJudge):
    kind = "scorer's"

    def __init__(self, spec: JudgeSpec, scorer: ScoringJudge) -> None:
        super().__init__(spec)
        self._scorer = scorer
        self.can_run, self.is_instant, self.has_prompt = scorer.can_run, scorer.is_instant, scorer.has_prompt

    @property
    def summary(self) -> str:
        return f"Has a scorer score each answer, and {threshold_of(self.spec)}."

    @property
    def model_name(self) -> str:
        return self.spec.model if self.has_prompt or not self.can_run else ""

    @property
    def endpoints(self) -> Sequence[Endpoint]:
        return self._scorer.endpoints

    def calls(self, item: Trace, replies: Sequence[Reply]) -> Sequence[Call]:
        return self._scorer.calls(item, replies)

    def read(self, item: Trace, replies: Sequence[Reply]) -> Outcome:
        threshold = threshold_of(self.spec)
        assert threshold
        return threshold.applied(self._scorer.read(item, replies).as_outcome())

    def prompt_texts(self) -> PromptTexts:
        return self._scorer.prompt_texts()

    def check(self) -> None:
        self._scorer.check()
