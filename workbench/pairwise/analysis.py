"""How a pairwise judge compares with experts, after AlpacaEval's judge analysis."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, multimode
from typing import NamedTuple

import numpy as np

from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.intervals import covering
from workbench.core.means import Floats
from workbench.pairwise.matches import DRAW, Match, rounded
from workbench.pairwise.unknown import mean_with_unknown

LENGTH_GAP = 30  # characters; smaller differences are no difference
_LIST_ITEM = re.compile(r"^[ \t]*(?:[-*•]|\d+[.)])[ \t]+\S", re.MULTILINE)


class RatedPair(NamedTuple):
    """Every score here is A's."""

    match: Match  # with the judge's score in its first run
    votes: Sequence[float]  # one for each expert
    reruns: Sequence[float | None] = ()  # the judge's scores in further runs


@dataclass(frozen=True, slots=True)
class Habit:
    """How often the winner is the answer with some feature, where only one has it."""

    judge: Statistic
    experts: Statistic


@dataclass(frozen=True, slots=True)
class Analysis:
    pairs: int
    no_verdict: int
    agreement: Statistic  # with the experts' majority
    judge_leave_one_out: Statistic  # on pairs with several experts: with the majority of all but one
    experts_leave_one_out: Statistic  # the one left out, with the same majority
    bias: Statistic  # disagreement between the majority of the judge's runs and that of the experts
    variance: Statistic  # disagreement between one run and the majority of the others
    spearman: Statistic  # between the systems' win rates by the judge and by the experts
    pearson: Statistic
    prefers_longer: Habit
    prefers_lists: Habit


def analyse(pairs: Sequence[RatedPair]) -> Analysis:
    """Agreement is 1 less the gap between two scores, so a tie against a win is half right.

    A pair with no verdict counts against the judge at an interval's low end, and for it at the high end.
    """
    several = [pair for pair in pairs if len(pair.votes) > 1]
    repeated = [pair for pair in pairs if pair.reruns]
    one_expert = "No pair has two experts' labels yet."
    one_run = "Judge the pairs more than once to see this."
    spearman = pearson = overall = _of_judge(pairs, agreement, "No verdicts.")
    if isinstance(overall, Estimate):
        spearman, pearson = _bounded_correlations(pairs)
    return Analysis(
        pairs=len(pairs),
        no_verdict=sum(pair.match.score_a is None for pair in pairs),
        agreement=overall,
        judge_leave_one_out=_of_judge(several, lambda score, votes: _leave_one_out(votes, score), one_expert),
        experts_leave_one_out=_mean(several, lambda pair: _leave_one_out(pair.votes), one_expert),
        bias=_of_runs(repeated, _bias, one_run),
        variance=_of_runs(repeated, lambda runs, _: 1 - _leave_one_out([*map(rounded, runs)]), one_run),
        spearman=spearman,
        pearson=pearson,
        prefers_longer=_habit(pairs, lambda a, b: len(a) - len(b) > LENGTH_GAP, "differ in length"),
        prefers_lists=_habit(
            pairs, lambda a, b: _has_list(a) and not _has_list(b), "differ in having a list"
        ),
    )


def modes(votes: Iterable[float]) -> list[float]:
    """The most common choices: several where the vote is split."""
    return multimode(map(rounded, votes))


def agreement(score: float, votes: Sequence[float]) -> float:
    return fmean(1 - abs(score - majority) for majority in modes(votes))


def _leave_one_out(votes: Sequence[float], stand_in: float | None = None) -> float:
    """The mean agreement of each vote, or of the `stand_in` in its place, with the majority of the others."""
    return fmean(
        agreement(vote if stand_in is None else stand_in, [*votes[:left_out], *votes[left_out + 1 :]])
        for left_out, vote in enumerate(votes)
    )


def _bias(runs: Sequence[float], votes: Sequence[float]) -> float:
    return 1 - fmean(agreement(top, votes) for top in modes(runs))


def _of_judge(
    pairs: Sequence[RatedPair], measure: Callable[[float, Sequence[float]], float], if_empty: str
) -> Statistic:
    """The mean of a measure of the judge's score and the experts' votes."""

    def value(pair: RatedPair) -> float | None:
        return None if pair.match.score_a is None else measure(pair.match.score_a, pair.votes)

    return _mean(pairs, value, if_empty)


def _of_runs(
    pairs: Sequence[RatedPair], measure: Callable[[Sequence[float], Sequence[float]], float], if_empty: str
) -> Statistic:
    """The mean of a measure of the judge's runs and the votes, unknown where a run has no verdict."""

    def value(pair: RatedPair) -> float | None:
        runs = [score for score in (pair.match.score_a, *pair.reruns) if score is not None]
        return measure(runs, pair.votes) if len(runs) > len(pair.reruns) else None

    return _mean(pairs, value, if_empty)


def _mean(pairs: Sequence[RatedPair], value: Callable[[RatedPair], float | None], if_empty: str) -> Statistic:
    clusters = [pair.match.cluster for pair in pairs]
    return mean_with_unknown(list(map(value, pairs)), clusters, if_empty=if_empty)


def _has_list(text: str) -> bool:
    return len(_LIST_ITEM.findall(text)) > 1


def _habit(pairs: Sequence[RatedPair], only_first_has: Callable[[str, str], bool], differ: str) -> Habit:
    def share(scores_of: Callable[[RatedPair], Sequence[float | None]]) -> Statistic:
        shares: list[float | None] = []
        clusters = []
        for pair in pairs:
            a, b, scores = pair.match.answer_a or "", pair.match.answer_b or "", scores_of(pair)
            if not (only_first_has(a, b) or only_first_has(b, a)) or all(score == DRAW for score in scores):
                continue
            clusters.append(pair.match.cluster)
            a_wins = [score > DRAW for score in scores if score is not None and score != DRAW]
            shares.append(None if None in scores else a_wins.count(only_first_has(a, b)) / len(a_wins))
        return mean_with_unknown(
            shares, clusters, if_empty=f"No pair with a winner has answers that {differ}."
        )

    return Habit(judge=share(lambda pair: [pair.match.score_a]), experts=share(lambda pair: pair.votes))


def _bounded_correlations(pairs: Sequence[RatedPair]) -> tuple[Statistic, Statistic]:
    """The intervals also cover giving every pair with no verdict to the experts' worse system, or better."""
    judged = [(pair, pair.match.score_a) for pair in pairs if pair.match.score_a is not None]
    unknown = [pair for pair in pairs if pair.match.score_a is None]
    spearman, pearson = _correlations(judged)
    if not unknown:
        return spearman, pearson
    by_experts = defaultdict(list)
    for pair in pairs:
        by_experts[pair.match.model_a].append(fmean(pair.votes))
        by_experts[pair.match.model_b].append(1 - fmean(pair.votes))
    rate = {name: fmean(scores) for name, scores in by_experts.items()}
    for to_better in (False, True):
        filled = [
            (pair, float((rate[pair.match.model_a] > rate[pair.match.model_b]) == to_better))
            for pair in unknown
        ]
        other_spearman, other_pearson = _correlations(judged + filled)
        if isinstance(spearman, Estimate) and isinstance(pearson, Estimate):
            spearman, pearson = covering(spearman, other_spearman), covering(pearson, other_pearson)
    return spearman, pearson


def _correlations(judged: Sequence[tuple[RatedPair, float]]) -> tuple[Statistic, Statistic]:
    """Spearman's and Pearson's, between the systems' win rates by these scores and by the experts."""
    systems = sorted({name for pair, _ in judged for name in (pair.match.model_a, pair.match.model_b)})
    if len(systems) < 3:
        too_few = Undefined("A correlation of rankings needs three systems.")
        return too_few, too_few
    clusters, rows = np.unique([pair.match.cluster for pair, _ in judged], return_inverse=True)
    wins = np.zeros((len(clusters), len(systems), 2))  # by the judge and by the experts
    played = np.zeros((len(clusters), len(systems), 1))
    for row, (pair, score) in zip(rows, judged, strict=True):
        a, b = systems.index(pair.match.model_a), systems.index(pair.match.model_b)
        scores = np.array([score, fmean(pair.votes)])
        np.add.at(wins[row], [a, b], [scores, 1 - scores])
        np.add.at(played[row], [a, b], 1)
    # Dirichlet weights on the questions, so that no system drops out of a resample.
    weights = np.vstack(
        [np.ones(len(clusters)), np.random.default_rng(0).exponential(size=(500, len(clusters)))]
    )
    rates = (np.tensordot(weights, wins, axes=1) / np.tensordot(weights, played, axes=1)).round(12)
    return _correlation(_ranks(rates), len(systems)), _correlation(rates, len(systems))


def _ranks(rates: Floats) -> Floats:
    """Rank along the systems' axis, with ties at their mean. Importing SciPy's would take half a second."""
    ranks: Floats = np.sign(rates[:, :, None] - rates[:, None, :]).sum(axis=2) / 2
    return ranks


def _correlation(values: Floats, systems: int) -> Statistic:
    """`values` is (the data and then its resamples, systems, the judge and the experts)."""
    centred = values - values.mean(axis=1, keepdims=True)
    scale = np.sqrt((centred**2).sum(axis=1).prod(axis=1))
    if scale[0] < 1e-12:
        return Undefined("The judge or the experts give every system the same win rate.")
    correlations = np.clip(centred.prod(axis=2).sum(axis=1) / np.maximum(scale, 1e-12), -1, 1)
    value, (low, high) = float(correlations[0]), np.quantile(correlations, [0.025, 0.975]).tolist()
    return Estimate(value, min(low, value), max(high, value), systems, "resampled questions")
