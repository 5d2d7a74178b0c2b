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
    return {meeting: (math.fsum(each), len(each)) for meeting, each in scores.items()}


def fitted_difficulty(own: Sequence[Match], everyone: Totals) -> Floats | None:
    """For each of a system's matches, the other systems' log-odds. None where they played none of them."""
    meetings = [(match.question_id, match.model_b) for match in own]
    own_totals = score_totals(own)
    won, played = np.subtract(
        [everyone.get(meeting, (0, 0)) for meeting in meetings],
        [own_totals.get(meeting, (0, 0)) for meeting in meetings],
    ).T
    if not played.any():
        return None
    return np.asarray(np.log((won + 0.1) / (played - won + 0.1)))
