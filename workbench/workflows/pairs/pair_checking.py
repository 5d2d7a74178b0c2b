"""Checking a comparison's judge against the experts, and correcting its win rates."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Unpack

from pydantic import TypeAdapter

from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Statistic, Undefined
from workbench.core.garbage import rare_collections
from workbench.core.hashing import digest
from workbench.core.labels import Part
from workbench.core.plain import counted
from workbench.judges.kinds import pair_judge_for
from workbench.models.options import RunKeywords, RunOptions
from workbench.pairwise.analysis import Habit, RatedPair, analyse, modes
from workbench.pairwise.check import CorrectedRate, Disagreement, PairCheck
from workbench.pairwise.correction import corrected_win_rate
from workbench.pairwise.match_table import MatchTable
from workbench.pairwise.matches import DRAW, Match, opposite, rounded
from workbench.pairwise.orders import swaps
from workbench.pairwise.schedule import Schedule
from workbench.pairwise.unknown import mean_with_unknown, no_verdict_reason
from workbench.pairwise.win_rates import win_rate_in, yardstick
from workbench.prompts.leaks import leak_finder
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.pairs import comparisons, pair_labels, pair_seal
from workbench.store.pairs.comparisons import Comparison, Pair
from workbench.store.pairs.pair_labels import LabelledPair
from workbench.store.pairs.pair_results import PairResults, results_of
from workbench.workflows.pairs.listing import comparison_named
from workbench.workflows.pairs.matches import (
    Preferences,
    matches_of,
    mean_if_known,
    score_pairs,
    shown_of,
    unjudged_match,
)
from workbench.workflows.pairs.pair_work import PairWork
from workbench.workflows.runs.judging import Progress
from workbench.workflows.runs.run import RunPlan
from workbench.workflows.runs.sealed_runs import plan_sealed, run_sealed

MAX_RUNS = 10
_STORED = TypeAdapter(PairCheck)


def check_pair_judge(
    store: Store,
    comparison: str | None = None,
    on: str = "dev",
    *,
    runs: int = 1,
    progress: Progress | None = None,
    **options: Unpack[RunKeywords],
) -> PairCheck:
    """Hold the judge against the experts on "dev" or, with a logged opening, on "test".

    It judges what is missing of that part. With several `runs` it also measures bias and variance.
    """
    compared = comparison_named(store, comparison)
    pairs, part = _pairs_to_check(store, compared, on, runs), Part(on)
    work = PairWork(store, compared, pairs, runs)
    before = work.counts()
    report = run_sealed(work, RunOptions(**options), progress, part=part)
    compared = comparison_named(store, compared.name)  # the run may have read its replies again
    if part is Part.DEV:
        with store.read() as db:
            return _check(db, compared, part, pair_labels.labelled(db, compared, part))
    if report.was_retry_in_vain(before):
        previous = standing_pair_check(store, compared.name)
        if isinstance(previous, PairCheck) and previous.analysis.pairs == len(pairs):
            return previous
    with store.write() as db:
        check = _check(db, compared, part, pair_seal.open_test(db, compared, "check", store.user.name))
        check = replace(check, last_label=pair_labels.latest_id(db))
        pair_seal.keep_result(db, compared, _STORED.dump_python(check, mode="json"))
        return check


def plan_pair_check(
    store: Store, comparison: str, on: str, *, runs: int = 1, **options: Unpack[RunKeywords]
) -> RunPlan:
    """Say what `check_pair_judge` has left to judge, and about what that would cost. It makes no call."""
    compared = comparison_named(store, comparison)
    work = PairWork(store, compared, _pairs_to_check(store, compared, on, runs), runs)
    return plan_sealed(work, RunOptions(**options))


def _pairs_to_check(store: Store, comparison: Comparison, on: str, runs: int) -> Sequence[Pair]:
    if on not in (Part.DEV, Part.TEST) or not 1 <= runs <= MAX_RUNS:
        raise WorkbenchError(f"A check is on dev or on test, with from 1 to {MAX_RUNS} runs.")
    with store.read() as db:
        pairs = pair_labels.labelled_pairs(db, comparison, Part(on))
    if not pairs:
        raise WorkbenchError(
            f"{comparison.name!r} has no labelled pairs in {on}. Label some pairs, and split them."
        )
    if on == Part.TEST:
        _refuse_leaks(comparison, pairs)
    return pairs


def check_in_background(
    store: Store, comparison: str, on: str, *, runs: int, progress: Progress, **options: Unpack[RunKeywords]
) -> None:
    """Run the check and return nothing: a job's result is stored, and a deletion would miss its text."""
    check_pair_judge(store, comparison, on, runs=runs, progress=progress, **options)


def standing_pair_check(
    store: Store, comparison: str | None = None, on: str = "test"
) -> PairCheck | Undefined:
    """Return the present judge's latest check on test, or dev as it is judged now. It makes no call."""
    compared = comparison_named(store, comparison)
    with store.read() as db:
        if on == Part.DEV:
            labelled = pair_labels.labelled(db, compared, Part.DEV)
            if not labelled:
                return Undefined("Dev has no labelled pairs.")
            return _check(db, compared, Part.DEV, labelled)
        checks = [
            (_STORED.validate_python(opening.result), opening.time)
            for opening in pair_seal.log(db, compared)
            if opening.result
        ]
        if not checks:
            return Undefined("It has not been checked on test.")
        fingerprint = _fingerprint(db, compared)
        for check, time in reversed(checks):
            if check.fingerprint == fingerprint:
                return _unless_stale(db, compared, check, time)
    return Undefined("The comparison has changed since its test.")


def _unless_stale(db: Db, comparison: Comparison, check: PairCheck, time: str) -> PairCheck | Undefined:
    changed = pair_seal.changed_since(db, comparison, check.last_label or pair_labels.latest_id(db, time))
    if changed:
        return Undefined(
            f"The check on test is stale: the labels of {counted(changed, 'test pair')} have changed since."
        )
    if not check.bounds_unknown and _left_pairs_out(db, comparison, check):
        return Undefined("Its check on test left out the pairs with no verdict. Check on test again.")
    return replace(check, systems=_with_one_meaning(check.systems, check.baseline))


def _with_one_meaning(rates: Sequence[CorrectedRate], baseline: str | None) -> Sequence[CorrectedRate]:
    """Leave out a baseline's rate against all the others, where theirs are against it."""
    return [rate for rate in rates if rate.name != yardstick(baseline, len(rates))]


def _left_pairs_out(db: Db, comparison: Comparison, check: PairCheck) -> bool:
    matches = score_pairs(comparison, results_of(db, comparison)).matches
    return bool(check.analysis.no_verdict) or any(match.score_a is None for match in matches)


def _fingerprint(db: Db, comparison: Comparison) -> str:
    settings = ("fingerprint", "meaning", "order", "schedule", "baseline", "sample")
    state = [[getattr(comparison, name) for name in settings], comparisons.sizes(db, comparison)]
    if comparison.rereadings:
        state.append([comparison.rereadings])
    return digest(state, size=8)


def _refuse_leaks(comparison: Comparison, test: Sequence[Pair]) -> None:
    leaked = leak_finder(pair_judge_for(comparison.judge).prompt_texts().instructions, ())
    for pair in test:
        if leaked(pair.a._replace(references=())) or leaked(pair.b._replace(references=())):
            raise WorkbenchError(
                "The judge's criteria or template quote a test pair, so test cannot measure it. "
                "Remove the quoted questions and answers, and use examples from train."
            )


@rare_collections()
def _check(db: Db, comparison: Comparison, part: Part, labelled: Sequence[LabelledPair]) -> PairCheck:
    keys = {pair.key for pair, _ in labelled}
    shown, results = comparisons.preferences_of(db, comparison, keys), results_of(db, comparison)
    runs = 1 + max((showing.run for showing in shown), default=0)
    rated = []
    for pair, votes in labelled:
        reruns = [_as_one(comparison, pair, shown, run).score_a for run in range(1, runs)]
        rated.append(RatedPair(_as_one(comparison, pair, shown), [vote.score_a for vote in votes], reruns))
    first_run = [preference for showing, preference in shown.items() if showing.run == 0]
    per_1000 = 1000 / max(len({showing.pair_key for showing in shown}), 1)
    costs = [preference.cost for preference in first_run if preference.cost is not None]
    baseline = comparison.baseline if comparison.schedule is Schedule.BASELINE else None
    return PairCheck(
        comparison=comparison.name,
        judge=comparison.judge["model"],
        fingerprint=_fingerprint(db, comparison),
        on=part,
        runs=runs,
        analysis=analyse(rated),
        prefers_first=_prefers_first(comparison, labelled, shown),
        position=score_pairs(comparison, results.only(keys)).position,
        cost_per_1000=per_1000 * sum(costs) if costs and len(costs) == len(first_run) else None,
        seconds_per_1000=per_1000 * sum(preference.seconds for preference in first_run),
        baseline=baseline,
        systems=_with_one_meaning(_corrected(db, comparison, results, labelled), baseline),
        test_openings=len(pair_seal.log(db, comparison)),
        disagreements=[
            Disagreement(match, fmean(scores), [vote.reason for vote in votes if vote.reason])
            for (match, scores, _), (_, votes) in zip(rated, labelled, strict=True)
            if part is Part.DEV and match.score_a is not None and rounded(match.score_a) not in modes(scores)
        ],
        unjudged=sum(pair.match.pending for pair in rated),
        bounds_unknown=True,
    )


def _as_one(comparison: Comparison, pair: Pair, preferences: Preferences, run: int = 0) -> Match:
    """Make one match of the pair, with the mean score of its matches."""
    matches = matches_of(comparison, pair, preferences, run)
    critiques = tuple(critique for match in matches for critique in match.critiques)
    score = mean_if_known([match.score_a for match in matches])
    return unjudged_match(pair)._replace(score_a=score, critiques=critiques, pending=matches[0].pending)


def _prefers_first(comparison: Comparison, labelled: Sequence[LabelledPair], shown: Preferences) -> Habit:
    def share(firsts: Sequence[tuple[str, float | None]]) -> Statistic:
        kept = [(question, first) for question, first in firsts if first != DRAW]
        won = [None if first is None else rounded(first) for _, first in kept]
        return mean_with_unknown(
            won,
            [question for question, _ in kept],
            if_empty="No choice of a winner has a known side.",
            reason=no_verdict_reason(won.count(None), len(won), "choices"),
        )

    experts = [
        (pair.question_id, opposite(vote.score_a) if vote.swapped else vote.score_a)
        for pair, votes in labelled
        for vote in votes
        if vote.swapped is not None
    ]
    judge: list[tuple[str, float | None]] = []
    for pair, _ in labelled:
        if pair.score_by_rule is None:
            firsts = [preference.share for preference in shown_of(comparison, pair, shown).values()]
            waiting = [None] * len(swaps(comparison.order, pair.question_id, pair.model_a, pair.model_b))
            judge += [(pair.question_id, first) for first in firsts or waiting]
    return Habit(share(judge), share(experts))


def _corrected(
    db: Db, comparison: Comparison, results: PairResults, labelled: Sequence[LabelledPair]
) -> list[CorrectedRate]:
    drawn_votes = {pair.key: [vote.score_a for vote in votes if vote.drawn] for pair, votes in labelled}
    by_experts = {key: fmean(scores) for key, scores in drawn_votes.items() if scores}
    draws = pair_labels.draws(db, comparison)
    # Each of these is by system, and seen from that system's side.
    pairs: defaultdict[str, list[tuple[Match, float | None]]] = defaultdict(list)
    answered: defaultdict[str, list[bool]] = defaultdict(list)
    matches, per_pair, _ = score_pairs(comparison, results)
    for key, start in zip(results.keys, range(0, len(matches), per_pair), strict=True):
        match = matches[start]
        if per_pair > 1:
            match = match._replace(
                score_a=mean_if_known([each.score_a for each in matches[start : start + per_pair]])
            )
        pairs[match.model_a].append((match, by_experts.get(key)))
        pairs[match.model_b].append((match.swapped(), opposite(by_experts.get(key))))
        if key in draws:
            answered[match.model_a].append(draws[key])
            answered[match.model_b].append(draws[key])
    return [
        CorrectedRate(name, win_rate_in(played).win_rate, corrected_win_rate(pairs[name], answered[name]))
        for name, played in MatchTable.of(matches).by_system().items()
    ]
