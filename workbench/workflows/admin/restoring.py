"""Restoring a backup, into an empty project or over one that holds work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from workbench.core.errors import WorkbenchError
from workbench.core.paths import File
from workbench.core.plain import counted
from workbench.store.admin import invites
from workbench.store.data import batches
from workbench.store.data.batches import Batch
from workbench.store.db.copying import is_sound, overwrite_rows
from workbench.store.db.database import Store
from workbench.store.db.deletion import scrub
from workbench.store.db.engines import transaction
from workbench.store.db.losses import lost_work
from workbench.store.db.schema import is_empty
from workbench.workflows.admin.backups import copy_to, new_backup_folder
from workbench.workflows.admin.lasting_evidence import keep_evidence
from workbench.workflows.runs.background import active_jobs

WHAT_STAYS = (
    "Every look at a test split stays in its log, and a test split that an audit found misleading stays "
    "refuted. A batch whose audit loses labels has no pass rate until it is audited again. Invites stay as "
    "they are."
)


@dataclass(frozen=True, slots=True)
class Restored:
    backup: str | None  # of the work that was replaced
    warnings: list[str]  # those of `restore_warnings`
    kept: list[str]  # in sentences, the evidence that has outlived the restore

    @property
    def in_words(self) -> str:
        undo = [f"To undo the restore, restore {self.backup}"] if self.backup else []
        return "\n".join(["Restored the backup.", *self.warnings, *self.kept, *undo])


def holds_work(store: Store) -> bool:
    if not store.exists:
        return False
    with store.read() as db:
        return not is_empty(db)


def restore(store: Store, source: File) -> str:
    """Fill this project, which must be new or empty, from a backup."""
    with _opened_backup(store, source) as saved:
        return copy_to(saved, store.location)


def restore_warnings(store: Store, source: File) -> list[str]:
    """Say what a restore would bring back or take away, and whose links it would let in."""
    # Not `read`, which would upgrade an older backup that is only being looked at.
    with _opened_backup(store, source) as saved, transaction(saved.engine, writes=False) as old:
        store.create()
        with store.read() as db:
            then, now = batches.listed(old), batches.listed(db)
            invited = [] if invites.listed(db) else invites.listed(old)
            lost = lost_work(db, old)
    returning, leaving = _only_in(then, now), _only_in(now, then)
    work = ", ".join(counted(count, noun) for noun, count in lost.items() if count)
    let_in = ", ".join(invite.name for invite in invited if not invite.revoked)
    warnings = []
    if returning:
        warnings.append(f"The backup brings back {returning}. Delete again any that was erased for privacy.")
    if leaving:
        warnings.append(f"The backup lacks {leaving}, which a restore removes.")
    if work:
        warnings.append(f"A restore takes away the work that the backup lacks, including {work}.")
    if let_in:
        warnings.append(f"The backup's invite links let in {let_in}. Revoke any that should no longer work.")
    return warnings


def replace_with_backup(store: Store, source: File) -> Restored:
    """Restore a backup over this project, after backing up its work.

    Its invites stay. So do the openings of its test splits, and the doubts that its audits raised.
    """
    with _opened_backup(store, source) as saved:
        if saved.name == store.name:
            raise WorkbenchError("That is this project itself. Choose a backup of it.")
        store.create()
        if active_jobs(store):  # its results would land on the restored judges
            raise WorkbenchError("A run is under way. Let it finish or cancel it, then restore.")
        warnings = restore_warnings(store, source)
        # `before` sees the project as it was until `after` commits.
        with saved.read() as old, store.write() as after, store.read() as before:
            way_back = None
            if not is_empty(before):  # copied under the lock, so that no label falls between the two
                way_back = copy_to(store, new_backup_folder("-before-restore"))
            overwrite_rows(old, after)
            kept = keep_evidence(before, after, store.user.name)
    scrub(store.engine)
    return Restored(way_back, warnings, kept)


def _only_in(these: list[Batch], others: list[Batch]) -> str:
    """Name the batches that the others lack. Times tell a batch from a later one of the same name."""
    known = {(batch.name, batch.time) for batch in others}
    lacking = [batch for batch in these if (batch.name, batch.time) not in known]
    return ", ".join(f"{batch.name!r} ({counted(batch.size, 'trace')})" for batch in lacking)


@contextmanager
def _opened_backup(store: Store, source: File) -> Iterator[Store]:
    store.user.require_owner("restore a backup")
    saved = Store(source)
    if not saved.exists:
        raise WorkbenchError(f"There is no backup at {saved.name}. Name the folder that a backup made.")
    try:
        if not is_sound(saved.engine):
            raise WorkbenchError(f"The backup at {saved.name} is damaged or empty. Try an earlier one.")
        yield saved
    finally:
        saved.engine.dispose()  # or its cache would stay in a server's memory
