"""Matches as columns of numbers, so that scoring many of them needs no loop."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.core.means import Floats
from workbench.pairwise.matches import Match, is_given

Codes = NDArray[np.intp]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class MatchTable:
    """A code is a text's place in alphabetical order. Among questions and clusters, 0 stands for none."""

    systems: Sequence[str]  # by code
    a: Codes
    b: Codes
    scores: Floats  # A's; NaN is no verdict
    pending: Flags
    question: Codes
    question_text: NDArray[np.object_]
    cluster: Codes
    judge: Codes
    length_a: Floats  # characters; NaN where the answer is not recorded
    length_b: Floats
    forfeited: Flags  # only one side answered

    @classmethod
    def of(cls, matches: Sequence[Match]) -> "MatchTable":
        cells = np.fromiter(chain.from_iterable(matches), object).reshape(-1, len(Match._fields))
        column = dict(zip(Match._fields, cells.T, strict=True))
        systems, sides = coded([*column["model_a"], *column["model_b"]])
        a, b = sides.reshape(2, -1)
        question = cluster = _codes_from_empty(column["question_id"])
        if column["group"].any():
            cluster = _codes_from_empty([match.cluster for match in matches])
        return cls(
            systems,
            a,
            b,
            scores=column["score_a"].astype(float),
            pending=column["pending"].astype(bool),
            question=question,
            question_text=column["question"].copy(),
            cluster=cluster,
            judge=_codes_from_empty(column["judge"]),
            length_a=_lengths(column["answer_a"]),
            length_b=_lengths(column["answer_b"]),
            forfeited=_are_given(column["answer_a"]) != _are_given(column["answer_b"]),
        )

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def unknown(self) -> Flags:
        return np.isnan(self.scores)

    def where(self, rows: Flags | Codes | slice) -> "MatchTable":
        return replace(self, **{name: getattr(self, name)[rows] for name in _COLUMNS})

    def units(self) -> Codes:
        """A code for what is resampled as one: a cluster, or a match that has none."""
        alone = self.cluster.max(initial=0) + 1 + np.arange(len(self))
        return np.where(self.cluster > 0, self.cluster, alone)

    def by_system(self) -> dict[str, "MatchTable"]:
        """Each system's matches against others, with it as A, in an order that their own cannot change."""
        swapped = replace(
            self, a=self.b, b=self.a, scores=1 - self.scores, length_a=self.length_b, length_b=self.length_a
        )
        doubled: dict[str, Any] = {
            name: np.r_[getattr(self, name), getattr(swapped, name)] for name in _COLUMNS
        }
        both = replace(self, **doubled)
        order = np.lexsort((both.scores, both.b, both.question, both.cluster, both.a))
        both = both.where(order[(both.a != both.b)[order]])
        starts = np.searchsorted(both.a, range(len(self.systems) + 1))
        return {name: both.where(slice(*starts[code : code + 2])) for code, name in enumerate(self.systems)}


_COLUMNS = [field.name for field in fields(MatchTable) if field.name != "systems"]


def coded(values: Sequence[Any]) -> tuple[list[Any], Codes]:
    """The distinct values in alphabetical order, and each value's place among them."""
    distinct = sorted(set(values), key=str)
    codes = {value: code for code, value in enumerate(distinct)}
    return distinct, np.fromiter(map(codes.__getitem__, values), np.intp, len(values))


def _codes_from_empty(texts: Iterable[str]) -> Codes:
    _, codes = coded(["", *texts])
    return codes[1:]


def _lengths(answers: Iterable[str | None]) -> Floats:
    return np.array([np.nan if answer is None else len(answer) for answer in answers], dtype=float)


def _are_given(answers: Iterable[str | None]) -> Flags:
    return np.fromiter(map(is_given, answers), bool)
