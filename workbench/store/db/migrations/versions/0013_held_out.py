"""The labelled traces that a split gave no part. An older project's wait for its next split."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.create_table(
        "held_out",
        sa.Column("mode_id", sa.Integer(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["mode_id"], ["modes.id"], name=op.f("fk_held_out_mode_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("mode_id", "trace_key", name=op.f("pk_held_out")),
        sqlite_with_rowid=False,
    )
