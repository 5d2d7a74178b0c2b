"""The audits whose labels a restore took away."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    owners = {"mode_id": "modes.id", "batch_id": "batches.id", "baseline_id": "batches.id"}
    op.create_table(
        "lost_audits",
        *(sa.Column(name, sa.Integer(), nullable=False) for name in (*owners, "labels")),
        *(
            sa.ForeignKeyConstraint([name], [owner], name=op.f(f"fk_lost_audits_{name}"), ondelete="CASCADE")
            for name, owner in owners.items()
        ),
        sa.PrimaryKeyConstraint(*owners, name=op.f("pk_lost_audits")),
    )
