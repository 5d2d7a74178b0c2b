"""An outcome keeps the score behind its verdict. A scorer's earlier outcomes have it in their critiques."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("outcomes", sa.Column("score", sa.Float(), nullable=True))
    op.add_column("outcomes", sa.Column("lower_is_better", sa.Boolean(), nullable=True))
    db = op.get_bind()
    versions = sa.table("judge_versions", sa.column("id"), sa.column("spec", sa.JSON))
    read = sa.text(
        "SELECT trace_key, substr(critique, 1, 30) FROM outcomes "
        "WHERE version_id = :version AND result IN ('pass', 'fail')"
    )
    write = sa.text("UPDATE outcomes SET score = :score WHERE version_id = :version AND trace_key = :key")
    for version, spec in db.execute(sa.select(versions)).all():
        if not spec.get("rubric"):
            continue
        stated = (
            (key, re.match(r"Score: (\S+)", text)) for key, text in db.execute(read, {"version": version})
        )
        scores = [
            {"version": version, "key": key, "score": float(score[1])} for key, score in stated if score
        ]
        if scores:
            db.execute(write, scores)
