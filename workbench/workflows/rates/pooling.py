"""One pass rate for several batches, or for a range of days."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from workbench.calibration.audit_state import Audit
from workbench.calibration.headline import Evidence, Parts
from workbench.calibration.pass_rate import PassRate, Pooled
from workbench.calibration.pooled_audits import joined, narrowed
from workbench.core.errors import WorkbenchError
from workbench.core.period import Period
from workbench.core.verdicts import Cause, Tally
from workbench.store.data import batches
from workbench.store.data.batches import Batch
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions
from workbench.store.labelling import modes
from workbench.store.rates import audit_slices, audits, lost_audits, pools
from workbench.store.rates.pools import Pool
from workbench.workflows.judges.releasing import version_for_batches
from workbench.workflows.rates.evidence import RateReader, is_labelled_set


class Pooler:
    """Gathers a judge's evidence on pools. One pass over a batch, by day, serves every period."""

    def __init__(self, db: Db, judge: str, version: int | None = None) -> None:
        self._db, self._judge, self._number = db, judge, version
        self._mode = modes.named(db, judge_versions.named(db, judge).mode)
        self.days_in = cache(partial(pools.days_in, db))
        self._audit_by_day = cache(partial(audit_slices.by_day, db, self._mode))
        self._reader = cache(lambda number: RateReader(db, judge_versions.named(db, judge, number)))
        self._own_rate = cache(lambda number, batch: self._reader(number).of_batch(batch))
        self._outcomes = cache(
            lambda number, pool, by_day: pools.count_outcomes(
                db, self._mode, self._reader(number).version, pool, by_day=by_day
            )
        )

    def production_batches(self) -> list[Batch]:
        listed = batches.listed(self._db)
        return [batch for batch in listed if batch.size and not is_labelled_set(self._db, self._mode, batch)]

    def is_dated(self, batch: Batch) -> bool:
        return any(self.days_in(batch))

    def reaches(self, batch: Batch, period: Period) -> bool:
        return any(map(period.holds, self.days_in(batch)))

    def of_choice(self, names: Sequence[str], period: Period) -> PassRate:
        """Pool the named batches, or else the production batches, within the period.

        A batch with no times could lie anywhere. It is bounded if it is named or was imported in the period.
        """
        chosen = [batches.named(self._db, name) for name in names] or self.production_batches()
        label, undated_elsewhere = " + ".join(names), []
        if period:
            label = f"{label}, {period.in_words}" if names else period.in_words
            undated = [batch for batch in chosen if not self.is_dated(batch)]
            if not names:
                undated_elsewhere = [batch for batch in undated if not period.holds(batch.time[:10])]
            dated = [batch for batch in chosen if self.reaches(batch, period)]
            if not dated:
                raise WorkbenchError(_nothing_in(period, undated, is_named=bool(names)))
            chosen = dated + [batch for batch in undated if batch not in undated_elsewhere]
        return self.of_batches(label, chosen, period, [batch.name for batch in undated_elsewhere])

    def of_batches(
        self, label: str, chosen: Sequence[Batch], period: Period, left_out: Sequence[str] = ()
    ) -> PassRate:
        """Audits speak for the traces of audited batches, and one version's correction for the rest."""
        audit_of = {}
        for batch in chosen:
            audit = audits.current(self._db, self._mode, batch)
            is_lost = lost_audits.labels_owed(self._db, self._mode, batch, batch, audit)
            if audit and audit.quoted.is_conclusive and not is_lost:
                audit_of[batch] = audit.quoted
        unaudited = tuple(batch for batch in chosen if batch not in audit_of)
        number = version_for_batches(self._db, self._judge, unaudited or chosen, self._number).number
        whole_pool = self._pool(tuple(chosen), period)
        whole, undated = self._evidence(number, whole_pool)
        rest = None
        if unaudited:
            rest = whole
            if audit_of:
                rest, _ = self._evidence(number, Pool(unaudited, whole_pool.period, tuple(audit_of)))
        parts = Parts(
            self._audit(audit_of, whole_pool.period), rest if rest and rest.tally.size else None, undated
        )
        own_rates = [self._own_rate(number, batch) for batch in chosen]
        pooled = Pooled(
            batches=[batch.name for batch in chosen],
            since=period.since.isoformat() if period.since else None,
            until=period.until.isoformat() if period.until else None,
            undated=undated,
            undated_batches_left_out=left_out,
            audited=[batch.name for batch in audit_of],
            contradicted=[rate.batch for rate in own_rates if rate.audit_disagrees],
        )
        is_labelled = any(rate.labelled_set for rate in own_rates)
        rate = self._reader(number).rate(label, replace(whole, parts=parts))
        return replace(rate, pooled=pooled, labelled_set=is_labelled)

    def _pool(self, chosen: tuple[Batch, ...], period: Period) -> Pool:
        """Drop a period that leaves no trace out, which saves reading their times again."""
        is_cut = period and not all(self._is_inside(batch, period) for batch in chosen)
        return Pool(chosen, period) if is_cut else Pool(chosen)

    def _is_inside(self, batch: Batch, period: Period) -> bool:
        return not period or all(map(period.holds, self.days_in(batch)))

    def _evidence(self, number: int, pool: Pool) -> tuple[Evidence, int]:
        """Gather it as for a batch, and on each batch in the pool. Count the traces with no time too."""
        counts = self._outcomes(number, replace(pool, period=Period()), bool(pool.period))
        inside = [count for count in counts if pool.period.holds(count.day)]
        cells: Counter[tuple[str, str]] = Counter()
        for count in inside:
            if count.result:
                # A narrow range would give away the verdicts of the test traces in it.
                cells[Cause.NOT_RECORDED if count.is_in_test else count.result, count.model or ""] += count.n
        tally = Tally.of(((*cell, n) for cell, n in cells.items()), sum(count.n for count in inside))
        sources = {batch.name: self._own_rate(number, batch).evidence for batch in pool.batches}
        undated = sum(count.n for count in counts if pool.period and not count.day)
        return replace(self._reader(number).evidence(pool, tally), sources=sources), undated

    def _audit(self, audit_of: dict[Batch, Audit], period: Period) -> Audit | None:
        """A trace that is in two audited batches counts in the larger one."""
        ordered, parts = sorted(audit_of, key=lambda batch: -batch.size), []
        for position, batch in enumerate(ordered):
            audit, earlier = audit_of[batch], tuple(ordered[:position])
            if not self._is_inside(batch, period) or pools.overlaps(self._db, batch, earlier):
                by_day = self._audit_by_day(batch, audit.look, earlier)
                audit = narrowed(audit, (counts for day, counts in by_day if period.holds(day)))
            parts.append(audit)
        return joined(parts)


def _nothing_in(period: Period, undated: Sequence[Batch], *, is_named: bool) -> str:
    where = "those batches" if is_named else "a production batch"
    text = f"No trace of {where} is dated {period.in_words}."
    if undated:
        text += (
            f" The traces of {undated[0].name!r} have no times. Import its file again with its column of "
            "times, or pool whole batches with no dates."
        )
    return text
