"""Leaderboards, of recorded files and of a project's comparisons."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part
from workbench.core.paths import File
from workbench.formats.recorded_matches import read_difficulty, read_matches
from workbench.pairwise import leaderboard as scoring
from workbench.pairwise.leaderboard import Leaderboard
from workbench.pairwise.matches import Match, forfeit
from workbench.pairwise.overlapping_files import without_repeats
from workbench.pairwise.position import PositionCounts, in_both_orders, position_counts
from workbench.pairwise.schedule import Schedule
from workbench.store.db.database import Store
from workbench.store.pairs import comparisons, pair_labels, pair_seal
from workbench.workflows.data.intake.staging import readable_path
from workbench.workflows.pairs.comparisons import comparison_named
from workbench.workflows.pairs.matches import matches_of, position_of


def rank(
    files: File | Sequence[File],
    *,
    baseline: str | None = None,
    difficulty: File | None = None,
    resamples: int = 1000,
    winners: str | None = None,
) -> Leaderboard:
    """Score recorded comparisons: `model_a, model_b, winner` tables or AlpacaEval annotations.

    `difficulty` is a table of `instruction` and `instruction_difficulty`, for length control. `winners` says
    what a file's own codes mean, as in "1=A, 0=B". A match that is in several files counts once.
    """
    if isinstance(files, str | PathLike):
        files = [files]
    paths = {Path(file).resolve(): file for file in files}
    by_file = {str(file): read_matches(path, winners) for path, file in paths.items()}
    matches = without_repeats(by_file)
    if not matches:
        raise WorkbenchError("There are no matches to rank. Give a file with at least one.")
    spellings: dict[str, str] = {}
    for name in sorted({name for match in matches for name in (match.model_a, match.model_b)}):
        other = spellings.setdefault(name.casefold(), name)
        if other != name:
            raise WorkbenchError(f"{other!r} and {name!r} differ only in case. Spell each system one way.")
    position = position_counts(in_both_orders(matches))
    matches = _with_forfeits(matches)
    board = _scored(matches, position, baseline or scoring.common_opponent(matches), difficulty, resamples)
    return replace(board, repeated=sum(map(len, by_file.values())) - len(matches))


def leaderboard(
    store: Store,
    comparison: str | None = None,
    *,
    baseline: str | None = None,
    difficulty: File | None = None,
    resamples: int = 1000,
    unseal: bool = False,
) -> Leaderboard:
    """Score a comparison's matches. Labelled test pairs are listed only with `unseal`, which is logged."""
    compared = comparison_named(store, comparison)
    if difficulty is not None:
        readable_path(store, difficulty)
    with store.write() if unseal else store.read() as db:
        pairs, preferences = comparisons.pairs_of(db, compared), comparisons.preferences_of(db, compared)
        sealed = {pair.key for pair in pair_labels.labelled_pairs(db, compared, Part.TEST)}
        if unseal:
            pair_seal.open_test(db, compared, "reading matches", store.user.name)
            sealed.clear()
    pairs.sort(key=lambda pair: (pair.question_id, pair.model_a, pair.model_b))
    by_pair = {pair.key: matches_of(compared, pair, preferences) for pair in pairs}
    matches = [match for of_pair in by_pair.values() for match in of_pair]
    if not preferences and all(match.pending for match in matches):
        raise WorkbenchError(f"No pair of {compared.name!r} is judged yet. Run the comparison first.")
    has_two_systems = len({(pair.model_a, pair.model_b) for pair in pairs}) == 1
    is_present = any(compared.baseline in (pair.model_a, pair.model_b) for pair in pairs)
    if not baseline and is_present and (compared.schedule is Schedule.BASELINE or has_two_systems):
        baseline = compared.baseline
    board = _scored(
        matches, position_of(compared, pairs, preferences), baseline or None, difficulty, resamples
    )
    listed = [match for key in by_pair if key not in sealed for match in by_pair[key] if not match.pending]
    unjudged = sum(of_pair[0].pending for of_pair in by_pair.values())
    return replace(board, matches=listed, sealed=len(board.matches) - len(listed), unjudged=unjudged)


def _with_forfeits(matches: Sequence[Match]) -> list[Match]:
    """A match with no verdict is lost by a system whose answer is missing, if its others are recorded."""
    answering = {match.model_a for match in matches if match.answer_a}
    answering |= {match.model_b for match in matches if match.answer_b}

    def settled(match: Match) -> Match:
        if match.score_a is not None or not {match.model_a, match.model_b} <= answering:
            return match
        score = forfeit(match.answer_a, match.answer_b)
        if score is None:
            return match
        return match._replace(score_a=score, answer_a=match.answer_a or "", answer_b=match.answer_b or "")

    return list(map(settled, matches))


def _scored(
    matches: Sequence[Match],
    position: PositionCounts,
    baseline: str | None,
    difficulty: File | None,
    resamples: int,
) -> Leaderboard:
    hardness = None if difficulty is None else read_difficulty(Path(difficulty))
    return scoring.leaderboard(matches, position, baseline=baseline, difficulty=hardness, resamples=resamples)
