"""Backing up, restoring and moving a project. A backup is itself a project folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.names import unused_name
from workbench.core.paths import File
from workbench.core.plain import counted
from workbench.store.admin import invites
from workbench.store.data import batches
from workbench.store.data.batches import Batch
from workbench.store.db.copying import copy_to_file, is_sound, overwrite_rows
from workbench.store.db.database import Store
from workbench.store.db.engines import transaction
from workbench.store.db.schema import is_empty
from workbench.store.db.unfinished import clear_elsewhere
from workbench.store.db.upgrade import DATABASE_FILE, backup_folder, backups_in
from workbench.workflows.runs.background import active_jobs


def backup(store: Store, out: File | None = None) -> str:
    """Take a consistent copy while work goes on, and return where it is."""
    name = copy_to(store, out or _new_backup_folder())
    clear_elsewhere(backups_in(Path.cwd()))  # a killed backup with no `out` had another name
    return name


def list_backups(store: Store) -> list[Path]:
    store.user.require_owner("see the backups")
    return backups_near(store)


def backups_near(store: Store) -> list[Path]:
    """List the backups that were taken with no place named, or before an upgrade, newest first."""
    folders = {*backups_in(Path.cwd()), *backups_in(store.folder or Path.cwd())}
    whole = [folder for folder in folders if (folder / DATABASE_FILE).exists()]
    return sorted(whole, key=lambda folder: folder.name, reverse=True)


def holds_work(store: Store) -> bool:
    with store.read() as db:
        return not is_empty(db)


def restore(store: Store, source: File) -> str:
    """Fill this project, which must be new or empty, from a backup."""
    with _opened_backup(store, source) as saved:
        return copy_to(saved, store.location)


def restore_warnings(store: Store, source: File) -> list[str]:
    """Say which batches a restore would bring back or remove, and whose links it would let in."""
    # Not `read`, which would upgrade an older backup that is only being looked at.
    with _opened_backup(store, source) as saved, transaction(saved.engine, writes=False) as old:
        then, invited = batches.listed(old), invites.listed(old)
    store.create()
    with store.read() as db:
        now, has_invites = batches.listed(db), bool(invites.listed(db))
    returning, leaving = _only_in(then, now), _only_in(now, then)
    let_in = ", ".join(invite.name for invite in invited if not invite.revoked)
    warnings = []
    if returning:
        warnings.append(f"The backup brings back {returning}. Delete again any that was erased for privacy.")
    if leaving:
        warnings.append(f"The backup lacks {leaving}, which a restore removes.")
    if let_in and not has_invites:
        warnings.append(f"The backup's invite links let in {let_in}. Revoke any that should no longer work.")
    return warnings


def replace_with_backup(store: Store, source: File) -> str | None:
    """Restore a backup over this project, whose invites stay. Its work is backed up first: return where."""
    with _opened_backup(store, source) as saved:
        if saved.name == store.name:
            raise WorkbenchError("That is this project itself. Choose a backup of it.")
        store.create()
        if active_jobs(store):  # its results would land on the restored judges
            raise WorkbenchError("A run is under way. Let it finish or cancel it, then restore.")
        with saved.read() as old, store.write() as new:
            way_back = None
            if not is_empty(new):  # copied under the lock, so that no label falls between the two
                way_back = copy_to(store, _new_backup_folder("-before-restore"))
            overwrite_rows(old, new)
    return way_back


def restored_sentence(way_back: str | None) -> str:
    if way_back is None:
        return "Restored the backup."
    return f"Restored the backup. To undo that, restore {way_back}"


def copy_to(store: Store, location: File) -> str:
    """Copy the whole project to a new folder or an empty Postgres database, and return its name."""
    store.user.require_owner("copy the project")
    with store.read():
        target = Store(location)
    if target.folder and not target.exists:
        target.make_folder()
        copy_to_file(store.engine, target.folder / DATABASE_FILE)
        return target.name
    try:
        with store.read() as old, target.write() as new:
            if not is_empty(new):
                raise WorkbenchError(f"{target.name} already holds a project. Choose a new place.")
            overwrite_rows(old, new)
    finally:
        target.engine.dispose()
    return target.name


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


def _new_backup_folder(occasion: str = "") -> str:
    taken = [str(folder) for folder in backups_in(Path.cwd())]
    return unused_name(str(backup_folder(Path.cwd(), occasion)), taken, "-")
