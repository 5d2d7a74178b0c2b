"""Audits of the difference between two batches. An audit's design may now hold a limit to decide."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    owners = {"mode_id": "modes.id", "batch_id": "batches.id", "baseline_id": "batches.id"}
    op.create_table(
        "paired_audits",
        sa.Column("id", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in owners),
        sa.Column("design", sa.JSON(), nullable=False),
        sa.Column("looks", sa.JSON(), nullable=False),
        *(
            sa.ForeignKeyConstraint(
                [name], [target], name=op.f(f"fk_paired_audits_{name}"), ondelete="CASCADE"
            )
            for name, target in owners.items()
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_paired_audits")),
        sa.UniqueConstraint(*owners, name=op.f("uq_paired_audits_mode_id_batch_id_baseline_id")),
    )
