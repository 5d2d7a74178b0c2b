import csv
import itertools
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from workbench import Estimate, Undefined, WorkbenchError, bradley_terry
from workbench.pairwise.ratings import rank_ranges

REFERENCE = {"AB": 2, "AD": 1, "BA": 3, "BC": 5, "CB": 3, "CD": 1, "DA": 4, "DC": 3}


def rate(matches, **options):
    return bradley_terry(*zip(*matches, strict=True), **options)


def wins(counts):
    return [(winner, loser, 1) for (winner, loser), n in counts.items() for _ in range(n)]


def test_reference_ratings_come_best_first():
    ratings = rate(wins(REFERENCE))
    assert list(ratings) == ["D", "B", "C", "A"]
    assert [each.value for each in ratings.values()] == pytest.approx(
        [1142.44, 1007.37, 927.77, 922.43], abs=0.01
    )


def test_vicuna80(shared):
    with (shared / "data/vicuna80/battles.csv").open() as file:
        rows = list(csv.DictReader(file))
    score = {"model_a": 1, "model_b": 0, "tie": 0.5, "": None}
    matches = [(row["model_a"], row["model_b"], score[row["winner"]]) for row in rows]
    by_question, by_match = rate(matches, groups=[row["question_id"] for row in rows]), rate(matches)
    expected = json.loads((shared / "data/vicuna80/expected.json").read_text())["bradley_terry_ties_half"]
    for name, figures in expected.items():
        assert by_question[name].value == pytest.approx(
            1000 + 400 * figures["log_strength"] / math.log(10), abs=1e-3
        )
        assert by_question[name].n == figures["games"]
        assert by_question[name].width > 1.3 * by_match[name].width


@pytest.mark.parametrize(
    ("matches", "words"),
    [
        (wins({"AB": 1}), "'B' never won or drew against 'A'"),
        (wins({"AB": 2, "BA": 1, "AC": 3, "BC": 1}), "'C' never won or drew against 'A', 'B'"),
        (wins({"AB": 1, "BA": 1, "CD": 1, "DC": 1}), "no verdict links 'A', 'B' with 'C', 'D'"),
        ([("A", "B", None), ("A", "B", math.nan), ("A", "A", 1)], "No match"),
    ],
)
def test_no_finite_fit_is_undefined_and_names_the_systems(matches, words):
    assert words in rate(matches).reason


def test_no_verdicts_anywhere_are_bounded_however_they_would_end():
    known = wins({"AB": 300, "BA": 200, "BC": 260, "CB": 240, "CD": 200, "DC": 300})
    missing = [("A", "B"), ("B", "C"), ("C", "D")]
    plain, bounded = rate(known), rate(known + [(*two, None) for two in missing] * 40)
    ends = [
        rate(known + [(*two, score) for two, score in zip(missing, scores, strict=True)] * 40, resamples=1)
        for scores in itertools.product((0, 1), repeat=3)
    ]
    for name, rating in bounded.items():
        shifts = [each[name].value - plain[name].value for each in ends]
        assert rating.value == plain[name].value
        assert rating.low == pytest.approx(plain[name].low + min(shifts), abs=0.01)
        assert rating.high == pytest.approx(plain[name].high + max(shifts), abs=0.01)


def test_no_ratings_where_a_system_s_no_verdicts_dominate():
    found = rate(wins({"AB": 160, "BA": 80}) + [("A", "B", None)] * 160)
    assert "160 of 400 matches have no verdict" in found.reason


def test_a_cycle_has_finite_ratings_and_wide_intervals():
    ratings = rate(wins({"AB": 1, "BC": 1, "CA": 1}))
    assert [each.value for each in ratings.values()] == pytest.approx([1000] * 3)
    assert all(each.width > 600 and "no finite fit" in each.note for each in ratings.values())
    assert set(rank_ranges(ratings).values()) == {(1, 3)}


def test_resamples_without_a_fit_widen_the_interval():
    # 37% of resamples lack B's one win. Dropping them would put A's upper bound at its rating.
    best = rate(wins({"AB": 99, "BA": 1}))["A"]
    assert best.high > best.value + 200


@pytest.mark.parametrize("groups", [None, ["q"] * 40])
def test_draws_or_a_single_question_do_not_pass_for_certainty(groups):
    assert rate([("A", "B", 0.5)] * 40, groups=groups)["A"].width > (600 if groups else 100)


def test_the_order_and_sides_of_matches_do_not_matter():
    random = np.random.default_rng(1)
    rows = [
        (*map(str, random.choice(4, 2, replace=False)), random.integers(3) / 2, i % 50) for i in range(300)
    ]
    shuffled = [(b, a, 1 - score, group) for a, b, score, group in rows[::-1]]
    for grouped in (True, False):
        one, other = (
            rate([row[:3] for row in each], groups=[row[3] for row in each] if grouped else None)
            for each in (rows, shuffled)
        )
        assert one == other


@pytest.mark.parametrize("questions", [8, 60])
def test_intervals_cover_when_a_question_sways_all_its_matches(questions):
    random, covered = np.random.default_rng(2), []
    a, b = np.tile(np.triu_indices(3, 1), questions * 2)
    group = np.repeat(np.arange(questions), 6)
    truth = np.array([0.8, 0.0, -0.8])
    for _ in range(120):
        # Gumbel noise for each system and question makes the winners exactly Bradley-Terry.
        quality = truth + random.gumbel(size=(questions, 3))
        ratings = bradley_terry(a, b, quality[group, a] > quality[group, b], groups=group, resamples=200)
        if not isinstance(ratings, Undefined):
            covered += [
                each.low <= 1000 + truth[i] * 400 / math.log(10) <= each.high for i, each in ratings.items()
            ]
    assert np.mean(covered) >= 0.92


@settings(max_examples=80)
@given(
    st.lists(
        st.tuples(
            st.sampled_from("ABCDE"), st.sampled_from("ABCDE"), st.sampled_from([0, 1e-9, 0.3, 0.5, 1])
        ),
        min_size=1,
        max_size=25,
    )
)
def test_any_matches_give_the_maximum_likelihood_or_undefined(matches):
    ratings = rate(matches, resamples=30)
    if isinstance(ratings, Undefined):
        return
    surplus = dict.fromkeys(ratings, 0.0)
    for a, b, score in matches:
        gap = score - 1 / (1 + 10 ** ((ratings[b].value - ratings[a].value) / 400))
        surplus[a] += gap
        surplus[b] -= gap
    assert list(surplus.values()) == pytest.approx([0] * len(ratings), abs=1e-5)
    assert np.mean([each.value for each in ratings.values()]) == pytest.approx(1000)
    assert all(each.low < each.value < each.high for each in ratings.values())


def test_rank_ranges_part_only_intervals_that_do_not_overlap():
    bounds = {"a": (1100, 1200), "b": (950, 1050), "c": (900, 1000)}
    ratings = {name: Estimate(low, low, high, 1, "") for name, (low, high) in bounds.items()}
    assert rank_ranges(ratings) == {"a": (1, 1), "b": (2, 3), "c": (2, 3)}


@pytest.mark.parametrize("scores", [[1], [1, 2], [1, "win"], [1, math.inf]])
def test_bad_scores_are_refused(scores):
    with pytest.raises(WorkbenchError, match="score_a"):
        bradley_terry(["A", "B"], ["B", "A"], scores)
