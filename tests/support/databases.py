"""Cheap new databases. Thousands of tests start one, and each would repeat the same work."""

from contextlib import contextmanager
from uuid import uuid4

from sqlalchemy import Engine, event

from workbench.store.db import engines, migrating, upgrade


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


def speed_up(monkeypatch):
    monkeypatch.setattr(upgrade, "migrate", _ReplayedMigrations())
    # Only a power cut would tell the difference. Processes that a test starts keep the real setting.
    monkeypatch.setattr(engines, "_PRAGMAS", engines._PRAGMAS + "PRAGMA synchronous = OFF;")
    shared = {"compiled_cache": _CompiledStatements()}
    event.listen(Engine, "engine_connect", lambda db: db.execution_options(**shared))


class _ReplayedMigrations:
    """Runs the migrations on the first empty SQLite file, and sends the same statements to later ones."""

    def __init__(self):
        self.statements = None

    def __call__(self, db):
        if db.dialect.name != "sqlite" or migrating.stored_format(db):
            migrating.migrate(db)
        elif self.statements:
            for statement, parameters in self.statements:
                db.connection.driver_connection.execute(statement, parameters)
        else:
            sent = []
            event.listen(db, "before_cursor_execute", lambda *call: sent.append(call[2:4]))
            migrating.migrate(db)
            self.statements = list(sent)


class _CompiledStatements(dict):
    """SQLAlchemy's cache, for all engines. Its own keys start with one engine's dialect object."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)
