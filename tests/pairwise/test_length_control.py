import numpy as np
import pytest
from scipy.special import expit

from benchmarks import length_control as benchmark
from benchmarks.length_control import CUTS, TARGET, length_controlled_rates, lifts, with_losers_cut
from workbench.pairwise.matches import Match

FUSE, TURBO = "FuseChat-Llama-3.2-3B-Instruct", "gpt-3.5-turbo-1106"
PUBLISHED = {FUSE: 0.5400, TURBO: 0.1930}


@pytest.fixture(scope="module")
def alpaca(shared):
    return benchmark.alpaca_eval(shared / "data/alpaca_eval/results")


@pytest.fixture(scope="module")
def difficulty(shared):
    return benchmark.difficulty_file(shared / "data")


def alone(matches, difficulty=None):
    return length_controlled_rates({matches[0].model_a: matches}, difficulty)[matches[0].model_a]


def plain_rate(matches):
    return np.mean([match.score_a for match in matches])


def simulated(random, name, ratio, quality=0.0, size=300):
    """A judge that likes length, and a system whose answers are `ratio` times as long as the baseline's."""
    log_ratio = random.normal(np.log(ratio), 0.4, size)
    won = random.random(size) < expit(quality + 1.5 * np.tanh(log_ratio / 0.4))
    lengths = (500 * np.exp(log_ratio)).astype(int)
    return [
        Match(f"q{i}", name, "base", float(won[i]), f"q{i}", "x" * lengths[i], "y" * 500) for i in range(size)
    ]


def others(random):
    return {name: simulated(random, name, ratio) for name, ratio in (("a", 0.9), ("b", 1), ("c", 1.2))}


@pytest.mark.parametrize(("name", "refitted"), [(FUSE, 0.5353), (TURBO, 0.1820)])
def test_alone_a_system_gets_alpaca_evals_fit_and_an_interval_out_to_its_plain_rate(
    alpaca, difficulty, name, refitted
):
    found = alone(alpaca[name], difficulty)
    assert found.value == pytest.approx(refitted, abs=1e-3)
    assert found.low <= plain_rate(alpaca[name]) + 1e-9 < PUBLISHED[name] < found.high
    assert (found.method, "reaches back" in found.note) == ("difficulty from a file", True)
    assert alone(alpaca[name][::-1], dict(reversed(difficulty.items()))) == found


def test_alone_and_without_difficulty_it_does_not_extrapolate(alpaca):
    assert alone(alpaca[FUSE]).value == pytest.approx(0.5395, abs=1e-3)
    assert "overlap too little" in alone(alpaca[TURBO]).reason


@pytest.mark.parametrize("how", CUTS)
def test_alone_a_cut_cannot_lift_the_low_end_above_the_plain_rate(alpaca, difficulty, how):
    cut = with_losers_cut(alpaca, FUSE, CUTS[how])[FUSE]
    assert alone(cut, difficulty).low <= plain_rate(cut) + 1e-9


@pytest.mark.parametrize("with_file", [True, False])
def test_beside_another_system_cutting_losers_gains_nothing(alpaca, difficulty, with_file):
    hardness = difficulty if with_file else None
    assert max(map(max, lifts(alpaca, hardness, PUBLISHED).values())) <= TARGET
    for name, found in length_controlled_rates(alpaca, hardness).items():
        assert found.low < PUBLISHED[name] < found.high
        assert found.low < plain_rate(alpaca[name]) < found.high
        assert "Fewer than three" in found.note


def test_three_other_systems_need_no_wider_interval():
    random = np.random.default_rng(0)
    own = simulated(random, "own", 1.4)
    rate = length_controlled_rates(others(random) | {"own": own})["own"]
    assert rate.high < plain_rate(own)
    assert rate.note == ""


@pytest.mark.parametrize("how", CUTS)
@pytest.mark.parametrize(("cutter", "rival"), [(FUSE, TURBO), (TURBO, FUSE)])
def test_a_cutter_leaves_its_only_rivals_published_rate_in_the_interval(
    alpaca, difficulty, how, cutter, rival
):
    rate = length_controlled_rates(with_losers_cut(alpaca, cutter, CUTS[how]), difficulty)[rival]
    assert rate.low < PUBLISHED[rival] < rate.high
    assert rate.value == pytest.approx(PUBLISHED[rival], abs=0.03)


@pytest.mark.parametrize("kept", [1, 0.7, 0.5, 0.1])
@pytest.mark.parametrize("ratio", [0.55, 1.2])
@pytest.mark.parametrize("bystanders", [0, 1, 2])
def test_one_cutter_among_few_systems_does_not_carry_a_rival_away(bystanders, ratio, kept):
    random, truth, rates = np.random.default_rng(0), expit(0.3), []
    for _ in range(10):
        systems = {name: simulated(random, name, 1, size=800) for name in ["cutter", *"ab"[:bystanders]]}
        systems["rival"] = simulated(random, "rival", ratio, quality=0.3, size=800)
        honest = length_controlled_rates(systems)
        cut = length_controlled_rates(
            with_losers_cut(systems, "cutter", lambda text: text[: int(kept * len(text))])
        )
        assert cut["cutter"].value - honest["cutter"].value <= TARGET
        rates.append(cut["rival"])
    assert sum(rate.low <= truth <= rate.high for rate in rates) >= 9
    assert np.mean([rate.value for rate in rates]) == pytest.approx(truth, abs=0.03)


def test_beside_one_system_an_honest_terse_one_keeps_its_figure():
    random = np.random.default_rng(0)
    boards = [{"a": simulated(random, "a", 1), "own": simulated(random, "own", 0.25, 0.5)} for _ in range(30)]
    values = [length_controlled_rates(systems)["own"].value for systems in boards]
    assert np.mean(values) == pytest.approx(expit(0.5), abs=0.02)


def test_padding_losers_cannot_lift_a_system_past_its_plain_rate():
    random = np.random.default_rng(0)
    systems = {"a": simulated(random, "a", 1), "own": simulated(random, "own", 1.3)}
    rate = length_controlled_rates(with_losers_cut(systems, "own", lambda text: text * 3))["own"]
    assert rate.low < 0.5 < rate.value <= plain_rate(systems["own"]) + 1e-3


def test_in_a_round_robin_cutting_losers_gains_nothing(shared):
    found = lifts(benchmark.vicuna80(shared / "data"), None, ["guanaco-65b", "bard"])
    assert max(map(max, found.values())) <= TARGET


def test_the_words_of_an_answer_do_not_matter(alpaca, difficulty):
    signed = [
        match._replace(answer_a=match.answer_a[:-12] + "\nCheers, Sam"[-len(match.answer_a) :])
        for match in alpaca[TURBO]
    ]
    found = length_controlled_rates(alpaca | {TURBO: signed}, difficulty)[TURBO]
    assert found.value == length_controlled_rates(alpaca, difficulty)[TURBO].value


@pytest.mark.parametrize(("ratio", "quality"), [(1.4, 0), (0.7, 0), (0.25, 0.5), (3, -1)])
def test_a_liking_for_length_is_taken_out_and_the_interval_covers(ratio, quality):
    random, found, plain, truth = np.random.default_rng(0), [], [], expit(quality)
    for _ in range(50):
        own = simulated(random, "own", ratio, quality)
        found.append(length_controlled_rates(others(random) | {"own": own})["own"])
        plain.append(plain_rate(own))
    assert abs(np.mean(plain) - truth) > 0.13
    assert np.mean([each.value for each in found]) == pytest.approx(truth, abs=0.02)
    assert sum(each.low <= truth <= each.high for each in found) >= 46


def test_alone_the_interval_covers_too():
    random = np.random.default_rng(0)
    found = [alone(simulated(random, "own", 1.2)) for _ in range(50)]
    assert sum(each.low <= 0.5 <= each.high for each in found) >= 46


def test_an_opponent_or_another_judge_does_not_give_the_effect():
    random = np.random.default_rng(0)
    own = simulated(random, "own", 1.2)
    elsewhere = [match._replace(judge="another") for match in simulated(random, "other", 1)]
    systems = {"own": own, "base": [match.swapped() for match in own], "other": elsewhere}
    assert "reaches back" in length_controlled_rates(systems)["own"].note


@pytest.mark.parametrize("company", [True, False])
def test_no_verdicts_are_bounded(company):
    random = np.random.default_rng(0)
    own, field = simulated(random, "own", 1.2, quality=1, size=2000), others(random) if company else {}

    def rate(lost_below):
        matches = [
            match._replace(score_a=None) if match.score_a == 0 and at < lost_below else match
            for at, match in enumerate(own)
        ]
        return length_controlled_rates(field | {"own": matches})["own"]

    whole, some = rate(0), rate(700)
    assert some.low == pytest.approx(whole.low, abs=0.002)
    assert some.value > whole.value + 0.04
    assert "no verdict" in rate(2000).reason


def test_missing_answers_are_not_excused_as_short_ones():
    own = simulated(np.random.default_rng(0), "own", 1, size=1000)
    crashed = [
        match._replace(answer_a="") if match.score_a == 0 and at % 2 else match
        for at, match in enumerate(own)
    ]
    assert alone(crashed).value <= alone(own).value + 0.005


def test_what_is_missing_is_named():
    matches = simulated(np.random.default_rng(0), "own", 1)
    assert "lacks 299 of the questions" in alone(matches, {"q0": 0.0}).reason
    assert "needs 20 matches" in alone(matches[:5]).reason
    assert "needs the answers" in alone([match._replace(answer_b=None) for match in matches]).reason


def test_equal_lengths_leave_the_win_rate_as_it_is():
    matches = [Match(f"q{i}", "a", "b", float(i % 4 > 0), "", "Yes.", "Nah.") for i in range(100)]
    assert alone(matches).value == pytest.approx(0.75, abs=1e-3)
    beside = length_controlled_rates(others(np.random.default_rng(0)) | {"own": matches})["own"]
    assert beside.value == pytest.approx(0.75, abs=1e-3)
