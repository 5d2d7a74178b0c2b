"""AlpacaEval's annotations and leaderboard, which hold preferences from 1 to 2 and percentages."""

import csv
import io
from typing import TYPE_CHECKING, Any

import orjson

from workbench.core.estimate import Estimate, Undefined
from workbench.core.intervals import Z95
from workbench.formats.tables.delimited import inert
from workbench.pairwise.matches import DRAW, Match

if TYPE_CHECKING:
    from workbench.pairwise.leaderboard import Leaderboard

NO_ANNOTATOR = "unknown"
_COLUMNS = (
    *("", "win_rate", "standard_error", "n_wins", "n_wins_base", "n_draws", "n_total", "discrete_win_rate"),
    *("mode", "avg_length", "length_controlled_winrate", "lc_standard_error"),
)


def score_of(preference: float | None) -> float | None:
    """Return the first system's share. 1.5 and the older 0 are draws; else only 1 to 2 is a verdict."""
    if preference == 0:
        return DRAW
    if preference is None or not 1 <= preference <= 2:
        return None
    return 2 - preference


def annotations(board: "Leaderboard") -> bytes:
    """Write the matches as annotations. The baseline, where there is one, is the first system of each."""
    matches = (match.swapped() if match.model_b == board.baseline else match for match in board.matches)
    return orjson.dumps(list(map(_annotation, matches)), option=orjson.OPT_INDENT_2)


def _annotation(match: Match) -> dict[str, Any]:
    extras = {"question_id": match.question_id, "group": match.group, "critiques": match.critiques}
    return {
        "instruction": match.question,
        "output_1": match.answer_a,
        "generator_1": match.model_a,
        "dataset": match.dataset,
        "output_2": match.answer_b,
        "generator_2": match.model_b,
        "annotator": match.judge or NO_ANNOTATOR,
        "preference": None if match.score_a is None else 2 - match.score_a,
    } | {name: value for name, value in extras.items() if value and value != match.question}


def leaderboard_csv(board: "Leaderboard") -> bytes:
    def percent(figure: Estimate | Undefined | float) -> float | None:
        if isinstance(figure, Undefined):
            return None
        if isinstance(figure, Estimate):
            return 100 * figure.value
        return 100 * figure

    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_COLUMNS)
    for system in board.systems:
        controlled = system.length_controlled
        writer.writerow(
            [
                inert(system.name),
                percent(system.win_rate),
                percent(system.standard_error),
                *(system.wins, system.losses, system.draws, system.wins + system.losses + system.draws),
                percent(system.discrete_win_rate),
                "community",
                None if system.average_length is None else int(system.average_length),
                percent(controlled),
                None if isinstance(controlled, Undefined) else percent(controlled.width / 2 / Z95),
            ]
        )
    return text.getvalue().encode()
