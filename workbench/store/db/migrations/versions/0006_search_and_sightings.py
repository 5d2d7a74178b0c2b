"""The search index, and what people have found and seen while reading traces."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_SQLITE_INDEX = (
    """CREATE VIRTUAL TABLE search_trigrams USING fts5(
        text, content=search_texts, content_rowid=id, detail=none, columnsize=0,
        tokenize='trigram case_sensitive 1'
    )""",
    "CREATE VIRTUAL TABLE search_trigrams_vocabulary USING fts5vocab(search_trigrams, row)",
    """CREATE TRIGGER search_texts_added AFTER INSERT ON search_texts BEGIN
        INSERT INTO search_trigrams (rowid, text) VALUES (new.id, new.text);
    END""",
    """CREATE TRIGGER search_texts_deleted AFTER DELETE ON search_texts BEGIN
        INSERT INTO search_trigrams (search_trigrams, rowid, text) VALUES ('delete', old.id, old.text);
    END""",
)
# Not pg_trgm: an extension needs more rights, and that one drops punctuation and depends on the locale.
# The high cost keeps the planner from calling the function on every row.
_POSTGRES_INDEX = (
    """CREATE OR REPLACE FUNCTION trigrams(text) RETURNS bigint[]
    LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE COST 10000 AS $$
        SELECT array_agg((ascii(a)::bigint << 42) + (ascii(b)::bigint << 21) + ascii(c)) FROM unnest(
            string_to_array($1, NULL),
            string_to_array(substr($1, 2), NULL),
            string_to_array(substr($1, 3), NULL)
        ) AS characters(a, b, c) WHERE c IS NOT NULL
    $$""",
    "CREATE INDEX search_trigrams ON search_texts USING gin (trigrams(text))",
)


def upgrade() -> None:
    _add_search_index()
    _add_sightings()


def _add_search_index() -> None:
    db = op.get_bind()
    op.create_table(
        "search_texts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_search_texts")),
        sa.UniqueConstraint("trace_key", name=op.f("uq_search_texts_trace_key")),
    )
    for statement in _SQLITE_INDEX if db.dialect.name == "sqlite" else _POSTGRES_INDEX:
        db.exec_driver_sql(statement)
    backlog = op.create_table(
        "search_backlog",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("trace_keys", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_search_backlog")),
        sqlite_autoincrement=True,
    )
    stored = sa.text('SELECT "key" FROM traces ORDER BY "key"').execution_options(yield_per=1000)
    for keys in db.scalars(stored).partitions(1000):
        db.execute(backlog.insert().values(size=len(keys), trace_keys=keys))


def _add_sightings() -> None:
    op.create_table(
        "sightings",
        sa.Column("mode_id", sa.Integer(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("viewer", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["mode_id"], ["modes.id"], name=op.f("fk_sightings_mode_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("mode_id", "trace_key", "viewer", name=op.f("pk_sightings")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "found_traces",
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("after_label", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("trace_key", name=op.f("pk_found_traces")),
        sqlite_with_rowid=False,
    )
    for table in ("labels", "final_labels"):
        op.add_column(table, sa.Column("blind", sa.Boolean(), nullable=False, server_default=sa.true()))
