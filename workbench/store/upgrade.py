"""Brings a database to this program's format, through Alembic."""

from pathlib import Path

from sqlalchemy import Engine, inspect

from workbench.core.errors import WorkbenchError
from workbench.store.engines import transaction
from workbench.store.sql import Db

MIGRATIONS = Path(__file__).with_name("migrations")


def _known_formats() -> list[str]:
    """Read from the file names, because importing Alembic would slow every command."""
    return sorted(file.name.partition("_")[0] for file in MIGRATIONS.glob("versions/[0-9]*.py"))


def stored_format(db: Db) -> str | None:
    if not inspect(db).has_table("alembic_version"):
        return None
    return db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def migrate(db: Db, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)


def bring_up_to_date(engine: Engine, backups: Path) -> None:
    with transaction(engine, writes=False) as db:
        stored = stored_format(db)
    known = _known_formats()
    if stored == known[-1]:
        return
    if stored is not None and stored not in known:
        raise WorkbenchError(
            f"This project was saved by a newer Judge Workbench (format {stored}; this one reads up to "
            f"{known[-1]}). Upgrade the program to open it. The project is unchanged."
        )
    with transaction(engine, writes=True) as db:
        migrate(db)
