"""Finds what may quote a batch's traces although it is not stored under their keys.

A model that was shown a trace as an example can repeat it in a reply about any other trace. A reply does not
record its prompt, a judge may have been removed since, and a comparison keeps only its present examples. So
these queries go by what could have been an example: a labelled trace or pair in train.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Select, Table, delete, exists, func, select

from workbench.core.hashing import digest, trace_key
from workbench.core.labels import Part
from workbench.store.data.traces import TRACE_COLUMNS, TRACES_AT_ONCE, as_trace, traces
from workbench.store.db.sql import Db, chunks
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling.labels import labels
from workbench.store.labelling.splits import splits
from workbench.store.pairs import comparisons, pair_labels
from workbench.store.pairs.comparisons import Comparison, pairs, preferences
from workbench.store.pairs.pair_splits import in_part
from workbench.store.probes import pair_trials
from workbench.store.runs.replies import aliases_of, replies


@dataclass(frozen=True, slots=True)
class AffectedComparison:
    """A comparison that loses labelled train pairs."""

    comparison: Comparison
    kept_examples: list[int]
    first_labelled: str  # when the earliest of those pairs got its label

    @property
    def loses_examples(self) -> bool:
        return len(self.kept_examples) < len(self.comparison.examples)


@dataclass(frozen=True, slots=True)
class Quotations:
    comparisons: list[AffectedComparison]
    preferences: int
    requests: set[str]  # of cached replies


def find(
    db: Db, trace_keys: Select[int], output_ids: Select[int], quoting_versions: Sequence[Version]
) -> Quotations:
    """Find what may quote these traces, or the pairs of these outputs."""
    lost_pairs = pairs.c.a_id.in_(output_ids) | pairs.c.b_id.in_(output_ids)
    affected = _affected_comparisons(db, lost_pairs)
    times = [version.time for version in quoting_versions]
    times += [change.first_labelled for change in affected]
    times += _times_of_train_labels(db, trace_keys)

    requests = _pinned_requests(db, trace_keys)
    if times:
        since = datetime.fromisoformat(min(times)).timestamp()
        requests.update(db.scalars(select(replies.c.request).where(replies.c.time >= since)))
    if requests:  # the replies that are about the traces are counted with them
        about_them = select(replies.c.request).where(replies.c.trace_key.in_(trace_keys))
        requests.difference_update(db.scalars(about_them))

    count = select(func.count()).select_from(preferences)
    lost = sum(db.execute(count.where(_may_quote(preferences, change))).scalar_one() for change in affected)
    return Quotations(affected, lost, requests)


def erase(db: Db, quotations: Quotations) -> None:
    """Delete them. A comparison that loses examples has another judge from then on."""
    for chunk in chunks(quotations.requests):
        db.execute(delete(replies).where(replies.c.request.in_(chunk)))
    for change in quotations.comparisons:
        for table in (preferences, pair_trials):
            db.execute(delete(table).where(_may_quote(table, change)))
        if change.loses_examples:
            fingerprint = digest([change.comparison.fingerprint, change.kept_examples], size=8)
            comparisons.save(
                db, change.comparison.name, examples=change.kept_examples, fingerprint=fingerprint
            )


def _affected_comparisons(db: Db, lost_pairs: ColumnElement[bool]) -> list[AffectedComparison]:
    affected = []
    votes = pair_labels.labels
    for comparison in comparisons.listed(db):
        query = (
            select(votes.c.id, votes.c.time)
            .join_from(votes, pairs)
            .where(pairs.c.comparison_id == comparison.id, in_part(comparison, Part.TRAIN), lost_pairs)
        )
        time_by_label = dict(db.execute(query).all())
        if time_by_label:
            kept = [label_id for label_id in comparison.examples if label_id not in time_by_label]
            affected.append(AffectedComparison(comparison, kept, min(time_by_label.values())))
    return affected


def _may_quote(table: Table, change: AffectedComparison) -> ColumnElement[bool]:
    """Pick the rows of a comparison's earlier judges, and of its present one if that loses examples."""
    comparison = change.comparison
    of_comparison = table.c.pair_key.in_(select(pairs.c.key).where(pairs.c.comparison_id == comparison.id))
    if change.loses_examples:
        return of_comparison
    return of_comparison & (table.c.fingerprint != comparison.fingerprint)


def _times_of_train_labels(db: Db, trace_keys: Select[int]) -> Sequence[str]:
    same_trace = (splits.c.mode_id == labels.c.mode_id) & (splits.c.trace_key == labels.c.trace_key)
    query = select(labels.c.time).distinct().join_from(splits, labels, same_trace)
    return db.scalars(query.where(splits.c.part == Part.TRAIN, splits.c.trace_key.in_(trace_keys))).all()


def _pinned_requests(db: Db, trace_keys: Select[int]) -> set[str]:
    """Find the replies that a pinned judge may have given about these traces under another name.

    Those are the replies stored under their aliases, and those whose only name is an id that no stored trace
    has, since nothing tells what they are about.
    """
    under_other_name = ~exists().where(traces.c.key == replies.c.trace_key)
    rows = db.execute(select(replies.c.request, replies.c.trace_key).where(under_other_name)).all()
    if not rows:
        return set()
    query = (
        select(*TRACE_COLUMNS).where(traces.c.key.in_(trace_keys)).execution_options(yield_per=TRACES_AT_ONCE)
    )
    aliases = {trace_key(alias) for row in db.execute(query) for alias in aliases_of(as_trace(row))}
    with_one_name = select(replies.c.request).group_by(replies.c.request).having(func.count() == 1)
    untraceable = select(replies.c.request).where(under_other_name).intersect(with_one_name)
    return {row.request for row in rows if row.trace_key in aliases}.union(db.scalars(untraceable))
