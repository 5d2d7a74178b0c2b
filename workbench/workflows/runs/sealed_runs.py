"""Judging a sealed test split, which opens only once the judge has had its say on all of it.

A failed call and an empty reply are the endpoint's faults, so both are work still to do. A verdict is never
asked for again, so no retry can redraw a result.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from workbench.core.errors import IncompleteRunError
from workbench.core.labels import Part
from workbench.core.plain import counted
from workbench.core.unknown import SMALL_SHARE
from workbench.core.verdicts import Cause, NoVerdict
from workbench.judges.parsing.reader import EMPTY_REPLY
from workbench.models.budget import Cap
from workbench.models.options import RunOptions
from workbench.workflows.runs.judging import Progress
from workbench.workflows.runs.run import Report, RunPlan, plan, run
from workbench.workflows.runs.work import Work


def run_sealed(
    work: Work[Any, Any, Any],
    options: RunOptions,
    progress: Progress | None,
    cap: Cap | None = None,
    *,
    part: Part = Part.TEST,
) -> Report:
    """Judge all of the work, or raise. A few calls that fail again on a second try count as no verdict."""
    failed_before = failed_calls(work)
    report = run(work, _retrying_empty_replies(work, options), progress, cap)
    failed = failed_calls(work)
    keeps_failing = failed == failed_before <= SMALL_SHARE * report.after.total
    if report.stopped or (failed and not keeps_failing):
        raise unfinished(work, report, part)
    return report


def plan_sealed(work: Work[Any, Any, Any], options: RunOptions) -> RunPlan:
    return plan(work, _retrying_empty_replies(work, options))


def failed_calls(work: Work[Any, Any, Any]) -> int:
    """Count the tasks whose call failed, or brought an empty reply."""
    reasons = work.no_verdicts()
    return sum(reason.cause is Cause.ERROR for reason in reasons) + _count_empty(reasons)


def unfinished(work: Work[Any, Any, Any], report: Report, part: Part = Part.TEST) -> IncompleteRunError:
    left, empty = failed_calls(work) + report.after.unjudged, _count_empty(work.no_verdicts())
    cause = (
        report.stopped
        or report.last_error
        or f"The model sent {counted(empty, 'empty reply', 'empty replies')}."
    )
    return IncompleteRunError(
        f"The {part} split could not be judged, so nothing was opened and test stays sealed: {left:,} of its "
        f"{counted(report.after.total, 'verdict')} are still to come. {cause} "
        "What was judged is kept: start it again, and it resumes."
    )


def _retrying_empty_replies(work: Work[Any, Any, Any], options: RunOptions) -> RunOptions:
    return replace(options, retry=options.retry or _count_empty(work.no_verdicts()) > 0)


def _count_empty(reasons: Iterable[NoVerdict]) -> int:
    """A reply of no characters has no detail, and one of white space is named by the reader."""
    return sum(reason.cause is Cause.UNPARSED and reason.detail in ("", EMPTY_REPLY) for reason in reasons)
