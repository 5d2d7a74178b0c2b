"""How well the experts agree with each other, and how well the judges agree with them."""

from workbench.calibration.agreement import (
    PairCounts,
    cohen_kappa,
    fleiss_kappa,
    grouping_effect,
    krippendorff_alpha,
)
from workbench.calibration.confusion import Confusion
from workbench.calibration.panel import Agreement, Conflicts, JudgeAgreement, LabellerPair
from workbench.core.estimate import Statistic, Undefined
from workbench.core.labels import Choice, Mode
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions
from workbench.store.labelling import modes, progress, queues, votes
from workbench.workflows.judges.dev_figures import dev_confusion
from workbench.workflows.judges.staleness import current_validation

_MOST_TRACES_GROUPED = 5000


def agreement(store: Store, mode: str) -> Agreement:
    """Measure agreement between labellers under the present criteria, and each judge's with them.

    Only blind votes count, and adjudications are not votes. The test split stays sealed.
    """
    with store.read() as db:
        failure_mode = modes.named(db, mode)
        shared = votes.tallies(db, failure_mode)
        panel = _commonest_panel(shared)
        effect = grouping_effect(votes.grouped(db, failure_mode, _MOST_TRACES_GROUPED))
        pairs = []
        for (a, b), choices in votes.pairings(db, failure_mode).items():
            order = (Choice.PASS, Choice.FAIL)
            counts = PairCounts(*(choices[first, second] for second in order for first in order))
            pairs.append(LabellerPair(a, b, sum(counts), cohen_kappa(counts, effect), counts))
        return Agreement(
            mode=failure_mode.name,
            labelled=progress.labelled(db, failure_mode),
            shared=sum(shared.values()),
            alpha=krippendorff_alpha(shared, effect),
            fleiss_kappa=fleiss_kappa(shared, panel, effect),
            fleiss_labellers=panel,
            pairs=pairs,
            conflicts=_conflicts(db, failure_mode),
            judges=_judge_agreements(db, failure_mode),
        )


def _conflicts(db: Db, mode: Mode) -> Conflicts:
    n, waiting = votes.conflicts(db, mode), queues.length(db, queues.conflicts(mode))
    return Conflicts(n["adjudicated"], n["tied"], n["majority"] + n["sealed"], n["sealed"], waiting)


def _commonest_panel(shared: dict[tuple[int, int], int]) -> int:
    sizes = sorted({sum(cell) for cell in shared})
    return max(sizes, key=lambda size: sum(n for cell, n in shared.items() if sum(cell) == size), default=0)


def _judge_agreements(db: Db, mode: Mode) -> list[JudgeAgreement]:
    agreements = []
    for version in judge_versions.listed(db, mode):
        dev = dev_confusion(db, version)
        validation = current_validation(db, version)
        test: Statistic
        if isinstance(validation, Undefined):
            test, test_no_verdict = Undefined("Not validated, or no longer."), 0
        else:
            test, test_no_verdict = _kappa(validation.test), validation.test.no_verdict
        agreements.append(
            JudgeAgreement(version.judge, version.number, _kappa(dev), test, dev.no_verdict, test_no_verdict)
        )
    return agreements


def _kappa(judged: Confusion) -> Statistic:
    if not judged.failures + judged.passes:
        return Undefined("Not run on dev yet.")
    flagged = judged.failures_caught + judged.false_alarms
    if not flagged:
        return Undefined("It says Pass to every trace.")
    if flagged == judged.failures + judged.passes:
        return Undefined("It says Fail to every trace.")
    counts = PairCounts(
        judged.passes_confirmed, judged.failures_missed, judged.false_alarms, judged.failures_caught
    )
    return cohen_kappa(counts, max(judged.failure_design_effect, judged.pass_design_effect))
