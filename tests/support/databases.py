"""Cheap new databases. Thousands of tests start one, and each would repeat the same work."""

import shutil
from contextlib import contextmanager
from copy import copy
from functools import partial
from pathlib import Path
from uuid import uuid4

from sqlalchemy import create_engine

from workbench import Project
from workbench.store.db import database, engines, upgrade

_TABLES_WITH_ROWS = """
    SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'
    AND relname != 'alembic_version' AND pg_relation_size(oid) > 0
"""
_RESTART_SEQUENCES = "SELECT setval(oid, 1, false) FROM pg_class WHERE relkind = 'S'"
# What emptying the tables would not put back: the format, the schema, and the planner's statistics.
_SHAPE = """
    SELECT (SELECT version_num FROM alembic_version),
        array_agg((oid, relnatts, reltuples > 0)::text ORDER BY oid)
    FROM pg_class WHERE relnamespace = 'public'::regnamespace
"""


def speed_up(monkeypatch, folder):
    first = Project(folder)
    first.create()
    first.engine.dispose()  # which folds the log into the file
    monkeypatch.setattr(database, "bring_up_to_date", partial(_copied_or_migrated, first.engine.url.database))
    # Only a power cut would tell the difference. Processes that a test starts keep the real setting.
    monkeypatch.setattr(engines, "_PRAGMAS", engines._PRAGMAS + "PRAGMA synchronous = OFF;")
    shared = {"compiled_cache": _CompiledStatements()}
    monkeypatch.setattr(engines, "create_engine", partial(create_engine, execution_options=shared))


@contextmanager
def postgres_database(server, template="template1"):
    """Yields the URL of a new database, and drops it afterwards."""
    import psycopg

    name = f"test_{uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        try:
            yield f"{server}/{name}"
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def empty_postgres_projects(server, template):
    """Yields projects without end. Emptying a database is far quicker than making one, so it is reused."""
    while True:
        with postgres_database(server, template) as url:
            project = Project(url)
            as_new = shape = _emptied(project.engine)
            try:
                while shape == as_new:
                    yield copy(project)
                    shape = _emptied(project.engine)
            finally:
                project.engine.dispose()


def _emptied(engine):
    """Deletes every row, and returns the shape of what is left."""
    with engines.transaction(engine, writes=True) as db:
        shape = db.exec_driver_sql(_SHAPE).one()
        tables = db.exec_driver_sql(_TABLES_WITH_ROWS).scalars().all()
        db.exec_driver_sql("SET LOCAL session_replication_role = replica")  # which checks no foreign keys
        db.exec_driver_sql(";".join([_RESTART_SEQUENCES, *(f"DELETE FROM {name}" for name in tables)]))
    if tables:
        with engines.autocommit(engine) as db:
            db.exec_driver_sql(f"VACUUM {', '.join(tables)}")
    return shape


def _copied_or_migrated(migrated_file, engine, backups):
    """Starts a new SQLite file as a copy of one that the migrations have made."""
    if engine.name == "sqlite" and not Path(engine.url.database).exists():
        shutil.copyfile(migrated_file, engine.url.database)
    upgrade.bring_up_to_date(engine, backups)


class _CompiledStatements(dict):
    """SQLAlchemy's cache, for all engines. Its own keys start with one engine's dialect object."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)
