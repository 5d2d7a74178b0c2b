"""How hard each question is, from the way that other systems fare on it against the same opponent."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from workbench.core.means import Floats
from workbench.pairwise.matches import Match

Totals = dict[tuple[str, str], tuple[float, int]]  # the wins and matches, by question and opponent


def score_totals(matches: Iterable[Match]) -> Totals:
    scores = defaultdict(list)
    for match in matches:
        if match.question_id and match.score_a is not None:
            scores[match.question_id, match.model_b].append(match.score_a)
    return {meeting: (math.fsum(played), len(played)) for meeting, played in scores.items()}


def fitted_difficulty(matches: Sequence[Match], everyone: Totals) -> Floats:
    """For each of a system's matches, the other systems' log-odds. 0 where they did not play it."""
    meetings = [(match.question_id, match.model_b) for match in matches]
    system_totals = score_totals(matches)
    won, played = np.subtract(
        [everyone.get(meeting, (0, 0)) for meeting in meetings],
        [system_totals.get(meeting, (0, 0)) for meeting in meetings],
    ).T
    return np.asarray(np.log((won + 0.1) / (played - won + 0.1)))
