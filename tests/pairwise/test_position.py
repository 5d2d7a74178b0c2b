import json

import pytest

from workbench.pairwise.orders import Order, scores, swaps
from workbench.pairwise.position import position_counts
from workbench.pairwise.schedule import Schedule, pairings


@pytest.mark.parametrize(("judge", "expected"), [("GPT-4", (374, 32, 13, 0)), ("ChatGPT", (244, 167, 3, 5))])
def test_llmbar(shared, judge, expected):
    files = (shared / "data/llmbar").rglob(f"evaluators/{judge}/CoT/result.json")
    results = [row["results"][-1] for file in files for row in json.loads(file.read_text())]
    first_won = {"swap = False": {"1": 1, "2": 0}, "swap = True": {"1": 0, "2": 1}}
    counts = position_counts(
        (str(at), *(shares.get(result[order]["winner"]) for order, shares in first_won.items()))
        for at, result in enumerate(results)
    )
    assert (counts.consistent, counts.always_first, counts.always_second, counts.failed) == expected
    assert counts.pairs == 419


def test_every_pair_is_in_exactly_one_share():
    results = (1, 0.5, 0, None)
    counts = position_counts((f"{one}{other}", one, other) for one in results for other in results)
    assert (counts.consistent, counts.favours_first, counts.favours_second, counts.failed) == (3, 3, 3, 7)


@pytest.mark.parametrize(
    ("forward", "backward", "agreed"),
    [(1, 0, 1), (0, 1, 0), (1, 1, 0.5), (1, 0.5, 0.5), (1, None, None), (0.9, 0.3, 0.8), (0.9, 0.6, 0.5)],
)
def test_a_win_needs_both_orders(forward, backward, agreed):
    assert scores(Order.AGREE, {False: forward, True: backward}) == [pytest.approx(agreed)]


def test_the_other_policies():
    assert scores(Order.BOTH, {False: 1, True: 1}) == [1, 0]
    assert scores(Order.RANDOM, {True: 1}) == [0]
    coins = [swaps(Order.RANDOM, f"q{i}", "a", "b") for i in range(400)]
    assert 170 < coins.count((True,)) < 230
    assert [swaps(Order.RANDOM, f"q{i}", "b", "a") for i in range(400)] == [(not coin,) for (coin,) in coins]


@pytest.mark.parametrize(("schedule", "count"), [("all", 120), ("baseline", 60), ("sample", 30)])
def test_a_new_system_keeps_every_earlier_pairing(schedule, count):
    questions = [f"q{i}" for i in range(20)]
    before, after = (
        pairings(Schedule(schedule), list(names), questions, "c", 5) for names in ("bcd", "bcda")
    )
    assert set(before) < set(after)
    assert len(set(after)) == count
