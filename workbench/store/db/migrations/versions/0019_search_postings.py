"""A search index in blocks, in place of each database's own. The next search fills it."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    db = op.get_bind()
    _put_the_indexed_traces_back(db)
    op.drop_table("search_texts")
    op.create_table(
        "search_texts",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("block", sa.Integer(), nullable=False),
        sa.Column("trace_key", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_search_texts")),
        sa.UniqueConstraint("trace_key", name=op.f("uq_search_texts_trace_key")),
    )
    op.create_index(op.f("ix_search_texts_block"), "search_texts", ["block"])
    op.create_table(
        "search_postings",
        sa.Column("trigram", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("block", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("positions", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("trigram", "block", name=op.f("pk_search_postings")),
    )
    if db.dialect.name == "sqlite":
        op.drop_table("search_trigrams_vocabulary")
        op.drop_table("search_trigrams")
    else:
        op.execute("DROP FUNCTION trigrams(text)")
        # Compressing these would take longer than all the rest of indexing, and slow each search.
        for table, column in (("search_texts", "text"), ("search_postings", "positions")):
            op.execute(
                f"ALTER TABLE {table} ALTER {column} SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160)"
            )


def _put_the_indexed_traces_back(db: sa.Connection) -> None:
    backlog = sa.table("search_backlog", sa.column("size"), sa.column("trace_keys", sa.JSON()))
    indexed = sa.text("SELECT trace_key FROM search_texts ORDER BY id").execution_options(yield_per=1000)
    for keys in db.scalars(indexed).partitions(1000):
        db.execute(backlog.insert().values(size=len(keys), trace_keys=keys))
