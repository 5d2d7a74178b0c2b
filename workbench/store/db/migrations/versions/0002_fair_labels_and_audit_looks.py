"""Which labels in the split were picked fairly, an audit's earlier looks, and how replies were read."""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

from workbench.core.hashing import trace_key

revision = "0002"
down_revision = "0001"

_BY_VERDICT = "('flagged', 'audit')"
_HUNTS = "('search', 'similar', 'flagged', 'audit')"


def upgrade() -> None:
    op.create_table(
        "label_offers",
        sa.Column("mode_id", sa.Integer(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("after_label", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["mode_id"], ["modes.id"], name=op.f("fk_label_offers_mode_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("mode_id", "trace_key", name=op.f("pk_label_offers")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "refuted_splits",
        sa.Column("mode_id", sa.Integer(), nullable=False),
        sa.Column("test_round", sa.Integer(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["mode_id"], ["modes.id"], name=op.f("fk_refuted_splits_mode_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("mode_id", "test_round", name=op.f("pk_refuted_splits")),
    )
    op.create_table(
        "reply_readers",
        sa.Column("results", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("results", name=op.f("pk_reply_readers")),
    )
    op.add_column("splits", sa.Column("sampling", sa.Text(), nullable=False, server_default="fair"))
    op.add_column("split_settings", sa.Column("reserve", sa.Float(), nullable=False, server_default="0"))
    op.add_column("audits", sa.Column("earlier_looks", sa.JSON(), nullable=False, server_default="[]"))
    op.execute("UPDATE split_settings SET reserve = test")
    db = op.get_bind()
    _mark_hunted(db)
    _keep_looks(db)
    _count_failures_without_verdict(db)


def _mark_hunted(db: sa.Connection) -> None:
    """Random labels that came after a hunt in their batch count as hunted, until a split has checked them."""

    def found_by(queues: str) -> str:
        picked = f"SELECT mode_id, trace_key FROM final_labels WHERE found_by IN {queues}"
        return f"(mode_id, trace_key) IN ({picked})"

    db.exec_driver_sql(f"UPDATE splits SET sampling = 'hunted' WHERE {found_by(_HUNTS)}")
    db.exec_driver_sql(
        f"""
        UPDATE splits SET sampling = 'hunted' WHERE {found_by("('random')")} AND (mode_id, trace_key) IN (
            SELECT picked.mode_id, picked.trace_key
            FROM (SELECT mode_id, trace_key, MIN(id) AS entry FROM labels GROUP BY mode_id, trace_key) picked
            JOIN members ON members.trace_key = picked.trace_key
            JOIN (
                SELECT mode_id, batch_id, MIN(id) AS entry
                FROM labels JOIN members ON members.trace_key = labels.trace_key
                WHERE queue IN {_HUNTS} GROUP BY mode_id, batch_id
            ) hunt ON hunt.mode_id = picked.mode_id AND hunt.batch_id = members.batch_id
            WHERE picked.entry > hunt.entry
        )
        """
    )
    # A verdict's pick had no chance of test, and one in dev may have been in a test split that was retired.
    retired = "part = 'dev' AND mode_id IN (SELECT id FROM modes WHERE test_round > 1)"
    lost = f"{found_by(_BY_VERDICT)} OR ({retired} AND {found_by(_HUNTS)})"
    db.exec_driver_sql(f"UPDATE splits SET sampling = 'lost' WHERE {lost}")


def _keep_looks(db: sa.Connection) -> None:
    """The look before a top-up was a number of draws in each stratum. It becomes those draws."""
    json = (sa.column(name, sa.JSON) for name in ("design", "sizes", "earlier_looks"))
    audits = sa.table("audits", sa.column("id"), sa.column("mode_id"), *json)
    rounds: dict[int, int] = dict(db.exec_driver_sql("SELECT id, test_round FROM modes").all())
    for audit in db.execute(sa.select(audits)).all():
        design, looks = audit.design | {"test_round": rounds[audit.mode_id]}, []
        if earlier := design.pop("before_top_up", None):
            start, keys = trace_key(f"audit {design['seed']}"), defaultdict(list)
            query = sa.text("SELECT trace_key, stratum FROM audit_draws WHERE audit_id = :id")
            for key, stratum in sorted(
                db.execute(query, {"id": audit.id}), key=lambda row: (row[0] < start, row[0])
            ):
                keys[stratum].append(key)
            looks = [{"sizes": audit.sizes, "keys": {name: keys[name][:n] for name, n in earlier.items()}}]
        db.execute(
            sa.update(audits).where(audits.c.id == audit.id).values(design=design, earlier_looks=looks)
        )


def _count_failures_without_verdict(db: sa.Connection) -> None:
    validations = sa.table("validations", sa.column("id"), sa.column("result", sa.JSON))
    query = "SELECT validation_id, COUNT(*) FROM validated_traces WHERE label = 'fail' GROUP BY validation_id"
    failures: dict[int, int] = dict(db.exec_driver_sql(query).all())
    for id_, result in db.execute(sa.select(validations)).all():
        test = result["test"]
        with_verdict = test["failures_caught"] + test["failures_missed"]
        test["failures_without_verdict"] = max(failures.get(id_, 0) - with_verdict, 0)
        db.execute(sa.update(validations).where(validations.c.id == id_).values(result=result))
