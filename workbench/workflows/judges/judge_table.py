"""A failure mode's judges side by side: how good each is on dev, its cost, and the labels that it needs."""

from collections.abc import Sequence
from typing import NamedTuple

from workbench.calibration.judge_table import JudgeRow, JudgeTable, audit_labels
from workbench.calibration.planning import checked_width
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part
from workbench.core.traces import Trace
from workbench.core.verdicts import Verdict
from workbench.judges.kinds import judge_for
from workbench.judges.protocol import PassFailJudge
from workbench.models.options import RunOptions
from workbench.store.data import scopes
from workbench.store.data.scopes import Scope
from workbench.store.db.database import Store
from workbench.store.judges import judge_versions
from workbench.store.labelling import counts, modes
from workbench.workflows.judges.dev_figures import dev_result
from workbench.workflows.runs.model_calls import ModelCalls

USUAL_WIDTH = 0.1
_SAMPLE = 100  # dev traces whose stored replies give a judge's cost and time


class _Use(NamedTuple):
    """What one trace takes. None is unknown."""

    dollars: float | None
    seconds: float | None


def compare_judges(
    store: Store, mode: str, *, width: float = USUAL_WIDTH, failure_rate: float | None = None
) -> JudgeTable:
    """Set the current versions of a failure mode's judges side by side, from dev. It makes no call.

    Each gets the labels that an audit guided by it needs for an interval of this `width` (0.1 is 10 points),
    where `failure_rate` of the traces fail. That is by default the share in dev.
    """
    checked_width(width)
    if failure_rate is not None and not 0 < failure_rate < 1:
        raise WorkbenchError("The failure rate is a fraction between 0 and 1, such as 0.05.")
    with store.read() as db:
        failure_mode = modes.named(db, mode)
        results = [dev_result(db, version) for version in judge_versions.listed(db, failure_mode)]
        sample = scopes.sample(db, Scope.of_part(failure_mode, Part.DEV), _SAMPLE)
        labels = counts.of(db, failure_mode).classes
    failures, passes = labels[Part.DEV, Verdict.FAIL], labels[Part.DEV, Verdict.PASS]
    if failure_rate is None and failures and passes:
        failure_rate = failures / (failures + passes)
    rows = []
    for result in results:
        judge = judge_for(result.version.spec)
        use = _use(store, judge, sample)
        rows.append(
            JudgeRow(
                judge=result.version.judge,
                version=result.version.number,
                kind=judge.kind,
                counts=result.counts,
                unjudged=result.unjudged,
                cost=use.dollars and 1000 * use.dollars,
                seconds=use.seconds and 1000 * use.seconds,
                audit_labels=audit_labels(result.counts, failure_rate, width),
                dear_share=judge.spec.bands.dear_share if judge.spec.bands else None,
            )
        )
    return JudgeTable(failure_mode.name, failure_mode.scope, width, failure_rate, rows)


def _use(store: Store, judge: PassFailJudge, sample: Sequence[Trace]) -> _Use:
    if judge.members:
        uses = [_use(store, member, sample) for member in judge.members]
        return _Use(*(_total(amounts, judge.member_shares) for amounts in zip(*uses, strict=True)))
    if judge.runs_code or not judge.can_run:  # its work is done out of sight
        return _Use(None, None)
    if not judge.endpoints:
        return _Use(0.0, 0.0)
    calls = ModelCalls[None](store, judge.endpoints, RunOptions(), lambda *_: (), is_dry=True)
    asked = [call for trace in sample for call in judge.calls(trace, ())]
    for call in asked:
        calls.add(None, call)
    replies = [answer.reply for answer in calls.step()]
    if not replies:
        return _Use(None, None)
    shares = [len(asked) / len(sample) / len(replies)] * len(replies)
    return _Use(
        _total([reply.cost for reply in replies], shares),
        _total([reply.seconds for reply in replies], shares),
    )


def _total(amounts: Sequence[float | None], shares: Sequence[float]) -> float | None:
    counted = [(amount, share) for amount, share in zip(amounts, shares, strict=True) if share]
    if any(amount is None for amount, _ in counted):
        return None
    return sum((amount or 0.0) * share for amount, share in counted)
