"""Keeps Postgres's planner informed of large writes.

By itself it learns of them a minute or more later. Until then it takes a new mode, batch or judge version for
one of a single row, and picks joins whose time grows with the square of the rows.
"""

from workbench.store.db.sql import Db

# The tables that this transaction has added to, and that have changed much since they were last sampled.
# A new failure mode can be a small share of its tables, and yet too large to be taken for one row.
_OUTDATED = """
    SELECT oid::regclass::text FROM pg_class, pg_stat_get_xact_tuples_inserted(oid) AS added
    WHERE relkind = 'r' AND relnamespace != 'pg_catalog'::regnamespace AND added > 0
    AND added + pg_stat_get_mod_since_analyze(oid) > 500 + CASE
        WHEN EXISTS (SELECT FROM pg_attribute WHERE attrelid = oid AND attname = 'mode_id') THEN 0
        ELSE reltuples / 10
    END
"""


def refresh_statistics(db: Db) -> None:
    """Every write ends with this. Call it sooner where one goes on to query the many rows that it added."""
    if db.dialect.name != "postgresql":
        return
    tables = db.exec_driver_sql(_OUTDATED).scalars().all()
    if tables:
        db.exec_driver_sql("SET LOCAL default_statistics_target = 20")  # 6,000 rows, a fifth of the usual
        db.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")
