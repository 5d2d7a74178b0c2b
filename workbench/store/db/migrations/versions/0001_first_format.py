"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "batches",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("time", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_batches")),
        sa.UniqueConstraint("name", name=op.f("uq_batches_name")),
    )
    op.create_table(
        "comparisons",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_comparisons")),
        sa.UniqueConstraint("name", name=op.f("uq_comparisons_name")),
    )
    op.create_table(
        "invites",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("created", sa.Text(), nullable=False),
        sa.Column("revoked", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_invites")),
        sa.UniqueConstraint("token_hash", name=op.f("uq_invites_token_hash")),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("time", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("done", sa.Integer(), nullable=False),
        sa.Column("total", sa.Integer(), nullable=True),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("result", sa.JSON(), nullable=True),
        sa.Column("limits", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_jobs")),
    )
    op.create_index(op.f("ix_jobs_subject"), "jobs", ["subject"], unique=False)
    op.create_table(
        "modes",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("reason_on_fail", sa.Boolean(), nullable=False),
        sa.Column("overlap", sa.Float(), nullable=False),
        sa.Column("labellers_per_overlap", sa.Integer(), nullable=False),
        sa.Column("test_round", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_modes")),
        sa.UniqueConstraint("name", name=op.f("uq_modes_name")),
    )
    op.create_table(
        "replies",
        sa.Column("request", sa.Text(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("reply", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("request", "trace_key", name=op.f("pk_replies")),
    )
    op.create_table(
        "scorers",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("spec", sa.JSON(), nullable=False),
        sa.Column("current", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_scorers")),
        sa.UniqueConstraint("name", "fingerprint", name=op.f("uq_scorers_name_fingerprint")),
    )
    op.create_table(
        "site",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_site")),
    )
    op.create_table(
        "ticket_keys",
        sa.Column("key", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_ticket_keys")),
    )
    op.create_table(
        "traces",
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("content_hash", sa.Text(), nullable=False),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=True),
        sa.Column("details", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_traces")),
    )
    op.create_table(
        "audits",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("mode_id", sa.Integer(), nullable=False),
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("design", sa.JSON(), nullable=False),
        sa.Column("sizes", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["batch_id"], ["batches.id"], name=op.f("fk_audits_batch_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["mode_id"], ["modes.id"], name=op.f("fk_audits_mode_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_audits")),
        sa.UniqueConstraint("mode_id", "batch_id", name=op.f("uq_audits_mode_id_batch_id")),
    )
    op.create_table(
        "comparison_outputs",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("comparison_id", sa.Integer(), nullable=False),
        sa.Column("system", sa.Text(), nullable=False),
        sa.Column("question_id", sa.Text(), nullable=False),
        sa.Column("given_id", sa.Text(), nullable=False),
        sa.Column("task_inputs", sa.Text(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["comparison_id"],
            ["comparisons.id"],
            name=op.f("fk_comparison_outputs_comparison_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_comparison_outputs")),
        sa.UniqueConstraint(
            "comparison_id",
            "system",
            "question_id",
            name=op.f("uq_comparison_outputs_comparison_id_system_question_id"),
        ),
    )
    op.create_table(
        "criteria",
        sa.Column("mode_id", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("meaning", sa.Integer(), nullable=False),
        sa.Column("definition", sa.Text(), nullable=False),
        sa.Column("exclusions", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("time", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["mode_id"], ["modes.id"], name=op.f("fk_criteria_mode_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("mode_id", "version", name=op.f("pk_criteria")),
    )
    op.create_table(
        "final_labels",
        sa.Column("mode_id", sa.Integer(), nullable=False),
        sa.Column("meaning", sa.Integer(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("verdict", sa.Text(), nullable=True),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("passes", sa.Integer(), nullable=False),
        sa.Column("fails", sa.Integer(), nullable=False),
        sa.Column("adjudicated", sa.Boolean(), nullable=False),
        sa.Column("found_by", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["mode_id"], ["modes.id"], name=op.f("fk_final_labels_mode_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("mode_id", "meaning", "trace_key", name=op.f("pk_final_labels")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "judges",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("mode_id", sa.Integer(), nullable=False),
        sa.Column("current_number", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["mode_id"], ["modes.id"], name=op.f("fk_judges_mode_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_judges")),
        sa.UniqueConstraint("name", name=op.f("uq_judges_name")),
    )
    op.create_table(
        "label_requests",
        sa.Column("mode_id", sa.Integer(), nullable=False),
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("after_label", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["mode_id"], ["modes.id"], name=op.f("fk_label_requests_mode_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("mode_id", "queue", "trace_key", name=op.f("pk_label_requests")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "labels",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("uid", sa.Text(), nullable=False),
        sa.Column("mode_id", sa.Integer(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("trace_id", sa.Text(), nullable=False),
        sa.Column("labeller", sa.Text(), nullable=False),
        sa.Column("choice", sa.Text(), nullable=False),
        sa.Column("criteria_version", sa.Integer(), nullable=False),
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("time", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["mode_id"], ["modes.id"], name=op.f("fk_labels_mode_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_labels")),
        sa.UniqueConstraint("uid", name=op.f("uq_labels_uid")),
    )
    op.create_index(
        op.f("ix_labels_mode_id_labeller_id"), "labels", ["mode_id", "labeller", "id"], unique=False
    )
    op.create_index(
        op.f("ix_labels_mode_id_queue_labeller_trace_key"),
        "labels",
        ["mode_id", "queue", "labeller", "trace_key"],
        unique=False,
    )
    op.create_index(op.f("ix_labels_mode_id_trace_key"), "labels", ["mode_id", "trace_key"], unique=False)
    op.create_table(
        "members",
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.ForeignKeyConstraint(
            ["batch_id"], ["batches.id"], name=op.f("fk_members_batch_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("batch_id", "trace_key", name=op.f("pk_members")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("ix_members_trace_key"), "members", ["trace_key"], unique=False)
    op.create_table(
        "pair_openings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("comparison_id", sa.Integer(), nullable=False),
        sa.Column("test_round", sa.Integer(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("time", sa.Text(), nullable=False),
        sa.Column("result", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["comparison_id"],
            ["comparisons.id"],
            name=op.f("fk_pair_openings_comparison_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_pair_openings")),
    )
    op.create_table(
        "pair_parts",
        sa.Column("comparison_id", sa.Integer(), nullable=False),
        sa.Column("question_id", sa.Text(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["comparison_id"],
            ["comparisons.id"],
            name=op.f("fk_pair_parts_comparison_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("comparison_id", "question_id", name=op.f("pk_pair_parts")),
    )
    op.create_table(
        "score_sums",
        sa.Column("scorer_id", sa.Integer(), nullable=False),
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("n", sa.Integer(), nullable=False),
        sa.Column("total", sa.Double(), nullable=False),
        sa.Column("squares", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["batch_id"], ["batches.id"], name=op.f("fk_score_sums_batch_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["scorer_id"], ["scorers.id"], name=op.f("fk_score_sums_scorer_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("scorer_id", "batch_id", "cause", name=op.f("pk_score_sums")),
    )
    op.create_table(
        "scores",
        sa.Column("scorer_id", sa.Integer(), nullable=False),
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("value", sa.Float(), nullable=True),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("critique", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["batch_id"], ["batches.id"], name=op.f("fk_scores_batch_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["scorer_id"], ["scorers.id"], name=op.f("fk_scores_scorer_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("scorer_id", "batch_id", "trace_key", name=op.f("pk_scores")),
    )
    op.create_index(
        op.f("ix_scores_scorer_id_batch_id_value_trace_key"),
        "scores",
        ["scorer_id", "batch_id", "value", "trace_key"],
        unique=False,
    )
    op.create_table(
        "split_settings",
        sa.Column("mode_id", sa.Integer(), nullable=False),
        sa.Column("train", sa.Float(), nullable=False),
        sa.Column("dev", sa.Float(), nullable=False),
        sa.Column("test", sa.Float(), nullable=False),
        sa.Column("seed", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["mode_id"], ["modes.id"], name=op.f("fk_split_settings_mode_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("mode_id", name=op.f("pk_split_settings")),
    )
    op.create_table(
        "splits",
        sa.Column("mode_id", sa.Integer(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("cluster", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["mode_id"], ["modes.id"], name=op.f("fk_splits_mode_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("mode_id", "trace_key", name=op.f("pk_splits")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("ix_splits_mode_id_part"), "splits", ["mode_id", "part"], unique=False)
    op.create_table(
        "audit_draws",
        sa.Column("audit_id", sa.Integer(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("stratum", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["audit_id"], ["audits.id"], name=op.f("fk_audit_draws_audit_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("audit_id", "trace_key", name=op.f("pk_audit_draws")),
        sqlite_with_rowid=False,
    )
    op.create_index(op.f("ix_audit_draws_trace_key"), "audit_draws", ["trace_key"], unique=False)
    op.create_table(
        "judge_versions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("judge_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("spec", sa.JSON(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("time", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["judge_id"], ["judges.id"], name=op.f("fk_judge_versions_judge_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_judge_versions")),
        sa.UniqueConstraint("judge_id", "fingerprint", name=op.f("uq_judge_versions_judge_id_fingerprint")),
        sa.UniqueConstraint("judge_id", "number", name=op.f("uq_judge_versions_judge_id_number")),
    )
    op.create_table(
        "pairs",
        sa.Column("key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("comparison_id", sa.Integer(), nullable=False),
        sa.Column("a_id", sa.Integer(), nullable=False),
        sa.Column("b_id", sa.Integer(), nullable=False),
        sa.Column("question_id", sa.Text(), nullable=False),
        sa.Column("identical", sa.Boolean(), nullable=False),
        sa.Column("scheduled", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["a_id"], ["comparison_outputs.id"], name=op.f("fk_pairs_a_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["b_id"], ["comparison_outputs.id"], name=op.f("fk_pairs_b_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["comparison_id"], ["comparisons.id"], name=op.f("fk_pairs_comparison_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_pairs")),
    )
    op.create_index(op.f("ix_pairs_a_id"), "pairs", ["a_id"], unique=False)
    op.create_index(op.f("ix_pairs_b_id"), "pairs", ["b_id"], unique=False)
    op.create_index(op.f("ix_pairs_comparison_id_key"), "pairs", ["comparison_id", "key"], unique=False)
    op.create_table(
        "judge_trials",
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("family", sa.Text(), nullable=False),
        sa.Column("said", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["judge_versions.id"], name=op.f("fk_judge_trials_version_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", "trace_key", name=op.f("pk_judge_trials")),
    )
    op.create_table(
        "outcomes",
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("result", sa.Text(), nullable=False),
        sa.Column("critique", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("fail_probability", sa.Float(), nullable=True),
        sa.Column("model", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["judge_versions.id"], name=op.f("fk_outcomes_version_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("trace_key", "version_id", name=op.f("pk_outcomes")),
    )
    op.create_table(
        "pair_labels",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("uid", sa.Text(), nullable=False),
        sa.Column("pair_key", sa.BigInteger(), nullable=False),
        sa.Column("labeller", sa.Text(), nullable=False),
        sa.Column("act", sa.Text(), nullable=False),
        sa.Column("score_a", sa.Double(), nullable=True),
        sa.Column("swapped", sa.Boolean(), nullable=True),
        sa.Column("drawn", sa.Boolean(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("criteria", sa.Text(), nullable=False),
        sa.Column("time", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["pair_key"], ["pairs.key"], name=op.f("fk_pair_labels_pair_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_pair_labels")),
        sa.UniqueConstraint("uid", name=op.f("uq_pair_labels_uid")),
    )
    op.create_index(
        op.f("ix_pair_labels_pair_key_labeller"), "pair_labels", ["pair_key", "labeller"], unique=False
    )
    op.create_table(
        "pair_trials",
        sa.Column("pair_key", sa.BigInteger(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("family", sa.Text(), nullable=False),
        sa.Column("said", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["pair_key"], ["pairs.key"], name=op.f("fk_pair_trials_pair_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("pair_key", "fingerprint", name=op.f("pk_pair_trials")),
    )
    op.create_table(
        "preferences",
        sa.Column("pair_key", sa.BigInteger(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("swapped", sa.Boolean(), nullable=False),
        sa.Column("run", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("first_share", sa.Double(), nullable=True),
        sa.Column("cause", sa.Text(), nullable=True),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("critique", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("cost", sa.Double(), nullable=True),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(
            ["pair_key"], ["pairs.key"], name=op.f("fk_preferences_pair_key"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("pair_key", "fingerprint", "swapped", "run", name=op.f("pk_preferences")),
    )
    op.create_table(
        "tallies",
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("batch_id", sa.Integer(), nullable=False),
        sa.Column("result", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("n", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["batch_id"], ["batches.id"], name=op.f("fk_tallies_batch_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["version_id"], ["judge_versions.id"], name=op.f("fk_tallies_version_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("version_id", "batch_id", "result", "model", name=op.f("pk_tallies")),
    )
    op.create_table(
        "test_openings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("mode_id", sa.Integer(), nullable=False),
        sa.Column("test_round", sa.Integer(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=True),
        sa.Column("judge", sa.Text(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("time", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["mode_id"], ["modes.id"], name=op.f("fk_test_openings_mode_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["version_id"],
            ["judge_versions.id"],
            name=op.f("fk_test_openings_version_id"),
            ondelete="SET NULL",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_test_openings")),
    )
    op.create_table(
        "validations",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("version_id", sa.Integer(), nullable=False),
        sa.Column("result", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["version_id"], ["judge_versions.id"], name=op.f("fk_validations_version_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_validations")),
    )
    op.create_table(
        "validated_traces",
        sa.Column("validation_id", sa.Integer(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["validation_id"],
            ["validations.id"],
            name=op.f("fk_validated_traces_validation_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("validation_id", "trace_key", name=op.f("pk_validated_traces")),
        sqlite_with_rowid=False,
    )
