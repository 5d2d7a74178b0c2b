from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from workbench.store.schema import whole_schema


def test_the_migrations_build_the_tables_that_the_code_uses(project):
    project.create()
    with project.write() as db:
        assert compare_metadata(MigrationContext.configure(db), whole_schema()) == []
