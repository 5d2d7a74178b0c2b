"""A panel's or cascade's outcomes on the dev traces of its fit, each from a fit without that trace.

Dev figures show these in place of its real outcomes, which would flatter it.
"""

from collections.abc import Iterable, Mapping
from itertools import chain

from sqlalchemy import Column, Float, Integer, Table, Text, select

from workbench.core.hashing import trace_key
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Verdict
from workbench.store.db.sql import Db, chunks, metadata, owned_by, replace_rows, trace_column
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.outcomes import VERDICTS

cross_validated = Table(
    "cross_validated_outcomes",
    metadata,
    owned_by("version_id", "judge_versions.id", primary_key=True),
    trace_column(primary_key=True),
    Column("result", Text, nullable=False),  # a Verdict's or a Cause's value
    Column("detail", Text, nullable=False),
    Column("critique", Text, nullable=False),
    Column("fail_probability", Float),
    Column("step", Integer),
)


def save(db: Db, version: Version, by_trace: Mapping[str, Outcome]) -> None:
    rows = []
    for trace_id, outcome in by_trace.items():
        verdict = outcome.verdict
        result = (
            (verdict.value, "") if isinstance(verdict, Verdict) else (verdict.cause.value, verdict.detail)
        )
        details = (outcome.critique, outcome.fail_probability, outcome.step)
        rows.append((version.id, trace_key(trace_id), *result, *details))
    replace_rows(db, cross_validated, rows)


def has_any(db: Db, version: Version) -> bool:
    rows = select(cross_validated).where(cross_validated.c.version_id == version.id)
    return bool(db.scalar(select(rows.exists())))


def by_key(db: Db, version: Version, keys: Iterable[int]) -> dict[int, Outcome]:
    if not has_any(db, version):
        return {}
    query = select(cross_validated).where(cross_validated.c.version_id == version.id)
    results = (db.execute(query.where(cross_validated.c.trace_key.in_(chunk))) for chunk in chunks(keys))
    found = {}
    for row in chain.from_iterable(results):
        verdict = VERDICTS[row.result] if row.result in VERDICTS else NoVerdict(Cause(row.result), row.detail)
        found[row.trace_key] = Outcome(verdict, row.critique, row.fail_probability, step=row.step)
    return found
