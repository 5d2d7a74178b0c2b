"""Keeps Postgres's planner informed of large writes.

By itself it learns of them a minute or more later. Until then it takes a new mode, batch or judge version for
one of a single row, and picks joins whose time grows with the square of the rows.
"""

from collections.abc import Collection

from sqlalchemy import text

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
# ANALYZE keeps an empty table's old samples. Setting a column's type drops them, and resets its storage.
_DROPS_OF_OLD_SAMPLES = text("""
    SELECT format(
        'ALTER TABLE %1$I ALTER %2$I TYPE text, ALTER %2$I SET STORAGE %3$s',
        relname, attname, CASE attstorage WHEN 'e' THEN 'EXTERNAL' ELSE 'EXTENDED' END
    )
    FROM pg_class JOIN pg_attribute ON attrelid = oid JOIN pg_stats USING (attname)
    WHERE oid = ANY(CAST(:tables AS regclass[])) AND tablename = relname AND schemaname = current_schema()
    AND reltuples = 0 AND atttypid = 'text'::regtype AND pg_has_role(relowner, 'USAGE')
""")


def refresh_statistics(db: Db) -> None:
    """Every write ends with this. Call it sooner where one goes on to query the many rows that it added."""
    if db.dialect.name != "postgresql":
        return
    tables = db.exec_driver_sql(_OUTDATED).scalars().all()
    if tables:
        db.exec_driver_sql("SET LOCAL default_statistics_target = 20")  # 6,000 rows, a fifth of the usual
        db.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {', '.join(tables)}")


def forget_deleted_text(db: Db, tables: Collection[str]) -> None:
    """Sample these tables again, since `pg_stats` quotes the rows that it sampled."""
    db.exec_driver_sql(f"ANALYZE {', '.join(tables)}")
    for statement in db.scalars(_DROPS_OF_OLD_SAMPLES, {"tables": list(tables)}).all():
        db.exec_driver_sql(statement)
