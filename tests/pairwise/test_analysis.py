import numpy as np
import pytest

from workbench import Estimate
from workbench.pairwise.analysis import RatedPair, analyse
from workbench.pairwise.correction import corrected_win_rate
from workbench.pairwise.matches import Match


def pair(at, judge, votes, reruns=(), a="Short.", b="Brief.", systems="ab"):
    return RatedPair(Match(f"q{at}", *systems, judge, "", a, b), votes, reruns)


def test_judge_and_experts_are_scored_against_the_same_left_out_majorities():
    # The worked example in the documentation of AlpacaEval's agreement_of_annotations: 87.5%.
    found = analyse([pair(0, 1, [1, 1, 1, 1]), pair(1, 1, [0, 0, 0, 1]), pair(2, None, [1])])
    assert found.experts_leave_one_out.value == 0.875
    assert (found.judge_leave_one_out.value, found.agreement.value, found.no_verdict) == (0.5, 0.5, 1)


def test_pairs_with_no_verdict_count_against_the_judge_at_the_low_end():
    def analysed(score, count):
        rest = [pair(at, 1, [1, 1], [1], a="x" * 50) for at in range(count, 200)]
        return analyse([pair(at, score, [1, 1], [1], a="x" * 50) for at in range(count)] + rest)

    few, wrong, many = analysed(None, 16), analysed(0, 16), analysed(None, 194)
    assert (few.agreement.value, few.agreement.low) == (1, wrong.agreement.low)
    assert few.judge_leave_one_out.low == wrong.judge_leave_one_out.low
    assert few.prefers_longer.judge.low == wrong.prefers_longer.judge.low
    assert few.variance.high == wrong.variance.high
    for figure in (
        many.agreement,
        many.judge_leave_one_out,
        many.bias,
        many.prefers_longer.judge,
        many.pearson,
    ):
        assert "194 of 200 pairs have no verdict" in figure.reason
    assert many.experts_leave_one_out.n == 200


def test_the_correlation_covers_the_order_that_no_verdicts_could_give():
    close = ([1] * 9 + [0] * 7 + [None] * 4) * 30
    pairs = [pair(at, 1, [1], systems=two) for at in range(600) for two in ("ab", "ac")]
    found = analyse(pairs + [pair(at, score, [1], systems="bc") for at, score in enumerate(close)]).spearman
    assert (found.value, found.low) == pytest.approx((1, 0.5))


def test_bias_and_variance_need_reruns():
    assert "more than once" in analyse([pair(0, 1, [1])]).variance.reason
    found = analyse([pair(0, 1, [0], [1, 1, 1]), pair(1, 0, [1], [1, 1, 1])])
    assert (found.bias.value, found.variance.value) == (0.5, 0.125)


def test_habits_count_only_pairs_that_differ():
    listed = "- one\n- two"
    found = analyse(
        [
            pair(0, 1, [0], a="x" * 40, b="x" * 9),
            pair(1, 0, [0], a="x" * 39, b="x" * 9),
            pair(2, 0, [0], b=listed),
            pair(3, 1, [1], a=listed, b=listed),
        ]
    )
    assert (found.prefers_longer.judge.value, found.prefers_longer.judge.n) == (1, 1)
    assert found.prefers_longer.experts.value == 0
    assert (found.prefers_lists.judge.value, found.prefers_lists.judge.n) == (1, 1)


def test_correlation_of_rankings():
    experts = {"ab": 1, "ac": 1, "bc": 1}
    judge = experts | {"bc": 0}
    found = analyse([pair(at, judge[two], [experts[two]], systems=two) for at in range(5) for two in experts])
    assert (found.spearman.value, found.pearson.value) == pytest.approx((0.5, 0.5))


@pytest.mark.parametrize(("rate", "flattery", "labels"), [(0.4, 0.3, 60), (0.9, 0.05, 20), (0.5, 1.0, 30)])
def test_the_corrected_win_rate_covers_the_experts_rate(rate, flattery, labels):
    random, found = np.random.default_rng(3), []
    for _ in range(300):
        experts = random.random(300) < rate
        judge = experts | (random.random(300) < flattery)
        pairs = [
            (
                Match(f"q{i}", "a", "b", float(judge[i]), "", "x", "y"),
                float(experts[i]) if i < labels else None,
            )
            for i in range(300)
        ]
        found.append(corrected_win_rate(pairs))
    assert np.mean([each.value for each in found]) == pytest.approx(rate, abs=0.015)
    assert np.mean([each.low <= rate <= each.high for each in found]) >= 0.93


@pytest.mark.parametrize("lacking", ["verdict", "label"])
def test_the_corrected_win_rate_covers_when_losses_lack_a_verdict_or_are_skipped(lacking):
    random, held = np.random.default_rng(4), []
    for _ in range(200):
        won, pairs, draws = random.random(300) < 0.6, [], []
        lacks = ~won & (random.random(300) < (0.8 if lacking == "verdict" else 0.15))
        for at in range(300):
            judge = None if lacks[at] and lacking == "verdict" else float(won[at] or at % 2)
            labelled = at < 150 and not (lacks[at] and lacking == "label")
            pairs.append(
                (Match(f"q{at}", "a", "b", judge, "", "x", "y"), float(won[at]) if labelled else None)
            )
            draws += [labelled] * (at < 150)
        found = corrected_win_rate(pairs, draws)
        held.append(isinstance(found, Estimate) and found.low <= 0.6 <= found.high)
    assert np.mean(held) >= 0.92


def test_each_opponent_keeps_its_share_and_identical_answers_draw():
    def against(name, experts, labelled, answer="y"):
        return [
            (Match(f"{name}{i}", "a", name, 0.5, "", "x", answer), experts if i < labelled else None)
            for i in range(100)
        ]

    old, twin = against("old", 1.0, 50), against("twin", None, 0, answer="x")
    assert corrected_win_rate(old + against("new", 0.0, 5)).value == pytest.approx(0.5)
    assert corrected_win_rate(old + twin).value == pytest.approx(0.75)
    assert "'new'" in corrected_win_rate(old + against("new", 0.0, 0)).reason
