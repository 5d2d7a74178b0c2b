"""Every pair of a comparison with its judge's first run, as plain rows: a leaderboard reads few in full."""

from collections.abc import Collection, Mapping, Sequence
from sys import intern
from typing import Any, NamedTuple

import orjson
from sqlalchemy import select

from workbench.core.traces import Trace
from workbench.pairwise.matches import Preference
from workbench.store.data.traces import TRACES_AT_ONCE, traces
from workbench.store.db.sql import Db
from workbench.store.pairs.comparisons import (
    Comparison,
    Pair,
    Showing,
    first_share,
    outputs,
    pairs,
    preferences,
)

_SHOWN = ("first_share", "cause", "detail", "critique")


class Side(NamedTuple):
    """What a match needs of one output."""

    system: str
    question_id: str
    question: str
    answer: str | None
    group: str
    dataset: Any

    def as_trace(self) -> Trace:
        return Trace("", self.question, self.answer, group=self.group, metadata={"dataset": self.dataset})


class PairResults(NamedTuple):
    sides: Mapping[int, Side]  # by the output's id
    # A pair's key and two outputs, then the share, cause, detail and critique with A first, and with B first.
    rows: Sequence[Sequence[Any]]

    @property
    def keys(self) -> list[int]:
        return [row[0] for row in self.rows]

    def only(self, keys: Collection[int]) -> "PairResults":
        return self._replace(rows=[row for row in self.rows if row[0] in keys])

    def in_full(self, index: int) -> tuple[Pair, dict[Showing, Preference]]:
        key, a_id, b_id, *shown = self.rows[index]
        a, b = self.sides[a_id], self.sides[b_id]
        by_showing = {}
        for swapped, (share, cause, detail, critique) in ((False, shown[:4]), (True, shown[4:])):
            first = first_share(share, cause, detail)
            if first is not None:
                by_showing[Showing(key, swapped)] = Preference(first, critique)
        return Pair(key, a.question_id, a.system, b.system, a.as_trace(), b.as_trace()), by_showing


def has_results(db: Db, comparison: Comparison) -> bool:
    """Tell whether the present judge has been asked about any pair."""
    query = select(preferences).join(pairs)
    query = query.where(
        pairs.c.comparison_id == comparison.id, preferences.c.fingerprint == comparison.fingerprint
    )
    return bool(db.scalar(select(query.exists())))


def results_of(db: Db, comparison: Comparison) -> PairResults:
    query = select(*pairs.c["key", "a_id", "b_id"]).where(
        pairs.c.comparison_id == comparison.id, pairs.c.scheduled
    )
    for swapped in (False, True):
        shown = preferences.alias()
        is_this = (shown.c.fingerprint == comparison.fingerprint) & (shown.c.swapped == swapped)
        query = query.outerjoin(shown, (shown.c.pair_key == pairs.c.key) & is_this & (shown.c.run == 0))
        query = query.add_columns(*shown.c[_SHOWN])
    return PairResults(_sides(db, comparison), db.execute(query.order_by(pairs.c.key)).all())


def _sides(db: Db, comparison: Comparison) -> dict[int, Side]:
    query = (
        select(*outputs.c["id", "system", "question_id"], *traces.c["question", "answer", "details"])
        .join_from(outputs, traces, traces.c.key == outputs.c.trace_key)
        .where(outputs.c.comparison_id == comparison.id)
    )
    sides = {}
    for rows in db.execute(query).partitions(TRACES_AT_ONCE):
        for id_, system, question_id, question, answer, details in rows:
            group, dataset = _group_and_dataset(details)
            sides[id_] = Side(intern(system), intern(question_id), intern(question), answer, group, dataset)
    return sides


def _group_and_dataset(details: str) -> tuple[str, Any]:
    if '"group"' not in details and '"dataset"' not in details:  # far quicker than parsing
        return "", None
    fields = orjson.loads(details)
    return fields.get("group", ""), fields.get("metadata", {}).get("dataset")
