"""Brings a database to this program's format."""

from pathlib import Path

from sqlalchemy import Engine

from workbench.core.errors import WorkbenchError
from workbench.store.db.copying import copy_to_file
from workbench.store.db.engines import transaction
from workbench.store.db.migrating import known_formats, migrate, stored_format
from workbench.store.db.sql import now
from workbench.store.db.unfinished import clear_elsewhere
from workbench.store.labelling import counts

DATABASE_FILE = "workbench.db"


def backup_folder(parent: Path, occasion: str = "") -> Path:
    return parent / f"workbench-backup-{now()[:19].replace(':', '')}{occasion}"


def backups_in(parent: Path) -> list[Path]:
    """List the folders that `backup_folder` has named here."""
    return sorted(parent.glob("workbench-backup-*/"))


def bring_up_to_date(engine: Engine, backups: Path) -> None:
    """Migrate an older project after copying it into `backups`, and refuse a newer one untouched."""
    with transaction(engine, writes=False) as db:
        stored = stored_format(db)
    known = known_formats()
    if stored == known[-1]:
        return
    if stored in known:
        clear_elsewhere(backups_in(backups))
        folder = backup_folder(backups, f"-format-{stored}")
        folder.mkdir(mode=0o700, exist_ok=True)
        copy_to_file(engine, folder / DATABASE_FILE)
    elif stored is not None:
        raise WorkbenchError(
            f"This project was saved by a newer Judge Workbench (format {stored}; this one reads up to "
            f"{known[-1]}). Upgrade the program to open it. The project is unchanged."
        )
    with transaction(engine, writes=True) as db:
        migrate(db)
        counts.discard_all(db)  # a revision may change the rows, and a release what is counted
        counts.refresh(db)
