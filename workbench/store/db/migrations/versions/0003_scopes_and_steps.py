"""What a failure mode judges, and the first wrong step of a Fail."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("modes", sa.Column("scope", sa.Text(), nullable=False, server_default="answer"))
    op.add_column("labels", sa.Column("step", sa.Integer(), nullable=True))
    op.add_column("final_labels", sa.Column("step", sa.Integer(), nullable=True))
