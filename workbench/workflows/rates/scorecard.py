"""The scorecard: every failure mode on one batch, and the share that is free of them all."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from workbench.calibration.all_modes import AllModes, free_of_all
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.scorecard import ModeRate, Scorecard, held_to_audit, worst_first
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Estimate, Undefined
from workbench.core.labels import Mode
from workbench.core.paths import File
from workbench.core.site import checked_url
from workbench.reports.files import file_text
from workbench.reports.scorecard import scorecard_document
from workbench.store.data import batches
from workbench.store.db.database import Store
from workbench.store.judges import releases
from workbench.store.rates import all_mode_audits
from workbench.workflows.data.listing import list_judges, list_modes
from workbench.workflows.judges.releasing import version_for_batch
from workbench.workflows.rates.differences import differences_by, sides_named
from workbench.workflows.rates.estimating import estimate
from workbench.workflows.rates.timeline import in_time_order
from workbench.workflows.rates.trends import trend


def overview(
    store: Store,
    batch: str | None = None,
    *,
    baseline: str | None = None,
    out: File | None = None,
    app_url: str | None = None,
) -> Scorecard:
    """Give each failure mode's rate on a batch and its change from a `baseline`, the worst first.

    The result is a list with a row for each judge, and `.all_modes` is the share of the batch that is free
    of every failure mode. Without a batch, each judge's row is of the latest batch that it has run on.
    `out` names a report to write (.html, .md or .json), which links to the app if it has its `app_url`.
    """
    if baseline is not None and batch is None:
        raise WorkbenchError("A baseline needs a batch to compare with it.")
    if out is not None:
        store.user.require_owner("write files on the server")
    to_document = partial(scorecard_document, app_url=app_url and checked_url(app_url))
    card = _scorecard(store, batch, baseline)
    if out is not None:
        Path(out).write_text(file_text(Path(out), card, to_document), encoding="utf-8")
    return card


def mode_rates(store: Store, batch: str | None = None, baseline: str | None = None) -> list[ModeRate]:
    """List a row for each judge, and for each failure mode that has none, the worst first."""
    rows = _judges_rows(store, batch, baseline)
    return worst_first([row for mode in list_modes(store) for row in _rows_of(store, mode, rows)])


def rates_on(store: Store, batch: str) -> dict[str, PassRate | None]:
    """Give each failure mode's result on the batch, by the judge that speaks for it."""
    return _by_mode(mode_rates(store, batch))


def _scorecard(store: Store, batch: str | None, baseline: str | None) -> Scorecard:
    with store.read() as db:
        # Check the names even where there is no judge to notice a wrong one.
        if batch and baseline:
            sides_named(db, batch, baseline)
        elif batch:
            batches.named(db, batch)
        stored = [dated.batch for dated in in_time_order(db)]
    rows = mode_rates(store, batch, baseline)
    shown = {batch} | {row.latest.batch for row in rows if isinstance(row.latest, PassRate)}
    newest = next((known for known in reversed(stored) if known.name in shown), None)
    if newest is None:
        return Scorecard(rows, None, 0, free_of_all(_by_mode(rows), None))
    rates = _by_mode(rows) if batch else rates_on(store, newest.name)
    all_modes = _all_modes(store, newest.name, rates)
    if all_modes.audit:
        rows = worst_first([held_to_audit(row, newest.name, all_modes.audit) for row in rows])
    if baseline is None:
        return Scorecard(rows, newest.name, newest.size, all_modes)
    before = _all_modes(store, baseline, rates_on(store, baseline))
    return Scorecard(rows, newest.name, newest.size, all_modes, baseline, before)


def _all_modes(store: Store, batch: str, rates: Mapping[str, PassRate | None]) -> AllModes:
    modes = list_modes(store)
    with store.read() as db:
        return free_of_all(rates, all_mode_audits.current(db, batches.named(db, batch), modes))


def _by_mode(rows: list[ModeRate]) -> dict[str, PassRate | None]:
    return {
        row.mode: row.latest if isinstance(row.latest, PassRate) else None
        for row in rows
        if row.speaks_for_mode
    }


def _rows_of(store: Store, mode: Mode, of_all_judges: list[ModeRate]) -> list[ModeRate]:
    """Put first the judge that speaks for the mode. That is never chosen by the rate that it gives."""
    rows = [row for row in of_all_judges if row.mode == mode.name]
    if not rows:
        rows = [ModeRate(mode.name, "", Undefined("It has no judge yet."))]
    with store.read() as db:
        released = {row.judge for row in rows if releases.latest(db, row.judge)}

    def rank(row: ModeRate) -> tuple[bool, bool, bool]:
        has_verdicts = isinstance(row.latest, PassRate) and row.latest.passed.n > 0
        return isinstance(row.pass_rate, Estimate), row.judge in released, has_verdicts

    rows.sort(key=rank, reverse=True)
    return [replace(row, speaks_for_mode=row is rows[0], definition=mode.criteria.definition) for row in rows]


def _judges_rows(store: Store, batch: str | None, baseline: str | None) -> list[ModeRate]:
    judges = list_judges(store)
    if batch is None:
        return [ModeRate(judge.mode, judge.judge, _latest_rate(store, judge.judge)) for judge in judges]
    if baseline is None:
        return [ModeRate(judge.mode, judge.judge, estimate(store, judge.judge, batch)) for judge in judges]
    with store.read() as db:
        versions = [version_for_batch(db, judge.judge, batches.named(db, batch)) for judge in judges]
        changes = differences_by(db, versions, batch, baseline)
    return [ModeRate(change.batch.mode, change.batch.judge, change.batch, change) for change in changes]


def _latest_rate(store: Store, judge: str) -> PassRate | Undefined:
    return next(iter(trend(store, judge, last=1)), Undefined("Run the judge on a production batch."))
