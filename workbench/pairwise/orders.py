"""Which answer the judge sees first, and how two orders make a match."""

from collections.abc import Mapping
from enum import StrEnum

from workbench.core.hashing import digest
from workbench.pairwise.matches import DRAW, opposite, rounded


class Order(StrEnum):
    AGREE = "agree"  # both orders; a win needs both, anything else is a tie (MT-Bench)
    BOTH = "both"  # each order is a match (flexeval)
    RANDOM = "random"  # one order, by a coin seeded on the question (AlpacaEval)


def coin(*seed: object) -> bool:
    return int(digest(seed, size=1), 16) % 2 == 1


def swaps(order: Order, question_id: str, a: str, b: str) -> tuple[bool, ...]:
    """For each showing of a pair, whether B comes first."""
    if order is Order.RANDOM:
        return (coin("order", question_id) != (a > b),)
    return (False, True)


def scores(order: Order, first_shares: Mapping[bool, float | None]) -> list[float | None]:
    """A's score in each match, from the first-shown answer's share in each of the pair's `swaps`."""
    by_order = [opposite(share) if swapped else share for swapped, share in first_shares.items()]
    if order is not Order.AGREE:
        return by_order
    forward, backward = by_order
    if forward is None or backward is None:
        return [None]
    if rounded(forward) != rounded(backward):
        return [DRAW]
    return [(forward + backward) / 2]
