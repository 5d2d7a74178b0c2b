"""How hard each question is, from the way that other systems fare on it against the same opponent."""

from collections.abc import Mapping

import numpy as np

from workbench.core.means import Floats
from workbench.pairwise.match_table import Codes, MatchTable


def fitted_difficulty(systems: Mapping[str, MatchTable]) -> dict[str, Floats]:
    """For each match of each system, the other systems' log-odds. 0 where they did not play it."""
    if not systems:
        return {}
    tables = systems.values()
    meeting = np.concatenate([table.question * len(table.systems) + table.b for table in tables])
    scores = np.concatenate([np.where(table.question > 0, table.scores, np.nan) for table in tables])
    system = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    won, played = _totals(meeting, scores) - _totals(meeting * len(tables) + system, scores)
    log_odds = np.log((won + 0.1) / (played - won + 0.1))
    ends = np.cumsum([len(table) for table in tables])
    return dict(zip(systems, np.split(log_odds, ends[:-1]), strict=True))


def _totals(keys: Codes, scores: Floats) -> Floats:
    """For each match, the wins and the verdicts among all the matches with its key."""
    group = np.unique_inverse(keys).inverse_indices
    won, played = np.bincount(group, np.nan_to_num(scores)), np.bincount(group, ~np.isnan(scores))
    return np.array([won[group], played[group]], dtype=float)
