"""Backing up and moving a project. A backup is itself a project folder."""

from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.names import unused_name
from workbench.core.paths import File
from workbench.store.db.copying import copy_to_file, overwrite_rows
from workbench.store.db.database import Store
from workbench.store.db.schema import is_empty
from workbench.store.db.unfinished import clear_elsewhere
from workbench.store.db.upgrade import DATABASE_FILE, backup_folder, backups_in


def backup(store: Store, out: File | None = None) -> str:
    """Take a consistent copy while work goes on, and return where it is."""
    name = copy_to(store, out or new_backup_folder())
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


def new_backup_folder(occasion: str = "") -> str:
    taken = [str(folder) for folder in backups_in(Path.cwd())]
    return unused_name(str(backup_folder(Path.cwd(), occasion)), taken, "-")
