"""Gathering and writing the report on a judge. It reads what is known, and opens nothing."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.judging.spec import JudgeSpec
from workbench.reports.files import file_text
from workbench.reports.judge_report import JudgeFacts, Report, report_document
from workbench.store import modes
from workbench.store.database import Store
from workbench.store.judges import Version
from workbench.store.sql import now
from workbench.workflows.agreement import agreement
from workbench.workflows.estimating import estimate
from workbench.workflows.judges import current_version
from workbench.workflows.planning import plan_from
from workbench.workflows.probing_judges import probes_of_version
from workbench.workflows.slicing import slices
from workbench.workflows.trends import compare_batches, trend
from workbench.workflows.validation import validation_of


def report(
    store: Store,
    judge: str,
    batch: str | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    baseline: str | None = None,
    by: Sequence[str] = (),
    width: float | None = None,
) -> Report:
    """The report on a judge, written to `out` (.html, .md or .json) if that is given.

    With a batch it has the pass rate and its trend and, if asked, the difference from a `baseline` batch,
    slices `by` metadata fields, and the ways to an interval of some `width`.
    """
    if batch is None and (baseline or by or width):
        raise WorkbenchError("A baseline, slices or a plan need a batch to report on.")
    version = current_version(store, judge)
    with store.read() as db:
        mode = modes.named(db, version.mode)
    known = (validation_of(store, judge), agreement(store, mode.name), probes_of_version(store, version))
    found = Report(now()[:10], mode, _facts(version), *known)
    if batch is not None:
        rate = estimate(store, judge, batch)
        found = replace(
            found,
            pass_rate=rate,
            against_baseline=compare_batches(store, judge, batch, baseline) if baseline else None,
            slices=[slices(store, judge, batch, field) for field in by],
            trend=trend(store, judge),
            plan=plan_from(rate, width) if width else None,
        )
    if out is not None:
        store.user.require_owner("write files on the server")
        Path(out).write_text(file_text(out, found, report_document), encoding="utf-8")
    return found


def _facts(version: Version) -> JudgeFacts:
    spec = JudgeSpec.of(version.spec)
    rules = {
        "Fails on the keywords": spec.keywords,
        "Fails on the patterns": spec.patterns,
        "Except": spec.exceptions,
    }
    rule = "\n".join("\n  ".join([f"{title}:", *items]) for title, items in rules.items() if items)
    return JudgeFacts(
        name=version.judge,
        version=version.number,
        fingerprint=version.fingerprint,
        model=spec.model,
        criteria_version=spec.criteria_version,
        logic=spec.template or spec.source or rule,
        examples=len(spec.examples),
        threshold=spec.threshold if spec.answers == "probability" else spec.pass_from,
        self_judging_allowed=spec.allow_self_judging,
    )
