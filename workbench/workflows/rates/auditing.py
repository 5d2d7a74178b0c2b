"""Drawing an audit of a batch, and topping it up."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from workbench.calibration.audit_state import Audit, AuditDecision, undrawn
from workbench.calibration.looks import ROUNDS
from workbench.calibration.observed import SAMPLE
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.planning import FEWEST_AUDIT_LABELS, MOST_LABELS, audit_option, checked_width
from workbench.calibration.strata import allocate, doubt_cutoffs
from workbench.core.blind_ids import blind_id
from workbench.core.errors import WorkbenchError
from workbench.core.hashing import digest
from workbench.core.labels import Mode, Queue
from workbench.core.paths import File
from workbench.core.verdicts import Verdict
from workbench.formats.exports import write_sheet
from workbench.formats.writing import check_writable, written
from workbench.reports.planning import points
from workbench.store.data import batches, traces
from workbench.store.data.batches import Batch
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, outcomes
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.store.rates import audit_design, audits, samples
from workbench.store.rates.audit_design import Design
from workbench.workflows.judges.releasing import version_for_batch
from workbench.workflows.rates.audit_rounds import draw_rounds, store_draws
from workbench.workflows.rates.auditing_differences import DrawnPairs, audit_difference
from workbench.workflows.rates.estimating import pass_rate_of

FEWEST_FOR_FINER_STRATA = 60  # labels; fewer are spread too thin over four strata


@dataclass(frozen=True, slots=True)
class DrawnAudit:
    """The ids are in mixed order, which says nothing of their verdicts."""

    result: PassRate
    ids: Sequence[str]
    unlabelled_ids: Sequence[str]

    @property
    def decision(self) -> AuditDecision | None:
        """Where the pass rate stands to the limit that the audit is to decide, once that is known."""
        return self.result.planned_audit.decision

    def as_json(self) -> dict[str, Any]:
        return self.result.as_json() | {
            name: getattr(self, name) for name in ("decision", "ids", "unlabelled_ids")
        }


def audit(
    store: Store,
    judge: str,
    batch: str,
    *,
    labels: int | None = None,
    width: float | None = None,
    decide: float | None = None,
    baseline: str | None = None,
    seed: int | None = None,
    finer_strata: bool = True,
    out: File | None = None,
) -> DrawnAudit | DrawnPairs:
    """Draw a stratified sample of the batch, and put it in the experts' blind queue.

    Give the number of `labels` in all, or the `width` that the interval should have. Asking for more than
    the batch's audit has tops it up. Or give a pass rate to `decide`: the audit then asks for labels in
    rounds, until the rate is clearly above or below it. With none of these, this shows the audit as it
    stands. `out` names a file for the draws that need a label, to fill in and import.

    With a `baseline` that ran the same tasks, it audits the difference instead: it draws tasks whose answer
    changed, and both answers of each get a label.
    """
    if labels is not None and width is not None:
        raise WorkbenchError("Give a number of labels or a target width, not both.")
    if decide is not None and (labels is not None or width is not None):
        raise WorkbenchError("An audit until decided sizes its own rounds. Give no labels or width with it.")
    if decide is not None and baseline is not None:
        raise WorkbenchError("A limit is for one batch's pass rate. With a baseline, give labels or a width.")
    if decide is not None and not 0 < decide < 1:
        raise WorkbenchError(f"A limit lies between 0% and 100%, and 0.85 is 85%. Got {decide}.")
    if labels is not None and labels not in range(FEWEST_AUDIT_LABELS, MOST_LABELS + 1):
        raise WorkbenchError(f"An audit takes from {FEWEST_AUDIT_LABELS} to {MOST_LABELS:,} labels.")
    if out is not None:
        store.user.require_owner("name a file on the server")
        check_writable(Path(out))
    with store.read() as db:
        version = version_for_batch(db, judge, batches.named(db, batch))
    drawn: DrawnAudit | DrawnPairs
    if baseline is not None:
        drawn = audit_difference(store, version, batch, baseline, labels, width, seed)
    elif decide is None:
        drawn = _draw(store, version, batch, labels, width, seed, finer_strata=finer_strata)
    else:
        drawn = _draw_until_decided(store, version, batch, decide, seed, finer_strata=finer_strata)
    if out is not None:
        _write_sheet(store, drawn, Path(out))
    return drawn


def audit_sheet_bytes(
    store: Store, judge: str, batch: str, suffix: str, baseline: str | None = None
) -> bytes:
    """Return the file that `audit` writes to `out`, for a download."""
    return written(suffix, partial(_write_sheet, store, audit(store, judge, batch, baseline=baseline)))[0]


def _write_sheet(store: Store, drawn: DrawnAudit | DrawnPairs, out: Path) -> None:
    rate = drawn.result.batch if isinstance(drawn, DrawnPairs) else drawn.result
    with store.read() as db:
        mode, by_id = modes.named(db, rate.mode), traces.by_id(db, drawn.unlabelled_ids)
    rows = [by_id[id_] for id_ in drawn.unlabelled_ids]
    if isinstance(drawn, DrawnPairs):
        rows = [trace._replace(id=blind_id(trace.id)) for trace in rows]
    write_sheet(out, mode, rows, Queue.AUDIT)


def _draw(
    store: Store,
    version: Version,
    batch_name: str,
    labels: int | None,
    width: float | None,
    seed: int | None,
    *,
    finer_strata: bool,
) -> DrawnAudit:
    with store.read() as db:
        mode, batch = modes.named(db, version.mode), batches.named(db, batch_name)
        result, design = pass_rate_of(db, version, batch), audits.design_of(db, mode, batch)
        if design:
            design.check_seed(seed)
        so_far = result.planned_audit
        if design is None:
            if labels is None and width is None:
                raise WorkbenchError(
                    "This batch has no audit yet. Give a number of labels, a width or a limit."
                )
            enough = (labels or _labels_for(width, so_far)) >= FEWEST_FOR_FINER_STRATA
            design = _design(db, mode, version, batch, result, seed or 0, finer=finer_strata and enough)
        elif labels is None and width is None:
            return _drawn(db, mode, version, batch)
        sizes = audit_design.stratum_sizes(db, mode, batch, design)
        basis = so_far if so_far.drawn and not so_far.late else undrawn(sizes, design.mistakes)
        budget = max(labels or _labels_for(width, basis), so_far.drawn)
        if budget == so_far.drawn > 0 and not so_far.late:
            return _drawn(db, mode, version, batch)
        drawn = audit_design.draw(db, mode, batch, design, allocate(sizes, design.mistakes, budget))
    with store.write() as db:
        store_draws(db, mode, batch, design, sizes, drawn, store.user.name)
        return _drawn(db, mode, version, batch)


def _draw_until_decided(
    store: Store, version: Version, batch_name: str, limit: float, seed: int | None, *, finer_strata: bool
) -> DrawnAudit:
    with store.read() as db:
        mode, batch = modes.named(db, version.mode), batches.named(db, batch_name)
        design, drawn = audits.design_of(db, mode, batch), None
        if design:
            design.check_seed(seed)
        if design is None:
            result = pass_rate_of(db, version, batch)
            design = replace(
                _design(db, mode, version, batch, result, seed or 0, finer=finer_strata), limit=limit
            )
            sizes = audit_design.stratum_sizes(db, mode, batch, design)
            drawn = audit_design.draw(
                db, mode, batch, design, allocate(sizes, design.mistakes, ROUNDS[0].labels)
            )
    with store.write() as db:
        if drawn is not None and audits.design_of(db, mode, batch) is None:
            store_draws(db, mode, batch, design, sizes, drawn, store.user.name)
        audits.set_limit(db, mode, batch, limit)
    draw_rounds(store, mode, batch)
    with store.read() as db:
        now = _drawn(db, mode, version, batch)
    if now.decision and now.result.planned_audit.waiting == now.result.planned_audit.tied:
        return replace(now, unlabelled_ids=[])  # the skips and ties need no label any more
    return now


def _drawn(db: Db, mode: Mode, version: Version, batch: Batch) -> DrawnAudit:
    unlabelled = audits.drawn_ids(db, mode, batch)
    ids = sorted(unlabelled, key=digest)
    return DrawnAudit(pass_rate_of(db, version, batch), ids, [id_ for id_ in ids if unlabelled[id_]])


def _labels_for(width: float | None, so_far: Audit) -> int:
    assert width is not None
    option = audit_option(so_far, checked_width(width))
    if option.more is None:
        raise WorkbenchError(
            f"An audit of this batch cannot reach a width of {points(width)}: "
            f"{so_far.drawn + option.most:,} labels would give about {points(option.width)}. Choose a wider "
            "target."
        )
    return so_far.drawn + option.more


def _design(
    db: Db, mode: Mode, version: Version, batch: Batch, result: PassRate, seed: int, *, finer: bool
) -> Design:
    if result.tally.unjudged == result.size:
        raise WorkbenchError(
            f"{version.judge!r} has no verdict on {batch.name!r} to guide an audit. Run it first."
        )
    guide = f"the verdicts of {version.judge!r}, version {version.number}"
    plain = Design(guide, version.id, seed, result.planned_audit.mistakes, test_round=mode.test_round)
    if not finer:
        return plain
    risks = defaultdict(list)
    for sampled in samples.with_verdicts(db, mode, version, batch, SAMPLE):
        if sampled.risk is not None:
            risks[sampled.verdict].append(sampled.risk)
    cutoffs = doubt_cutoffs(risks[Verdict.PASS], risks[Verdict.FAIL])
    if cutoffs:
        return replace(plain, guide=f"{guide}, and how sure it was", cutoffs=cutoffs)
    for other in judge_versions.listed(db, mode):
        tally = outcomes.tally(db, other, batch)
        if other.judge != version.judge and tally.passed and tally.flagged and not tally.unjudged:
            guide = f"{guide}, and whether {other.judge!r} agrees"
            return replace(plain, guide=guide, second_version_id=other.id)
    return plain
