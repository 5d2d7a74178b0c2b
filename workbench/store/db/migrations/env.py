"""Alembic's entry point. The connection comes from `store.db.migrating`, inside its transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], render_as_batch=True)
context.run_migrations()
