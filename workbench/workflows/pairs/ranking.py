"""Leaderboards, of recorded files and of a project's comparisons."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np

from workbench.core.errors import WorkbenchError
from workbench.core.garbage import no_collections, rare_collections
from workbench.core.labels import Part
from workbench.core.lazy_list import LazyList
from workbench.core.paths import File
from workbench.formats.recorded_matches import read_difficulty, read_matches
from workbench.pairwise import leaderboard as scoring
from workbench.pairwise.leaderboard import Leaderboard
from workbench.pairwise.match_table import MatchTable
from workbench.pairwise.matches import Match, forfeit
from workbench.pairwise.overlapping_files import without_repeats
from workbench.pairwise.position import in_both_orders, position_counts
from workbench.pairwise.schedule import Schedule
from workbench.store.db.database import Store
from workbench.store.pairs import pair_labels, pair_seal
from workbench.store.pairs.pair_results import has_results, results_of
from workbench.workflows.data.intake.staging import readable_path
from workbench.workflows.pairs.listing import comparison_named
from workbench.workflows.pairs.matches import matches_of, score_pairs


@rare_collections()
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
    board = scoring.leaderboard(
        MatchTable.of(matches),
        matches,
        position,
        baseline=baseline or scoring.common_opponent(matches),
        difficulty=_hardness(difficulty),
        resamples=resamples,
    )
    return replace(board, repeated=sum(map(len, by_file.values())) - len(matches))


@no_collections()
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
        results = results_of(db, compared)
        sealed = pair_labels.labelled_keys(db, compared, Part.TEST)
        if unseal:
            pair_seal.open_test(db, compared, "reading matches", store.user.name)
            sealed.clear()
    matches, per_pair, position = score_pairs(compared, results)
    table = MatchTable.of(matches)
    if table.pending.all() and not has_run(store, compared.name):
        raise WorkbenchError(f"No pair of {compared.name!r} is judged yet. Run the comparison first.")
    has_baseline = compared.schedule is Schedule.BASELINE or len(table.systems) == 2
    if not baseline and has_baseline and compared.baseline in table.systems:
        baseline = compared.baseline
    is_listed = ~table.pending & ~np.isin(results.keys, list(sealed)).repeat(per_pair)
    in_order = np.lexsort((table.b, table.a, table.question))
    listed = in_order[is_listed[in_order]]

    def in_full(index: int) -> Match:
        pair, nth = divmod(int(listed[index]), per_pair)
        return matches_of(compared, *results.in_full(pair))[nth]

    board = scoring.leaderboard(
        table,
        LazyList(len(listed), in_full),
        position,
        baseline=baseline or None,
        difficulty=_hardness(difficulty),
        resamples=resamples,
    )
    return replace(board, unjudged=int(table.pending.sum()) // per_pair)


def has_run(store: Store, comparison: str | None = None) -> bool:
    """Tell whether the comparison's present judge has been asked about any pair."""
    compared = comparison_named(store, comparison)
    with store.read() as db:
        return has_results(db, compared)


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


def _hardness(difficulty: File | None) -> dict[str, float] | None:
    return None if difficulty is None else read_difficulty(Path(difficulty))
