"""What it would take to narrow a batch's interval."""

import math

from workbench.calibration.pass_rate import PassRate
from workbench.calibration.planning import (
    JUDGE_COST,
    Plan,
    audit_option,
    cheapest,
    checked_width,
    correction_options,
)
from workbench.calibration.strata import mistakes_if
from workbench.calibration.validation import Validation
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Estimate
from workbench.store.db.database import Store
from workbench.workflows.rates.estimating import estimate


def plan(store: Store, judge: str, batch: str, width: float, *, judge_cost: float = JUDGE_COST) -> Plan:
    """List the ways to an interval of this width (0.05 is 5 points), and which is cheapest.

    `judge_cost` is the cost of one judged trace in expert labels. Where the correction does not hold for
    the batch, the only way is an audit.
    """
    return plan_from(estimate(store, judge, batch), width, judge_cost)


def plan_from(result: PassRate, width: float, judge_cost: float = JUDGE_COST) -> Plan:
    checked_width(width)
    if not 0 <= judge_cost < math.inf:
        raise WorkbenchError(
            "The cost of a judged trace is a number of expert labels, 0 or more, such as 0.01."
        )
    if not result.passed.n and not result.audit:
        raise WorkbenchError(
            f"{result.judge!r} has no verdict on {result.batch!r} to plan from. Run it on the batch first."
        )
    audit = result.planned_audit
    options, failure_rate, at_worst = [audit_option(audit, width)], None, None
    corrected = result.trusted_correction
    if isinstance(result.validation, Validation) and isinstance(corrected, Estimate):
        test = result.validation.test
        failure_rate = min(max(result.likely_failure_rate or 0, 0.01), 0.99)
        options += correction_options(test, result.passed, width, failure_rate, judge_cost)
        if not audit.drawn:
            hardest = 1 - min(max(0.5, corrected.low), corrected.high)
            at_worst = audit_option(audit, width, mistakes_if(test, result.passed, hardest))
    return Plan(
        result.batch, width, result.pass_rate, options, cheapest(options), failure_rate, judge_cost, at_worst
    )
