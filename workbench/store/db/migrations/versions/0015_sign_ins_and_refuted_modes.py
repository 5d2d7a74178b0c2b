"""The owner's signed-in browsers, and the refutation that a removed failure mode leaves behind."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "owner_sign_ins",
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.Column("created", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("token_hash", name=op.f("pk_owner_sign_ins")),
    )
    op.add_column("worn_tests", sa.Column("refuted_mode", sa.Text(), nullable=True))
