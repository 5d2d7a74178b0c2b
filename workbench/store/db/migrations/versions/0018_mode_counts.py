"""Running counts of each failure mode's labels and split. They are counted once the upgrade is done."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.create_table(
        "mode_counts",
        sa.Column("mode_id", sa.Integer(), nullable=False),
        sa.Column("meaning", sa.Integer(), nullable=False),
        sa.Column("cells", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["mode_id"], ["modes.id"], name=op.f("fk_mode_counts_mode_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("mode_id", name=op.f("pk_mode_counts")),
    )
