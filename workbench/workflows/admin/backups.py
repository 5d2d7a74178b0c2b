"""Backing up, restoring and moving a project. A backup is itself a project folder."""

from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.paths import File
from workbench.store.db.copying import copy_rows, copy_to_file, is_sound
from workbench.store.db.database import Store
from workbench.store.db.schema import is_empty
from workbench.store.db.unfinished import clear_elsewhere
from workbench.store.db.upgrade import DATABASE_FILE, backup_folder, backups_in


def backup(store: Store, out: File | None = None) -> str:
    """Take a consistent copy while work goes on, and return where it is."""
    name = copy_to(store, out or backup_folder(Path.cwd()))
    clear_elsewhere(backups_in(Path.cwd()))  # a killed backup with no `out` had another name
    return name


def restore(store: Store, source: File) -> str:
    """Fill this project, which must be new or empty, from a backup."""
    store.user.require_owner("restore a backup")
    saved = Store(source)
    if not saved.exists:
        raise WorkbenchError(f"There is no backup at {saved.name}. Name the folder that `backup` made.")
    if not is_sound(saved.engine):
        raise WorkbenchError(f"The backup at {saved.name} is damaged or empty. Try an earlier one.")
    return copy_to(saved, store.location)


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
        with target.read() as db:
            if not is_empty(db):
                raise WorkbenchError(f"{target.name} already holds a project. Choose a new place.")
        copy_rows(store.engine, target.engine)
    finally:
        target.engine.dispose()
    return target.name
