"""Which systems get no rating and no rank, because too many of their matches have no verdict."""

from collections.abc import Mapping

import numpy as np

from workbench.core.estimate import Undefined
from workbench.core.unknown import SMALL_SHARE
from workbench.pairwise.match_table import MatchTable
from workbench.pairwise.win_rates import why_unknown, win_rate_in


def unranked_systems(by_system: Mapping[str, MatchTable]) -> dict[str, Undefined]:
    """From each system's matches, with it as A: those whose unknown dominates, with the reason.

    The worst go first and take their matches with them, so that their opponents can keep their ratings.
    """
    unranked: dict[str, Undefined] = {}
    left = {name: matches for name, matches in by_system.items() if _unknown_share(matches)}
    while worst := _worst(left):
        unranked |= {name: Undefined(why_unknown(by_system[name])) for name in worst}
        left = {
            name: matches.where(~np.isin(matches.systems, worst)[matches.b])
            for name, matches in left.items()
            if name not in worst
        }
    return unranked


def too_much_unknown(matches: MatchTable) -> bool:
    """Whether one system's matches give no win rate for lack of verdicts."""
    # The first test only saves working out an interval.
    return _unknown_share(matches) > SMALL_SHARE and isinstance(win_rate_in(matches).win_rate, Undefined)


def _worst(by_system: Mapping[str, MatchTable]) -> list[str]:
    """Of the systems whose unknown dominates, those with the largest share of it."""
    shares = {name: _unknown_share(matches) for name, matches in by_system.items()}
    for share in sorted(set(shares.values()), reverse=True):
        worst = [name for name in by_system if shares[name] == share and too_much_unknown(by_system[name])]
        if worst:
            return worst
    return []


def _unknown_share(matches: MatchTable) -> float:
    return int(matches.unknown.sum()) / max(len(matches), 1)
