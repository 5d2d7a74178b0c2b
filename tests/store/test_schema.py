from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import Table, inspect

from workbench.store.db.schema import TABLE_MODULES, whole_schema


def test_the_migrations_build_the_tables_that_the_code_uses(project):
    project.create()
    with project.write() as db:
        context = MigrationContext.configure(db)
        assert compare_metadata(context, whole_schema()) == []


def test_the_listed_modules_hold_every_table_so_that_deletion_misses_none(sqlite_project):
    """Whatever else this process has imported."""
    sqlite_project.create()
    listed = {each.name for module in TABLE_MODULES for each in vars(module).values() if type(each) is Table}
    stored = inspect(sqlite_project.engine).get_table_names()
    assert listed == set(stored) - {"alembic_version"}
