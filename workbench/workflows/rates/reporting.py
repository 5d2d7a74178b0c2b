"""Gathering and writing the report on a judge. It reads what is known, and opens nothing."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from workbench.calibration.pass_rate import PassRate
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Estimate
from workbench.core.paths import File
from workbench.core.period import Day
from workbench.judges.description import logic_in_words
from workbench.judges.kinds import judge_for
from workbench.judges.spec import JudgeSpec
from workbench.judges.thresholds import threshold_of
from workbench.reports.files import file_text
from workbench.reports.judge_report import JudgeFacts, Report, report_document
from workbench.store.db.database import Store
from workbench.store.db.sql import now
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.workflows.judges.releasing import version_for_batch
from workbench.workflows.judges.validation import validation_of
from workbench.workflows.labelling.agreement import agreement
from workbench.workflows.probes.probing_judges import probes_of_version
from workbench.workflows.rates.differences import compare_batches
from workbench.workflows.rates.estimating import batch_names, estimate
from workbench.workflows.rates.planning import plan_from
from workbench.workflows.rates.scorecard import mode_rates
from workbench.workflows.rates.slicing import slice_fields, slices_of
from workbench.workflows.rates.trends import trend

USUAL_SLICES = 2
_USUAL_WIDTH, _NARROW_ENOUGH = 0.1, 0.05


def report(
    store: Store,
    judge: str,
    batch: str | Sequence[str] | None = None,
    *,
    since: Day | None = None,
    until: Day | None = None,
    out: File | None = None,
    baseline: str | None = None,
    by: Sequence[str] | None = None,
    width: float | None = None,
) -> Report:
    """Make the report on a judge, and write it to `out` (.html, .md or .json) if that is given.

    With a batch it has the pass rate and its trend, the difference from a `baseline` (by default the batch
    before), slices `by` fields (the first two), and the ways to an interval of some `width` (half today's,
    but 5 points at least). Several batches, or the days from `since` to `until`, are pooled as in `estimate`,
    and get the pass rate and the trend by week.
    """
    names = batch_names(batch)
    is_pooled = bool(since or until or len(names) > 1)
    if (is_pooled or not names) and (baseline or by or width):
        raise WorkbenchError("A baseline, slices or a plan need a batch to report on, and only one.")
    if out is not None:
        store.user.require_owner("write files on the server")
    rate = estimate(store, judge, names, since=since, until=until) if names or is_pooled else None
    with store.read() as db:
        version = version_for_batch(db, judge, None, rate.version if rate else None)
        mode = modes.named(db, version.mode)
    validation = validation_of(store, judge, version.number, models=rate.tally.models if rate else ())
    known = (validation, agreement(store, mode.name), probes_of_version(store, version))
    result = Report(now()[:10], mode, _facts(version), *known, mode_rates(store))
    if is_pooled:
        result = replace(result, pass_rate=rate, trend=trend(store, judge, by="week"))
    elif rate:
        result = _with_batch(store, result, version, rate, baseline, by, width)
    if out is not None:
        Path(out).write_text(file_text(Path(out), result, report_document), encoding="utf-8")
    return result


def _with_batch(
    store: Store,
    report: Report,
    version: Version,
    rate: PassRate,
    baseline: str | None,
    by: Sequence[str] | None,
    width: float | None,
) -> Report:
    judge, batch = version.judge, rate.batch
    rates = trend(store, judge)
    if not rate.passed.n:
        return replace(report, pass_rate=rate, trend=rates)
    names = [point.batch for point in rates if point.headline]
    if baseline is None and batch in names[1:]:
        baseline = names[names.index(batch) - 1]
    half = rate.pass_rate.width / 2 if isinstance(rate.pass_rate, Estimate) else _USUAL_WIDTH
    target = max(round(half, 2), _NARROW_ENOUGH) if width is None else width
    plan = plan_from(rate, target)
    is_worth_showing = width or ((plan.cheapest or plan.reached) and not rate.labelled_set)
    fields = slice_fields(store, batch)[:USUAL_SLICES] if by is None else by
    with store.read() as db:
        slices = slices_of(db, version, rate, fields)
    return replace(
        report,
        pass_rate=rate,
        against_baseline=compare_batches(store, judge, batch, baseline) if baseline else None,
        slices=slices,
        trend=rates,
        plan=plan if is_worth_showing else None,
    )


def _facts(version: Version) -> JudgeFacts:
    spec = JudgeSpec.of(version.spec)
    threshold = threshold_of(spec)
    return JudgeFacts(
        name=version.judge,
        version=version.number,
        fingerprint=version.fingerprint,
        model=spec.model,
        criteria_version=spec.criteria_version,
        logic=logic_in_words(spec),
        examples=len(spec.all_examples),
        threshold=threshold.value if threshold else None,
        self_judging_allowed=any(plain.spec.allow_self_judging for plain in judge_for(spec).plain_judges),
    )
