"""The rounds of an audit that goes on until it is decided, and the error that each look at it may spend.

Each look takes a share of the error that the earlier ones left, so all together never spend more than
`ERROR` on either side. No share depends on the limit, which can therefore be changed at any time.
"""

from collections.abc import Sequence
from typing import NamedTuple

ERROR = 0.05


class Round(NamedTuple):
    labels: int  # in all, with those of the earlier rounds
    share: float


ROUNDS = (Round(40, 0.08), Round(80, 0.11), Round(160, 0.15), Round(320, 0.2), Round(480, 0.4))


def error_in_rounds(errors: Sequence[float], labels: int, traces: int) -> float:
    """Give the one-sided error of the look after those that spent `errors`.

    A top-up by hand spends like the round that it falls in, and a look at all the traces like the last round.
    """
    if labels > ROUNDS[-1].labels:
        return error_outside_rounds(errors)
    within = next(round_ for round_ in ROUNDS if labels <= round_.labels)
    if labels >= traces:
        within = ROUNDS[-1]
    return (ERROR - sum(errors)) * within.share


def rounds_after(labels: int, traces: int) -> list[int]:
    """List the labels in all after each round that is still to come."""
    sizes = {min(round_.labels, traces) for round_ in ROUNDS}
    return sorted(size for size in sizes if size > labels)


def error_outside_rounds(errors: Sequence[float]) -> float:
    """In an audit with no rounds, these are the errors of `confidence_at_look`."""
    return (ERROR - sum(errors)) / max(len(errors) + 1, 2)
