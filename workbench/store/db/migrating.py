"""The format versions of the database, and Alembic's steps between them."""

from pathlib import Path

from sqlalchemy import inspect

from workbench.store.db.sql import Db

MIGRATIONS = Path(__file__).with_name("migrations")


def known_formats() -> list[str]:
    """List the formats from the file names, because importing Alembic would slow every command."""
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
