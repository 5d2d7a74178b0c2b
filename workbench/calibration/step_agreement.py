"""How often a judge names the first wrong step that the experts marked."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from workbench.calibration.confusion import confusion
from workbench.core.estimate import Statistic, Undefined
from workbench.core.verdicts import NoVerdict, Outcome, Verdict


class MarkedFailure(NamedTuple):
    step: int  # the experts'
    outcome: Outcome  # the judge's
    group: Hashable


@dataclass(frozen=True, slots=True)
class StepAgreement:
    """The counts are of the failures in which the experts marked a step, and add up to all of them."""

    rate: Statistic
    same_step: int
    other_step: int
    no_step: int  # the judge said Fail, and named none
    missed: int  # the judge said Pass
    no_verdict: int


def step_agreement(failures: Sequence[MarkedFailure]) -> StepAgreement:
    """rate = same step / marked failures with a verdict.

    It is a TPR in which a failure is caught only at its step, so a judge gains nothing by passing the hard
    ones. Its interval likewise allows for groups, and covers the failures with no verdict.
    """
    counts = confusion((Verdict.FAIL, _caught_at_step(failure), failure.group) for failure in failures)
    named = sum(failure.outcome.step is not None for failure in failures)
    missed = sum(failure.outcome.verdict is Verdict.PASS for failure in failures)
    rate = counts.tpr
    if not failures:
        rate = Undefined("The experts have marked no first wrong step in a judged dev trace.")
    elif not named:
        rate = Undefined("The judge named no step in any failure where the experts marked one.")
    return StepAgreement(
        rate,
        same_step=counts.failures_caught,
        other_step=named - counts.failures_caught,
        no_step=counts.failures - named - missed,
        missed=missed,
        no_verdict=counts.no_verdict,
    )


def _caught_at_step(failure: MarkedFailure) -> Verdict | NoVerdict:
    if isinstance(failure.outcome.verdict, NoVerdict):
        return failure.outcome.verdict
    return Verdict.FAIL if failure.outcome.step == failure.step else Verdict.PASS
