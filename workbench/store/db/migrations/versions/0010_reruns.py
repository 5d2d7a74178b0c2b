"""The answers to tasks whose ids earlier traces have."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "reruns",
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("task_key", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("trace_key", name=op.f("pk_reruns")),
    )
    op.create_index(op.f("ix_reruns_task_key"), "reruns", ["task_key"])
