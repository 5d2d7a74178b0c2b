"""Fitting a threshold on dev: of a model's probability, a scorer's score or imported scores alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from workbench.calibration.threshold import (
    Costs,
    RocPoint,
    area_under,
    cheapest,
    is_lower_better,
    roc_curve,
    roc_curve_of_scores,
)
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Undefined
from workbench.core.verdicts import Outcome, Verdict
from workbench.judges.spec import JudgeSpec
from workbench.judges.thresholds import Setting, Threshold
from workbench.store.db.database import Store
from workbench.store.judges import judge_versions
from workbench.store.labelling import modes
from workbench.workflows.judges.dev_figures import DevResult, dev_result, dev_results, dev_rows
from workbench.workflows.judges.versions import save_draft


@dataclass(frozen=True, slots=True)
class ThresholdFit:
    threshold: Threshold
    best: RocPoint
    auc: float
    costs: Costs
    curve: Sequence[RocPoint]
    result: DevResult  # of the judge's current version, which is the fitted one once it is saved

    def as_json(self) -> dict[str, Any]:
        fitted = {"threshold": self.best.threshold, "at_threshold": self.best, "auc": self.auc}
        rest = {"lower_is_better": self.threshold.setting != "pass_from", "costs": self.costs}
        return self.result.as_json() | fitted | rest


def fit_threshold(
    store: Store,
    judge: str,
    *,
    miss_cost: float = 1.0,
    false_alarm_cost: float = 1.0,
    failure_rate: float = 0.5,
    lower_is_better: bool | None = None,
    save: bool = True,
) -> ThresholdFit:
    """Find the threshold with the least expected cost on dev, and make it the judge's next version.

    The judge answers by probability, is made of a scorer, or holds imported scores. `failure_rate` is the
    share of failures expected in production. The defaults maximise TPR + TNR. Scores keep their direction,
    at first that higher is better, unless dev clearly shows the other or `lower_is_better` names one.
    """
    costs = Costs(miss_cost, false_alarm_cost, failure_rate)
    with store.read() as db:
        version = judge_versions.named(db, judge)
        mode, rows = modes.named(db, version.mode), dev_rows(db, version)
        has_threshold = dev_result(db, version).has_threshold
    spec = JudgeSpec.of(version.spec)
    if spec.members:
        raise WorkbenchError(
            f"{judge!r} was fitted on dev when it was added, and has no threshold to change."
        )
    if not has_threshold:
        raise WorkbenchError(
            f"{judge!r} has no threshold to fit, as it gives neither probabilities nor scores on dev. "
            "If its verdicts were imported from scores, import that file again."
        )
    if spec.answers == "probability" and lower_is_better is not None:
        raise WorkbenchError(f"{judge!r} gives a probability of failure, which has only one direction.")
    judged = [(row.label, row.outcome) for row in rows if row.outcome]
    setting, curve = threshold_curve(spec, judged, lower_is_better)
    if isinstance(curve, Undefined):
        raise WorkbenchError(curve.reason)
    best = cheapest(curve, costs)
    threshold = Threshold(setting, best.threshold)
    if save:
        save_draft(store, judge, mode, threshold.set_in(spec))
    return ThresholdFit(threshold, best, area_under(curve), costs, curve, dev_results(store, judge))


def threshold_curve(
    spec: JudgeSpec, judged: Sequence[tuple[Verdict, Outcome]], lower_is_better: bool | None = None
) -> tuple[Setting, list[RocPoint] | Undefined]:
    """From (label, outcome): which setting holds the judge's threshold, and the rates at each value of it."""
    if spec.answers == "probability":
        probabilities = [
            (label, outcome.fail_probability)
            for label, outcome in judged
            if outcome.fail_probability is not None
        ]
        return "threshold", roc_curve(probabilities)
    scores = [(label, outcome.score) for label, outcome in judged if outcome.score is not None]
    if lower_is_better is None:
        lower_is_better = is_lower_better(scores, presumed=spec.pass_up_to is not None)
    curve = roc_curve_of_scores(scores, lower_is_better=lower_is_better)
    return "pass_up_to" if lower_is_better else "pass_from", curve
