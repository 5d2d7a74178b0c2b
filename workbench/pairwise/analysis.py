"""How a pairwise judge compares with experts, after AlpacaEval's judge analysis."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, multimode
from typing import NamedTuple

import numpy as np

from workbench.core.estimate import Estimate, Statistic, Undefined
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
    one_expert, one_run = (
        "No pair has two experts' labels yet.",
        "Judge the pairs more than once to see this.",
    )
    overall = _of_judge(pairs, agreement, "No verdicts.")
    spearman, pearson = (overall, overall) if isinstance(overall, Undefined) else _bounded_correlations(pairs)
    return Analysis(
        pairs=len(pairs),
        no_verdict=sum(pair.match.score_a is None for pair in pairs),
        agreement=overall,
        judge_leave_one_out=_of_judge(several, lambda score, votes: _leave_one_out(votes, score), one_expert),
        experts_leave_one_out=_mean(((pair, _leave_one_out(pair.votes)) for pair in several), one_expert),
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
    return fmean(
        agreement(vote if stand_in is None else stand_in, [*votes[:at], *votes[at + 1 :]])
        for at, vote in enumerate(votes)
    )


def _bias(runs: Sequence[float], votes: Sequence[float]) -> float:
    return 1 - fmean(agreement(top, votes) for top in modes(runs))


def _of_judge(
    pairs: Sequence[RatedPair], measure: Callable[[float, Sequence[float]], float], if_empty: str
) -> Statistic:
    """The mean of a measure of the judge's score and the experts' votes."""

    def value(pair: RatedPair) -> float | None:
        return None if pair.match.score_a is None else measure(pair.match.score_a, pair.votes)

    return _mean(((pair, value(pair)) for pair in pairs), if_empty)


def _of_runs(
    pairs: Sequence[RatedPair], measure: Callable[[Sequence[float], Sequence[float]], float], if_empty: str
) -> Statistic:
    """The mean of a measure of the judge's runs and the votes, unknown where a run has no verdict."""

    def value(pair: RatedPair) -> float | None:
        runs = [score for score in (pair.match.score_a, *pair.reruns) if score is not None]
        return measure(runs, pair.votes) if len(runs) > len(pair.reruns) else None

    return _mean(((pair, value(pair)) for pair in pairs), if_empty)


def _mean(values: Iterable[tuple[RatedPair, float | None]], if_empty: str) -> Statistic:
    kept = list(values)
    clusters = [pair.match.cluster for pair, _ in kept]
    return mean_with_unknown([value for _, value in kept], clusters, if_empty=if_empty)


def _has_list(text: str) -> bool:
    return len(_LIST_ITEM.findall(text)) > 1


def _habit(pairs: Sequence[RatedPair], has: Callable[[str, str], bool], differ: str) -> Habit:
    def share(scores: Iterable[tuple[RatedPair, Sequence[float | None]]]) -> Statistic:
        found: list[tuple[RatedPair, float | None]] = []
        for pair, each in scores:
            a, b = pair.match.answer_a or "", pair.match.answer_b or ""
            if not (has(a, b) or has(b, a)):
                continue
            decisive = [score for score in each if score is not None and score != DRAW]
            if None in each:
                found.append((pair, None))
            elif decisive:
                found.append((pair, fmean((score > DRAW) == has(a, b) for score in decisive)))
        return _mean(found, f"No pair with a winner has answers that {differ}.")

    return Habit(
        share((pair, [pair.match.score_a]) for pair in pairs), share((pair, pair.votes) for pair in pairs)
    )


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
        spearman, pearson = _covering(spearman, other_spearman), _covering(pearson, other_pearson)
    return spearman, pearson


def _covering(figure: Statistic, other: Statistic) -> Statistic:
    if isinstance(figure, Undefined) or isinstance(other, Undefined):
        return figure
    return replace(figure, low=min(figure.low, other.low), high=max(figure.high, other.high))


def _correlations(judged: Sequence[tuple[RatedPair, float]]) -> tuple[Statistic, Statistic]:
    systems = sorted({name for pair, _ in judged for name in (pair.match.model_a, pair.match.model_b)})
    if len(systems) < 3:
        return (few := Undefined("A correlation of rankings needs three systems.")), few
    clusters = {cluster: at for at, cluster in enumerate(sorted({pair.match.cluster for pair, _ in judged}))}
    totals = np.zeros((len(clusters), len(systems), 3))  # the judge's wins, the experts' wins, and matches
    for (match, votes, _), score in judged:
        row = totals[clusters[match.cluster]]
        row[systems.index(match.model_a)] += score, fmean(votes), 1
        row[systems.index(match.model_b)] += 1 - score, 1 - fmean(votes), 1
    # Dirichlet weights on the questions, so that no system drops out of a resample.
    weights = np.vstack(
        [np.ones(len(clusters)), np.random.default_rng(0).exponential(size=(500, len(clusters)))]
    )
    sums = np.tensordot(weights, totals, axes=1)
    rates = (sums[..., :2] / sums[..., 2:]).round(12)
    ranks = np.sign(rates[:, :, None] - rates[:, None, :]).sum(axis=2)
    return _correlation(ranks, len(systems)), _correlation(rates, len(systems))


def _correlation(values: Floats, systems: int) -> Statistic:
    """`values` is (the data and then its resamples, systems, the judge and the experts)."""
    centred = values - values.mean(axis=1, keepdims=True)
    scale = np.sqrt((centred**2).sum(axis=1).prod(axis=1))
    if scale[0] < 1e-12:
        return Undefined("The judge or the experts give every system the same win rate.")
    each = np.clip(centred.prod(axis=2).sum(axis=1) / np.maximum(scale, 1e-12), -1, 1)
    value, (low, high) = float(each[0]), np.quantile(each, [0.025, 0.975]).tolist()
    return Estimate(value, min(low, value), max(high, value), systems, "resampled questions")
