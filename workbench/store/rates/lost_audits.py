"""Audits whose labels a restore took away. What each measured has no figure until it is as large again."""

from sqlalchemy import Column, Integer, Table, select

from workbench.calibration.audit_state import Audit
from workbench.calibration.paired_audit import PairedAudit
from workbench.core.labels import Mode
from workbench.store.data.batches import Batch
from workbench.store.db.sql import Db, metadata, owned_by, replace_rows

lost_audits = Table(
    "lost_audits",
    metadata,
    owned_by("mode_id", "modes.id", primary_key=True),
    owned_by("batch_id", "batches.id", primary_key=True),
    owned_by("baseline_id", "batches.id", primary_key=True),  # the batch itself, unless it is of a difference
    Column("labels", Integer, nullable=False),
)


def save(db: Db, mode: Mode, batch: Batch, baseline: Batch, labels: int) -> None:
    replace_rows(db, lost_audits, [(mode.id, batch.id, baseline.id, labels)])


def of_mode(db: Db, mode: Mode) -> list[tuple[int, int]]:
    """List the ids of each one's batch and baseline."""
    query = select(*lost_audits.c["batch_id", "baseline_id"]).where(lost_audits.c.mode_id == mode.id)
    return [(batch_id, baseline_id) for batch_id, baseline_id in db.execute(query)]


def labels_owed(db: Db, mode: Mode, batch: Batch, baseline: Batch, audit: Audit | PairedAudit | None) -> int:
    """Return how many labels the lost audit had, or 0 if there is none or this `audit` makes up for it."""
    row = lost_audits.c
    this = (row.mode_id == mode.id, row.batch_id == batch.id, row.baseline_id == baseline.id)
    labels = db.scalar(select(row.labels).where(*this)) or 0
    if is_made_up_by(audit, labels):
        return 0
    return labels


def is_made_up_by(audit: Audit | PairedAudit | None, labels: int) -> bool:
    """Whether the audit has so many labels, or all that it can have."""
    return not labels or (audit is not None and labels_in(audit) >= min(labels, audit.drawable))


def labels_in(audit: Audit | PairedAudit | None) -> int:
    return max(audit.drawn - audit.waiting + audit.tied, 0) if audit else 0
