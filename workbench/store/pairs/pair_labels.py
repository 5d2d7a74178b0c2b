"""Experts' append-only labels on pairs."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, NamedTuple
from uuid import uuid4

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Double,
    Index,
    Integer,
    Select,
    Table,
    Text,
    func,
    insert,
    select,
)

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part
from workbench.store.db.sql import Db, chunks, metadata, now, owned_by
from workbench.store.pairs.comparisons import Comparison, Pair, pairs, pairs_of
from workbench.store.pairs.pair_splits import in_part

SKIP, UNDO, VOTE = "skip", "undo", "vote"
OVERLAP_ONE_IN, OVERLAP_LABELLERS = 4, 3  # so many pairs go to so many experts

labels = Table(
    "pair_labels",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("uid", Text, nullable=False, unique=True),
    owned_by("pair_key", "pairs.key"),
    Column("labeller", Text, nullable=False),
    Column("act", Text, nullable=False),
    Column("score_a", Double),  # null unless the act is a vote
    Column("swapped", Boolean),  # whether B was on the left; null where that is not known
    Column("drawn", Boolean, nullable=False),  # the pair was picked at random
    Column("reason", Text, nullable=False),
    Column("criteria", Text, nullable=False),  # the comparison's meaning at the time
    Column("time", Text, nullable=False),
    Index(None, "pair_key", "labeller"),
)


@dataclass(frozen=True, slots=True)
class PairLabel:
    pair_key: int
    labeller: str
    score_a: float | None
    reason: str = ""
    act: str = VOTE
    swapped: bool | None = None
    drawn: bool = False
    uid: str = field(default_factory=lambda: uuid4().hex, compare=False)


class Vote(NamedTuple):
    id: int
    labeller: str
    score_a: float
    reason: str
    swapped: bool | None
    drawn: bool


class LabelledPair(NamedTuple):
    pair: Pair
    votes: Sequence[Vote]  # one for each expert


def append(db: Db, comparison: Comparison, entries: Iterable[PairLabel]) -> int:
    """Write the entries whose uid is new, and return how many those were."""
    written, shared = 0, {"criteria": comparison.meaning, "time": now()}
    for chunk in chunks(entries):
        new = {entry.uid: entry for entry in chunk}
        for uid in db.scalars(select(labels.c.uid).where(labels.c.uid.in_(new))):
            del new[uid]
        if new:
            db.execute(insert(labels), [asdict(entry) | shared for entry in new.values()])
        written += len(new)
    return written


def is_corrected(db: Db, uid: str, *, unless: str) -> bool:
    """Tell whether this entry's labeller has voted on its pair since, other than with the entry `unless`."""
    later = labels.alias("later")
    since = select(later.c.uid, later.c.act).where(
        labels.c.uid == uid,
        later.c.pair_key == labels.c.pair_key,
        later.c.labeller == labels.c.labeller,
        later.c.id > labels.c.id,
    )
    act_of = dict(db.execute(since).all())
    return VOTE in act_of.values() and unless not in act_of


def histories(db: Db, comparison: Comparison) -> defaultdict[tuple[int, str], dict[int, PairLabel]]:
    """List the votes and undos of each (pair key, labeller) under the present criteria, by id and in order.

    They may be test labels: do not show them.
    """
    query = select(labels.c.id, *(labels.c[column.name] for column in fields(PairLabel))).where(
        labels.c.pair_key.in_(select(pairs.c.key).where(pairs.c.comparison_id == comparison.id)),
        labels.c.criteria == comparison.meaning,
        labels.c.act != SKIP,
    )
    by_voter: defaultdict[tuple[int, str], dict[int, PairLabel]] = defaultdict(dict)
    for id_, *values in db.execute(query.order_by(labels.c.id)):
        entry = PairLabel(*values)
        by_voter[entry.pair_key, entry.labeller][id_] = entry
    return by_voter


def latest_id(db: Db, until: str | None = None) -> int:
    """Return the id of the latest entry, or of the latest by this time."""
    query = select(func.max(labels.c.id))
    if until:
        query = query.where(labels.c.time <= until)
    return db.scalar(query) or 0


def _current(
    comparison: Comparison, *columns: ColumnElement[Any], skips: bool = False
) -> Select[*tuple[Any, ...]]:
    """Select each labeller's latest entry on each pair under the present criteria, unless it is an undo."""
    later = labels.alias("later")
    overruled = select(later).where(
        later.c.pair_key == labels.c.pair_key,
        later.c.labeller == labels.c.labeller,
        later.c.criteria == labels.c.criteria,
        later.c.id > labels.c.id,
        later.c.act != SKIP,
    )
    return (
        select(*columns)
        .select_from(labels)
        .where(
            labels.c.pair_key.in_(_keys(comparison)),
            labels.c.criteria == comparison.meaning,
            labels.c.act.in_([VOTE, SKIP] if skips else [VOTE]),
            ~overruled.exists(),
        )
    )


def _keys(comparison: Comparison) -> Select[int]:
    listed = pairs.alias("own")
    return select(listed.c.key).where(listed.c.comparison_id == comparison.id, listed.c.scheduled)


def next_pairs(
    db: Db, comparison: Comparison, labeller: str, taken: Collection[int], count: int
) -> list[Pair]:
    """Pick the labeller's next pairs in key order, so that whatever has been labelled is a random sample."""
    is_free = ~_is_seen_by(comparison, labeller) & pairs.c.key.not_in(taken)
    return pairs_of(db, comparison, _lacks_votes(comparison), is_free, limit=count)


def lacking_votes(db: Db, comparison: Comparison, labeller: str, taken: Collection[int]) -> tuple[int, int]:
    """Count the pairs that lack votes and are not taken: those new to the labeller, and the others."""
    query = select(func.count()).where(
        pairs.c.key.in_(_keys(comparison)), _lacks_votes(comparison), pairs.c.key.not_in(taken)
    )
    is_seen = _is_seen_by(comparison, labeller)
    return db.scalar(query.where(~is_seen)) or 0, db.scalar(query.where(is_seen)) or 0


def _lacks_votes(comparison: Comparison) -> ColumnElement[bool]:
    has_enough = (labels.c.pair_key % OVERLAP_ONE_IN != 0) | (func.count() >= OVERLAP_LABELLERS)
    full = _current(comparison, labels.c.pair_key).group_by(labels.c.pair_key).having(has_enough)
    return ~pairs.c.identical & pairs.c.key.not_in(full)


def _is_seen_by(comparison: Comparison, labeller: str) -> ColumnElement[bool]:
    answered = _current(comparison, labels.c.pair_key, skips=True)
    return pairs.c.key.in_(answered.where(labels.c.labeller == labeller))


def existing(db: Db, comparison: Comparison, keys: Collection[int]) -> set[int]:
    query = select(pairs.c.key).where(pairs.c.comparison_id == comparison.id, pairs.c.key.in_(keys))
    return set(db.scalars(query))


def count_of(db: Db, comparison: Comparison, labeller: str) -> int:
    return db.scalar(_current(comparison, func.count()).where(labels.c.labeller == labeller)) or 0


def draws(db: Db, comparison: Comparison) -> dict[int, bool]:
    """Say of each pair that was drawn at random whether an expert labelled it, or all of them skipped it."""
    keys = _current(comparison, labels.c.pair_key, skips=True)
    skipped = dict.fromkeys(db.scalars(keys.where(labels.c.act == SKIP)), False)
    return skipped | dict.fromkeys(db.scalars(keys.where(labels.c.act == VOTE, labels.c.drawn)), True)


def labelled_pairs(db: Db, comparison: Comparison, part: Part | None = None) -> list[Pair]:
    """List the pairs that have a label, in one part or in all, without the labels."""
    inside = [in_part(comparison, part)] if part else []
    return pairs_of(db, comparison, pairs.c.key.in_(_current(comparison, labels.c.pair_key)), *inside)


def labelled_questions(db: Db, comparison: Comparison) -> list[str]:
    """List the question's id of each pair in `labelled_pairs`, without reading any answer."""
    is_labelled = pairs.c.key.in_(_current(comparison, labels.c.pair_key))
    of_comparison = (pairs.c.comparison_id == comparison.id, pairs.c.scheduled)
    return list(db.scalars(select(pairs.c.question_id).where(*of_comparison, is_labelled)))


def labelled_keys(db: Db, comparison: Comparison, part: Part) -> set[int]:
    is_labelled = pairs.c.key.in_(_current(comparison, labels.c.pair_key))
    return set(db.scalars(select(pairs.c.key).where(is_labelled, in_part(comparison, part))))


def labelled(db: Db, comparison: Comparison, part: Part) -> list[LabelledPair]:
    if part is Part.TEST:
        raise WorkbenchError("The test pairs are sealed. Check the judge on test to open them.")
    return with_votes(db, comparison, part)


def examples(db: Db, comparison: Comparison) -> list[tuple[Pair, float, str]]:
    """Return the judge's examples, each with A's score and the expert's reason."""
    by_id = {row.id: row for row in db.execute(select(labels).where(labels.c.id.in_(comparison.examples)))}
    rows = [by_id[id_] for id_ in comparison.examples if id_ in by_id]
    keys = pairs.c.key.in_([row.pair_key for row in rows])
    by_key = {pair.key: pair for pair in pairs_of(db, comparison, keys, scheduled=False)}
    return [(by_key[row.pair_key], row.score_a, row.reason) for row in rows]


def with_votes(db: Db, comparison: Comparison, part: Part | None) -> list[LabelledPair]:
    """Return the labelled pairs with their votes. It can reach test, so only the store may call it."""
    votes: dict[int, list[Vote]] = {}
    query = _current(comparison, labels.c.pair_key, *labels.c[Vote._fields]).order_by(labels.c.id)
    for key, *vote in db.execute(query):
        votes.setdefault(key, []).append(Vote(*vote))
    in_order = labelled_pairs(db, comparison, part)
    return [LabelledPair(pair, votes[pair.key]) for pair in in_order if pair.key in votes]
