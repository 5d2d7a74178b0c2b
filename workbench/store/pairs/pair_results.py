"""Every pair of a comparison with its judge's first run, as plain rows: a leaderboard reads few in full."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Row, select

from workbench.pairwise.matches import Preference
from workbench.store.data.traces import TRACE_COLUMNS, as_trace, traces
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
    """What scoring needs of one output."""

    system: str
    question_id: str
    question: str
    answer: str | None
    group: str
    row: Row[*tuple[Any, ...]]


class PairResults(NamedTuple):
    sides: Mapping[int, Side]  # by the output's id
    # A pair's key and two outputs, then the share, cause, detail and critique with A first, and with B first.
    rows: Sequence[Row[*tuple[Any, ...]]]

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
        return Pair(key, a.question_id, a.system, b.system, as_trace(a.row), as_trace(b.row)), by_showing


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
        select(*TRACE_COLUMNS, outputs.c.id.label("side"), *outputs.c["system", "question_id"])
        .join_from(outputs, traces, traces.c.key == outputs.c.trace_key)
        .where(outputs.c.comparison_id == comparison.id)
    )
    sides = {}
    for row in db.execute(query).all():
        _, question, answer, details, side, system, question_id = row
        sides[side] = Side(system, question_id, question, answer, orjson.loads(details).get("group", ""), row)
    return sides
