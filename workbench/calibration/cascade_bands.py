"""Where a cascade's cheap judge is sure enough to decide alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.core.verdicts import NoVerdict, Verdict

USUAL_DEAR_SHARE = 0.3
_TOO_GREAT_A_LOSS, _SMALL_LOSS = 0.05, 0.02  # of TPR + TNR, against the dear judge alone
_PRICE_OF_ASKING = 0.02  # in TPR + TNR for all traces, so that calls which gain nothing are not made
_MOST_CUTS = 100
_FAILS: dict[Verdict | NoVerdict, float] = {Verdict.FAIL: 1, Verdict.PASS: 0}


class CascadeRow(NamedTuple):
    label: Verdict
    signal: float | None  # the cheap judge's, which rises with the chance of failure
    dear: Verdict | NoVerdict


class Band(NamedTuple):
    """The traces that go to the dear judge: those between its ends, and those without a signal."""

    pass_below: float | None  # None where the cheap judge is never sure of a Pass
    fail_above: float | None
    dear_share: float  # of the rows that it was fitted on


def fit_bands(
    rows: Sequence[CascadeRow], most_shares: Sequence[float | None], *, keeps_verdicts: bool = False
) -> list[Band]:
    """Find the best band for each limit on the share of traces that the dear judge gets.

    A band scores its TPR + TNR against the labels, plus the same against the dear judge's verdicts, which
    steadies the choice where labels are few. The limit None is USUAL_DEAR_SHARE, unless that falls far short
    of the dear judge alone. Then it takes the narrowest band that comes close.

    With `keeps_verdicts`, signals up to 0 are the cheap judge's passes and those from 1 its failures. A band
    may doubt such a verdict, but never turns it round.
    """
    signals = np.array([row.signal for row in rows], dtype=float)
    failed = np.array([row.label is Verdict.FAIL for row in rows])
    dear_fails = np.array([_FAILS.get(row.dear, 0.5) for row in rows])
    weight = np.where(failed, 1 / failed.sum(), 1 / (~failed).sum())
    dear_is_right = np.where(failed, dear_fails, 1 - dear_fails)

    cuts = _cuts(signals[~np.isnan(signals)])
    passed, flagged = signals < cuts[:, None], signals > cuts[:, None]

    def total(if_passed: np.ndarray, if_flagged: np.ndarray) -> np.ndarray:
        """Sum over the rows that the cheap judge decides, for each lower end and each upper end."""
        return np.asarray(np.add.outer(passed @ if_passed, flagged @ if_flagged))

    each = np.ones(len(rows))
    share = 1 - total(each, each) / len(rows)
    gain = total(weight * (~failed - dear_is_right), weight * (failed - dear_is_right))
    score = gain - total(weight * dear_fails, weight * (1 - dear_fails)) - _PRICE_OF_ASKING * share
    is_band = np.less_equal.outer(cuts, cuts) & np.logical_and.outer(cuts < np.inf, cuts > -np.inf)
    if keeps_verdicts:
        is_band &= np.logical_and.outer(cuts <= 1, cuts >= 0)

    def best(allowed: np.ndarray) -> tuple[np.intp, ...]:
        return np.unravel_index(np.where(is_band & allowed, score, -np.inf).argmax(), score.shape)

    bands = []
    for most in most_shares:
        limit = USUAL_DEAR_SHARE if most is None else most
        ends = best(share <= max(limit + 1e-9, share[is_band].min()))
        if most is None and gain[ends] < -_TOO_GREAT_A_LOSS:
            is_close = is_band & (gain >= -_SMALL_LOSS)
            ends = best(is_close & (share == share[is_close].min()))
        low, high = (float(cuts[end]) if np.isfinite(cuts[end]) else None for end in ends)
        bands.append(Band(low, high, round(float(share[ends]), 3)))
    return bands


def _cuts(signals: np.ndarray) -> np.ndarray:
    """List the ends to try: between the signals, and beyond all of them."""
    values = np.unique(signals)
    if len(values) > _MOST_CUTS:
        values = np.unique(np.quantile(signals, np.linspace(0, 1, _MOST_CUTS), method="nearest"))
    return np.array([-np.inf, *(values[1:] + values[:-1]) / 2, np.inf])
