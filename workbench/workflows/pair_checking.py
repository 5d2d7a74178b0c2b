"""Checking a comparison's judge against the experts, and correcting its win rates."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from pydantic import TypeAdapter

from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Statistic, Undefined
from workbench.core.hashing import digest
from workbench.core.labels import Part
from workbench.core.means import bounded_mean
from workbench.judging.options import RunOptions
from workbench.judging.spec import JudgeSpec
from workbench.pairwise.analysis import Habit, RatedPair, analyse, modes
from workbench.pairwise.check import CorrectedRate, Disagreement, PairCheck
from workbench.pairwise.correction import corrected_win_rate
from workbench.pairwise.matches import DRAW, Match, opposite, rounded
from workbench.pairwise.schedule import Schedule
from workbench.pairwise.win_rates import win_rate
from workbench.prompts.leaks import leak_finder
from workbench.store import comparisons, pair_labels, pair_seal
from workbench.store.comparisons import Comparison, Pair
from workbench.store.database import Store
from workbench.store.pair_labels import LabelledPair
from workbench.store.sql import Db
from workbench.workflows.asking import Progress
from workbench.workflows.comparing import run_pairs
from workbench.workflows.comparisons import comparison_named
from workbench.workflows.matches import (
    Preferences,
    matches_of,
    position_of,
    scores_of,
    shown_of,
    unjudged_match,
)

MAX_RUNS = 10
_STORED = TypeAdapter(PairCheck)


def check_pair_judge(
    store: Store,
    comparison: str | None = None,
    on: str = "dev",
    *,
    runs: int = 1,
    progress: Progress | None = None,
    **options: Any,
) -> PairCheck:
    """Hold the judge against the experts on "dev" or, with a logged opening, on "test".

    It judges what is missing of that part. With several `runs` it also measures bias and variance.
    """
    if on not in (Part.DEV, Part.TEST) or not 1 <= runs <= MAX_RUNS:
        raise WorkbenchError(f"A check is on dev or on test, with from 1 to {MAX_RUNS} runs.")
    found, part = comparison_named(store, comparison), Part(on)
    with store.read() as db:
        pairs = pair_labels.labelled_pairs(db, found, part)
        if part is Part.TEST:
            _refuse_leaks(found, pairs)
    if not pairs:
        raise WorkbenchError(
            f"{found.name!r} has no labelled pairs in {on}. Label some pairs, and split them."
        )
    run = run_pairs(store, found, pairs, runs, RunOptions(**options), progress)
    if not run.complete:
        raise WorkbenchError(
            f"The judge did not finish, so nothing was opened. {run.stopped or run.last_error}"
        )
    if part is Part.DEV:
        with store.read() as db:
            return _check(db, found, part, pair_labels.labelled(db, found, part))
    with store.write() as db:
        check = _check(db, found, part, pair_seal.open_test(db, found, "check", store.user.name))
        pair_seal.keep_result(db, found, _STORED.dump_python(check, mode="json"))
        return check


def check_in_background(store: Store, *args: Any, **options: Any) -> None:
    """A job's result is stored, and a check's holds traces' text, which deleting them would then miss."""
    check_pair_judge(store, *args, **options)


def standing_pair_check(
    store: Store, comparison: str | None = None, on: str = "test"
) -> PairCheck | Undefined:
    """The latest test check, if it was of the present judge, or dev as it is judged now. It makes no call."""
    found = comparison_named(store, comparison)
    with store.read() as db:
        if on == Part.DEV:
            labelled = pair_labels.labelled(db, found, Part.DEV)
            return (
                _check(db, found, Part.DEV, labelled) if labelled else Undefined("Dev has no labelled pairs.")
            )
        checks = [_STORED.validate_python(each.result) for each in pair_seal.log(db, found) if each.result]
        current = [check for check in checks if check.fingerprint == _fingerprint(db, found)]
    reason = "The comparison has changed since its test." if checks else "It has not been checked on test."
    return current[-1] if current else Undefined(reason)


def _fingerprint(db: Db, comparison: Comparison) -> str:
    settings = ("fingerprint", "meaning", "order", "schedule", "baseline", "sample")
    return digest(
        [[getattr(comparison, name) for name in settings], comparisons.sizes(db, comparison)], size=8
    )


def _refuse_leaks(comparison: Comparison, test: Sequence[Pair]) -> None:
    spec = JudgeSpec.of(comparison.judge)
    leaked = leak_finder(f"{spec.definition}\n{spec.template}", ())
    for pair in test:
        if leaked(pair.a._replace(references=())) or leaked(pair.b._replace(references=())):
            raise WorkbenchError(
                "The judge's criteria or template quote a test pair, so test cannot measure it. "
                "Remove the quoted questions and answers, and use examples from train."
            )


def _check(db: Db, comparison: Comparison, part: Part, labelled: Sequence[LabelledPair]) -> PairCheck:
    preferences = comparisons.preferences_of(db, comparison)
    keys = {pair.key for pair, _ in labelled}
    shown = {showing: each for showing, each in preferences.items() if showing.pair_key in keys}
    runs = 1 + max((showing.run for showing in shown), default=0)
    rated = []
    for pair, votes in labelled:
        reruns = (_as_one(comparison, pair, shown, run).score_a for run in range(1, runs))
        scores = [score for score in reruns if score is not None]
        rated.append(RatedPair(_as_one(comparison, pair, shown), [vote.score_a for vote in votes], scores))
    first_run = [each for showing, each in shown.items() if showing.run == 0]
    per_1000 = 1000 / max(len({showing.pair_key for showing in shown}), 1)
    costs = [each.cost for each in first_run if each.cost is not None]
    baseline = comparison.baseline if comparison.schedule is Schedule.BASELINE else None
    return PairCheck(
        comparison=comparison.name,
        judge=comparison.judge["model"],
        fingerprint=_fingerprint(db, comparison),
        on=part,
        runs=runs,
        analysis=analyse(rated),
        prefers_first=_prefers_first(labelled, shown),
        position=position_of((pair for pair, _ in labelled), shown),
        cost_per_1000=per_1000 * sum(costs) if costs and len(costs) == len(first_run) else None,
        seconds_per_1000=per_1000 * sum(each.seconds for each in first_run),
        baseline=baseline,
        systems=_corrected(comparison, comparisons.pairs_of(db, comparison), preferences, labelled),
        test_openings=len(pair_seal.log(db, comparison)),
        disagreements=[
            Disagreement(match, fmean(scores), [vote.reason for vote in votes if vote.reason])
            for (match, scores, _), (_, votes) in zip(rated, labelled, strict=True)
            if part is Part.DEV and match.score_a is not None and rounded(match.score_a) not in modes(scores)
        ],
    )


def _as_one(comparison: Comparison, pair: Pair, preferences: Preferences, run: int = 0) -> Match:
    """The pair with the mean score of its matches."""
    matches = matches_of(comparison, pair, preferences, run)
    critiques = tuple(critique for match in matches for critique in match.critiques)
    return unjudged_match(pair)._replace(
        score_a=_mean(match.score_a for match in matches), critiques=critiques
    )


def _mean(scores: Iterable[float | None]) -> float | None:
    given = [score for score in scores if score is not None]
    return fmean(given) if given else None


def _prefers_first(labelled: Sequence[LabelledPair], shown: Preferences) -> Habit:
    def share(firsts: Sequence[tuple[str, float | None]]) -> Statistic:
        kept = [
            (question, rounded(first)) for question, first in firsts if first is not None and first != DRAW
        ]
        empty = "No choice of a winner has a known side."
        return bounded_mean([won for _, won in kept], 0, 1, [each for each, _ in kept], if_empty=empty)

    questions = {pair.key: pair.question_id for pair, _ in labelled}
    experts = [
        (pair.question_id, opposite(vote.score_a) if vote.swapped else vote.score_a)
        for pair, votes in labelled
        for vote in votes
        if vote.swapped is not None
    ]
    judge = [(questions[showing.pair_key], each.share) for showing, each in shown.items() if showing.run == 0]
    return Habit(share(judge), share(experts))


def _corrected(
    comparison: Comparison, pairs: Sequence[Pair], preferences: Preferences, labelled: Sequence[LabelledPair]
) -> list[CorrectedRate]:
    drawn: Mapping[int, float] = {
        pair.key: fmean(scores)
        for pair, votes in labelled
        if (scores := [vote.score_a for vote in votes if vote.drawn])
    }
    results = [scores_of(comparison, shown_of(comparison, pair, preferences)) for pair in pairs]
    judged = all(results)
    unjudged = Undefined("Some pairs are not judged yet. Run the comparison first.")
    own: dict[str, list[tuple[Match, float | None]]] = {}
    for pair, result in zip(pairs, results, strict=True):
        match, experts = unjudged_match(pair)._replace(score_a=_mean(result)), drawn.get(pair.key)
        own.setdefault(pair.model_a, []).append((match, experts))
        own.setdefault(pair.model_b, []).append((match.swapped(), opposite(experts)))
    return [
        CorrectedRate(
            name,
            win_rate([match.score_a for match, _ in its], [match.cluster for match, _ in its]).win_rate,
            corrected_win_rate(its) if judged else unjudged,
        )
        for name, its in sorted(own.items())
    ]
