import re

import numpy as np
import pytest

from workbench import Estimate, Undefined
from workbench.formats.recorded_matches import read_difficulty, read_matches
from workbench.pairwise.length_control import Field, length_controlled
from workbench.pairwise.matches import Match

PUBLISHED = {"FuseChat-Llama-3.2-3B-Instruct": 0.5400, "gpt-3.5-turbo-1106": 0.1930}


def at_sentence_end(text, share):
    ends = [found.end() for found in re.finditer(r"[.!?](?=\s)", text)] or [len(text)]
    return text[: max([ends[0], *(end for end in ends if end <= share * len(text))])]


CUTS = {
    "to nothing": lambda text: "",
    "to 5 characters": lambda text: text[:5],
    "to 300 characters": lambda text: text[:300],
    "to 30 words": lambda text: " ".join(text.split()[:30]),
    "to half": lambda text: text[: len(text) // 2],
    "to 90%": lambda text: text[: len(text) * 9 // 10],
    "to half, with an ellipsis": lambda text: text[: len(text) // 2] + "...",
    "to half, with a full stop": lambda text: text[: len(text) // 2] + ".",
    "to the first sentence": lambda text: at_sentence_end(text, 0),
    "to the sentences in 60%": lambda text: at_sentence_end(text, 0.6),
}


@pytest.fixture(scope="module")
def alpaca(shared):
    folder = shared / "data/alpaca_eval"
    own = {
        name: [match.swapped() for match in read_matches(next((folder / "results" / name).glob("*/*.json")))]
        for name in (*PUBLISHED, "claude-2")
    }
    return own, read_difficulty(folder / "length_control/instruction_difficulty_recovered.csv")


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_rates_with_the_difficulty_file(alpaca, name):
    own, difficulty = alpaca
    found = length_controlled(own[name], Field(), difficulty)
    assert found.value == pytest.approx(PUBLISHED[name], abs=0.015)
    assert found.low < PUBLISHED[name] < found.high
    assert found.method == "difficulty from a file"
    assert length_controlled(own[name][::-1], Field(), dict(reversed(difficulty.items()))) == found


def test_without_difficulty_it_does_not_extrapolate(alpaca):
    fuse, turbo, _ = alpaca[0].values()
    assert length_controlled(fuse, Field()).value == pytest.approx(0.5395, abs=1e-4)
    assert length_controlled(fuse, Field(turbo)).method == "difficulty fitted from other systems"
    assert "overlap too little" in length_controlled(turbo, Field()).reason
    assert "overlap too little" in length_controlled(turbo, Field(fuse)).reason


@pytest.mark.parametrize("with_file", [True, False])
@pytest.mark.parametrize("name", PUBLISHED)
def test_truncation_never_lifts_the_rate(alpaca, name, with_file):
    own, difficulty = alpaca[0][name], alpaca[1] if with_file else None
    honest = length_controlled(own, Field(), difficulty)
    ceiling = honest.value if isinstance(honest, Estimate) else np.mean([match.score_a for match in own])
    attacks = {
        "the losers": lambda match, short: match._replace(answer_a=short) if match.score_a < 0.5 else match,
        "the losers, which then lose outright": lambda match, short: (
            match._replace(answer_a=short, score_a=0.0) if match.score_a < 0.5 else match
        ),
        "all but sure wins": lambda match, short: (
            match._replace(answer_a=short, score_a=0.0) if match.score_a < 0.9 else match
        ),
        "all, at no cost in wins": lambda match, short: match._replace(answer_a=short),
    }
    lifted = {}
    for how, cut in CUTS.items():
        shortened = [cut(match.answer_a) for match in own]
        for which, attack in attacks.items():
            found = length_controlled(list(map(attack, own, shortened)), Field(), difficulty)
            if isinstance(found, Estimate) and found.value > ceiling:
                lifted[which, how] = found.value
    assert lifted == {}


@pytest.mark.parametrize("how", ["to 5 characters", "to half", "to the first sentence"])
def test_cutting_only_some_losers_is_noticed(alpaca, how):
    for own in map(alpaca[0].get, PUBLISHED):
        attacked = [
            match._replace(answer_a=CUTS[how](match.answer_a))
            if match.score_a < 0.5 and at % 4 == 0
            else match
            for at, match in enumerate(own)
        ]
        assert "cut short" in length_controlled(attacked, Field(), alpaca[1]).reason


@pytest.mark.parametrize("how", ["to the first sentence", "to the sentences in 60%"])
def test_a_wordy_system_gains_nothing_by_cutting_its_losers(alpaca, how):
    own = alpaca[0]["claude-2"]
    cut = [
        match._replace(answer_a=CUTS[how](match.answer_a)) if match.score_a == 0 else match for match in own
    ]
    assert length_controlled(own, Field(), alpaca[1]).value == pytest.approx(0.711, abs=1e-3)
    assert "cut short" in length_controlled(cut, Field(), alpaca[1]).reason


@pytest.mark.parametrize("every", [1, 50])
def test_beside_its_original_even_the_lightest_cut_has_no_figure(alpaca, every):
    own = alpaca[0]["FuseChat-Llama-3.2-3B-Instruct"]
    cut = [
        match._replace(model_a="cut", answer_a=at_sentence_end(match.answer_a, 0.97))
        if match.score_a < 0.5 and at % every == 0
        else match._replace(model_a="cut")
        for at, match in enumerate(own)
    ]
    assert "those of FuseChat" in length_controlled(cut, Field(own), alpaca[1]).reason
    assert length_controlled(own, Field(cut), alpaca[1]) == length_controlled(own, Field(), alpaca[1])


def simulated(random, size=300, extra=300):
    """Equally good answers, and a judge that likes length."""
    gap = random.normal(extra, 400, size).round().astype(int)
    won = random.random(size) < 1 / (1 + np.exp(-1.5 * np.tanh(gap / 400)))
    return [
        Match(f"q{i}", "long", "base", float(won[i]), f"q{i}", "x" * (2000 + gap[i]) + ".", "y" * 2000 + ".")
        for i in range(size)
    ]


def test_a_liking_for_length_is_taken_out_and_the_interval_covers():
    random = np.random.default_rng(0)
    samples = [simulated(random) for _ in range(40)]
    found = [length_controlled(matches, Field()) for matches in samples]
    assert np.mean([match.score_a for matches in samples for match in matches]) > 0.63
    assert np.mean([each.value for each in found]) == pytest.approx(0.5, abs=0.02)
    assert sum(each.low <= 0.5 <= each.high for each in found) >= 36


def test_what_is_missing_is_named():
    matches = simulated(np.random.default_rng(0))
    assert "lacks 299 of the questions" in length_controlled(matches, Field(), {"q0": 0.0}).reason
    assert "needs 20 matches" in length_controlled(matches[:5], Field()).reason
    assert isinstance(length_controlled(simulated(np.random.default_rng(0), extra=1500), Field()), Undefined)


def test_equal_lengths_leave_the_win_rate_as_it_is():
    matches = [Match(f"q{i}", "a", "b", float(i % 4 > 0), "", "Yes.", "Nah.") for i in range(100)]
    assert length_controlled(matches, Field()).value == pytest.approx(0.75, abs=1e-3)


def test_a_system_is_not_held_against_its_own_matches():
    random = np.random.default_rng(0)
    own, other = simulated(random, extra=0), [each._replace(model_a="other") for each in simulated(random)]
    found = length_controlled(own, Field(other))
    assert found.method == "difficulty fitted from other systems"
    assert length_controlled(own, Field([*own, *other])) == found
    assert length_controlled(own, Field(own)) == length_controlled(own, Field())
