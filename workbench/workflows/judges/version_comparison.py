"""Two versions of a judge side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

from workbench.calibration.paired import PairedTest, paired_test
from workbench.core.errors import WorkbenchError
from workbench.core.hashing import trace_key
from workbench.core.verdicts import Verdict
from workbench.store.db.database import Store
from workbench.store.judges import dev, judge_versions
from workbench.store.judges.dev import Case, DevRow
from workbench.workflows.judges.dev_figures import (
    DevResult,
    dev_cases,
    dev_result,
    dev_rows,
    not_run,
)


@dataclass(frozen=True, slots=True)
class VersionComparison:
    old: DevResult
    new: DevResult
    fixed: Sequence[str]  # trace ids
    broke: Sequence[str]
    overall: PairedTest
    on_failures: PairedTest
    on_good_answers: PairedTest
    left_out: int  # dev traces without a verdict from one of the two


def compare_versions(
    store: Store, judge: str, old: int | None = None, new: int | None = None, *, against: str | None = None
) -> VersionComparison:
    """Say which dev traces `new` fixed and which it broke, and whether that is more than noise.

    By default `new` is the current version and `old` the one before it. With `against`, `old` is a version of
    that other judge.
    """
    with store.read() as db:
        after = judge_versions.named(db, judge, new)
        if old is None and against is None and after.number == 1:
            raise WorkbenchError(f"{judge!r} has no version before 1. Name the two versions to compare.")
        if old is None and not against:
            old = after.number - 1
        before = judge_versions.named(db, against or judge, old)
        if before.mode != after.mode:
            raise WorkbenchError(f"{judge!r} and {against!r} look for different failure modes.")
        old_rows, new_rows = dev_rows(db, before), dev_rows(db, after)
        for version, rows in ((before, old_rows), (after, new_rows)):
            if all(_is_right(row) is None for row in rows):
                raise not_run(version)
        changes = [(_is_right(was), _is_right(row), row) for was, row in zip(old_rows, new_rows, strict=True)]
        fixed = [row for was, now, row in changes if (was, now) == (False, True)]
        broke = [row for was, now, row in changes if (was, now) == (True, False)]
        ids = dev.trace_ids(db, [row.key for row in fixed + broke])

        def test(*labels: Verdict) -> PairedTest:
            gains, losses = ([row.cluster for row in rows if row.label in labels] for rows in (fixed, broke))
            return paired_test(gains, losses)

        return VersionComparison(
            dev_result(db, before),
            dev_result(db, after),
            fixed=[ids[row.key] for row in fixed],
            broke=[ids[row.key] for row in broke],
            overall=test(*Verdict),
            on_failures=test(Verdict.FAIL),
            on_good_answers=test(Verdict.PASS),
            left_out=sum(None in (was, now) for was, now, _ in changes),
        )


def changed_cases(store: Store, comparison: VersionComparison, ids: Sequence[str]) -> list[tuple[Case, Case]]:
    """Return these dev traces under the old version and under the new."""
    keys = list(map(trace_key, ids))
    with store.read() as db:
        old, new = (dev_cases(db, side.version, keys) for side in (comparison.old, comparison.new))
    return list(zip(old, new, strict=True))


def _is_right(row: DevRow) -> bool | None:
    if row.outcome and isinstance(row.outcome.verdict, Verdict):
        return row.outcome.verdict is row.label
    return None
