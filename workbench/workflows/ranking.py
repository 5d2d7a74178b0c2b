"""Leaderboards, of recorded files and of a project's comparisons."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part
from workbench.core.paths import File
from workbench.core.verdicts import NoVerdict
from workbench.formats import alpaca
from workbench.formats.recorded_matches import read_difficulty, read_matches
from workbench.pairwise import leaderboard as scoring
from workbench.pairwise.leaderboard import Leaderboard
from workbench.pairwise.matches import DRAW, Match, Preference
from workbench.pairwise.orders import scores, swaps
from workbench.pairwise.position import PositionCounts, in_both_orders, position_counts
from workbench.pairwise.schedule import Schedule
from workbench.reports.html import as_html
from workbench.reports.leaderboard import leaderboard_document
from workbench.store import comparisons, pair_labels, pair_seal
from workbench.store.comparisons import Comparison, Pair, Showing
from workbench.store.database import Store
from workbench.workflows.comparisons import comparison_named

Preferences = Mapping[Showing, Preference]
EXPORTS = ("annotations.json", "leaderboard.csv", "report.html")


def rank(
    files: File | Sequence[File],
    *,
    baseline: str | None = None,
    difficulty: File | None = None,
    resamples: int = 1000,
) -> Leaderboard:
    """Score recorded comparisons: `model_a, model_b, winner` tables or AlpacaEval annotations.

    `difficulty` is a table of `instruction` and `instruction_difficulty`, for length control.
    """
    paths = dict.fromkeys(
        Path(file).resolve() for file in ([files] if isinstance(files, str | PathLike) else files)
    )
    matches = [match for path in paths for match in read_matches(path)]
    if not matches:
        raise WorkbenchError("There are no matches to rank. Give a file with at least one.")
    spellings: dict[str, str] = {}
    for name in sorted({name for match in matches for name in (match.model_a, match.model_b)}):
        if (other := spellings.setdefault(name.casefold(), name)) != name:
            raise WorkbenchError(f"{other!r} and {name!r} differ only in case. Spell each system one way.")
    position = position_counts(in_both_orders(matches))
    return _scored(matches, position, baseline or scoring.common_opponent(matches), difficulty, resamples)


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
    found = comparison_named(store, comparison)
    with store.write() if unseal else store.read() as db:
        pairs, preferences = comparisons.pairs_of(db, found), comparisons.preferences_of(db, found)
        sealed = {pair.key for pair in pair_labels.labelled_pairs(db, found, Part.TEST)}
        if unseal:
            pair_seal.open_test(db, found, "reading matches", store.user.name)
            sealed.clear()
    pairs.sort(key=lambda pair: pair[1:4])
    by_pair = {pair.key: matches_of(found, pair, preferences) for pair in pairs}
    matches = [match for own in by_pair.values() for match in own]
    if not matches:
        raise WorkbenchError(f"No pair of {found.name!r} is judged yet. Run the comparison first.")
    has_baseline = found.schedule is Schedule.BASELINE or len({pair[2:4] for pair in pairs}) == 1
    present = any(found.baseline in match[1:3] for match in matches)
    baseline = baseline or (found.baseline if has_baseline and present else None)
    board = _scored(matches, position_of(pairs, preferences), baseline, difficulty, resamples)
    listed = [match for key, own in by_pair.items() if key not in sealed for match in own]
    unjudged = sum(not own for own in by_pair.values())
    return replace(board, matches=listed, sealed=len(matches) - len(listed), unjudged=unjudged)


def exported(board: Leaderboard, name: str, title: str = "Leaderboard") -> bytes:
    """AlpacaEval's annotations (.json) or leaderboard (.csv), or the report (.html), by the name's ending."""
    match Path(name).suffix.lower():
        case ".json" if board.sealed:
            raise WorkbenchError("Some matches are sealed in the test split. Unseal them, which is logged.")
        case ".json":
            return alpaca.annotations(board)
        case ".csv":
            return alpaca.leaderboard_csv(board)
        case ".html":
            return as_html(leaderboard_document(board, title)).encode()
    raise WorkbenchError(f"Cannot write {name}. End the name in .json, .csv or .html, or name a folder.")


def export_paths(out: File) -> list[Path]:
    path = Path(out)
    return [path / name for name in EXPORTS] if path.is_dir() or not path.suffix else [path]


def write_leaderboard(board: Leaderboard, out: File, title: str = "Leaderboard") -> list[Path]:
    """Write one file or, into a folder, annotations.json, leaderboard.csv and report.html."""
    contents = {path: exported(board, path.name, title) for path in export_paths(out)}
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return list(contents)


def matches_of(comparison: Comparison, pair: Pair, preferences: Preferences, run: int = 0) -> list[Match]:
    """The pair's matches under the order policy: none until every order that it needs is judged."""
    orders = swaps(comparison.order, pair.question_id, pair.model_a, pair.model_b)
    if pair.identical:
        shown = dict.fromkeys(orders, Preference(DRAW))
    elif all(Showing(pair.key, swapped, run) in preferences for swapped in orders):
        shown = {swapped: preferences[Showing(pair.key, swapped, run)] for swapped in orders}
    else:
        return []
    results = scores(comparison.order, {swapped: each.share for swapped, each in shown.items()})
    critiques = [_critique(pair, swapped, each) for swapped, each in shown.items()]
    by_match = [critiques] if len(results) == 1 else [[each] for each in critiques]
    return [
        unjudged_match(pair)._replace(
            score_a=score, critiques=tuple(dict.fromkeys(own)), judge=comparison.judge["model"]
        )
        for score, own in zip(results, by_match, strict=True)
    ]


def unjudged_match(pair: Pair) -> Match:
    a, b = pair.a, pair.b
    dataset = str(a.metadata.get("dataset") or "")
    return Match(*pair[1:4], None, a.question or b.question, a.answer, b.answer, (), a.group, dataset)


def position_of(pairs: Iterable[Pair], preferences: Preferences) -> PositionCounts:
    both = (
        (
            pair.question_id,
            preferences.get(Showing(pair.key, False)),
            preferences.get(Showing(pair.key, True)),
        )
        for pair in pairs
    )
    return position_counts(
        (question, one.share, other.share) for question, one, other in both if one and other
    )


def _critique(pair: Pair, swapped: bool, preference: Preference) -> str:
    if pair.identical:
        return "The answers are identical, so they draw without a call."
    first, second = (pair.model_b, pair.model_a) if swapped else (pair.model_a, pair.model_b)
    share = preference.first
    if isinstance(share, NoVerdict):
        result = f"no verdict ({share.cause.value}). {share.detail}"
    else:
        result = {1.0: "A wins.", 0.0: "B wins.", DRAW: "a tie."}.get(share, f"A gets {share:.1%}.")
    return f"With {first} as A and {second} as B: {result}\n{preference.critique}".strip()


def _scored(
    matches: Sequence[Match],
    position: PositionCounts,
    baseline: str | None,
    difficulty: File | None,
    resamples: int,
) -> Leaderboard:
    hardness = None if difficulty is None else read_difficulty(Path(difficulty))
    return scoring.leaderboard(matches, position, baseline=baseline, difficulty=hardness, resamples=resamples)
