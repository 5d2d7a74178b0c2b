"""The kinds of judge, and the only switch on them. A spec's kind is the PROVIDER of its PROVIDER:ID."""

from collections.abc import Sequence

from workbench.judges.kinds.cascade import CascadeJudge
from workbench.judges.kinds.combined import CombinedJudge
from workbench.judges.kinds.function import FunctionJudge, FunctionPairJudge
from workbench.judges.kinds.model import ModelJudge
from workbench.judges.kinds.model_pair import ModelPairJudge, PairExample
from workbench.judges.kinds.model_scorer import ModelScorer
from workbench.judges.kinds.overlap import OverlapPairJudge, OverlapScorer
from workbench.judges.kinds.panel import PanelJudge
from workbench.judges.kinds.recorded import RecordedJudge, RecordedScorer
from workbench.judges.kinds.rule import RuleJudge
from workbench.judges.kinds.threshold import ThresholdJudge
from workbench.judges.protocol import PairJudge, PassFailJudge, ScoringJudge
from workbench.judges.spec import JudgeSpec, StoredSpec

# Any other provider names a model.
JUDGES: dict[str, type[PassFailJudge]] = {
    "rule": RuleJudge,
    "python": FunctionJudge,
    "recorded": RecordedJudge,
}
_COMBINED: dict[str, type[CombinedJudge]] = {"panel": PanelJudge, "cascade": CascadeJudge}
_PAIR_JUDGES: dict[str, type[PairJudge]] = {"rule": OverlapPairJudge, "python": FunctionPairJudge}
_SCORERS: dict[str, type[ScoringJudge]] = {"rule": OverlapScorer, "recorded": RecordedScorer}


def kind_of(model: str) -> type[PassFailJudge]:
    return (JUDGES | _COMBINED).get(model.partition(":")[0], ModelJudge)


def judge_for(stored: StoredSpec) -> PassFailJudge:
    spec = JudgeSpec.of(stored)
    if spec.rubric:
        return ThresholdJudge(spec, scorer_for(spec))
    if spec.provider in _COMBINED:
        return combined_judge_for(spec)
    return kind_of(spec.model)(spec)


def combined_judge_for(spec: JudgeSpec) -> CombinedJudge:
    return _COMBINED[spec.provider](spec, [judge_for(member.spec) for member in spec.members])


def pair_judge_for(stored: StoredSpec, examples: Sequence[PairExample] = ()) -> PairJudge:
    spec = JudgeSpec.of(stored)
    if spec.provider in _PAIR_JUDGES:
        return _PAIR_JUDGES[spec.provider](spec)
    return ModelPairJudge(spec, examples)


def scorer_for(stored: StoredSpec) -> ScoringJudge:
    spec = JudgeSpec.of(stored)
    return _SCORERS.get(spec.provider, ModelScorer)(spec)
