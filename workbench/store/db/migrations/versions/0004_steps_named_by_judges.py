"""The first wrong step that a judge names with a Fail."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("outcomes", sa.Column("step", sa.Integer(), nullable=True))
