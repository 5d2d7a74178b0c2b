"""One split for all failure modes, and what renaming or removing a mode leaves behind."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "parts",
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("part", sa.Text(), nullable=True),
        sa.Column("cluster", sa.Text(), nullable=False),
        sa.Column("sampling", sa.Text(), nullable=False),
        sa.Column("is_surplus", sa.Boolean(), nullable=False),
        sa.Column("reserve", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("trace_key", name=op.f("pk_parts")),
        sqlite_with_rowid=False,
    )
    _share_parts()
    op.execute("ALTER TABLE split_settings DROP COLUMN reserve")
    with op.batch_alter_table("splits", table_kwargs={"sqlite_with_rowid": False}) as splits:
        splits.alter_column("part", existing_type=sa.Text(), nullable=True)
    op.create_table(
        "former_mode_names",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("mode_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["mode_id"], ["modes.id"], name=op.f("fk_former_mode_names_mode_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_former_mode_names")),
    )
    op.create_table(
        "worn_tests",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("openings", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_worn_tests")),
    )
    op.create_table(
        "worn_traces",
        sa.Column("worn_test_id", sa.Integer(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["worn_test_id"], ["worn_tests.id"], name=op.f("fk_worn_traces_worn_test_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("worn_test_id", "trace_key", name=op.f("pk_worn_traces")),
        sqlite_with_rowid=False,
    )


def _share_parts() -> None:
    """Each mode keeps its parts. A trace that is sealed in one and open in another joins no further mode."""
    disputed = "MAX(part) = 'test' AND MAX(NULLIF(part, 'test')) IS NOT NULL"
    op.execute(
        f"""
        INSERT INTO parts (trace_key, part, cluster, sampling, is_surplus, reserve)
        SELECT
            trace_key,
            CASE WHEN {disputed} THEN NULL ELSE MIN(part) END,
            MIN(cluster),
            MAX(sampling),
            FALSE,
            COALESCE(MAX(CASE WHEN sampling = 'hunted' THEN reserve END), 0)
        FROM splits LEFT JOIN split_settings USING (mode_id)
        GROUP BY trace_key
        """
    )
