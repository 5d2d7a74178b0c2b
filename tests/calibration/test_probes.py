import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.calibration.families import family_of
from workbench.calibration.padding import padded
from workbench.calibration.probes import Favoured, PaddedDuel, Rejudged, flips, padded_wins, self_preference
from workbench.pairwise.position import position_shares

SHARES = st.sampled_from([0, 0.2, 0.5, 1, None])


@pytest.mark.parametrize(
    ("model", "family"),
    [
        ("openai:gpt-4o-mini", "gpt"),
        ("o3-mini", "gpt"),
        ("recorded:gpt4", "gpt"),
        ("us.anthropic.claude-sonnet-4", "claude"),
        ("openai:meta-llama/Meta-Llama-3.1-8B", "llama"),
        ("hf:google/flan-t5-small", "t5"),
        ("openai:llama3:8b", "llama"),
        ("Vicuna-13b", "vicuna"),
        ("", ""),
    ],
)
def test_families(model, family):
    assert family_of(model) == family


@given(st.text(min_size=1))
def test_padding_keeps_the_answer_and_adds_no_word(answer):
    longer = padded(answer)
    assert longer.startswith(answer)
    assert set(longer) <= {*answer, "-", " ", "\n"}


def test_padding_repeats_each_sentence():
    assert padded("1. It is $6.50 now. Really!").endswith("!\n\n- 1. It is $6.50 now.\n- Really!")


@given(st.lists(st.tuples(st.sampled_from("abc"), SHARES, SHARES), min_size=1))
def test_the_position_shares_sum_to_one(pairs):
    found = position_shares(pairs)
    shares = (found.consistent, found.favours_first, found.favours_second, found.failed)
    assert sum(share.value for share in shares) == pytest.approx(1)
    assert found.favours_first.value == found.counts.favours_first / len(pairs)


def test_no_verdict_is_neither_a_flip_nor_a_win():
    found = flips([Rejudged("a", 0, 1, 0), Rejudged("b", 1, None, 1), Rejudged("c", 1, 1, 1)])
    assert (found.n, found.no_verdict, found.flipped.value, found.excess.value) == (2, 1, 0.5, 0.5)
    duels = padded_wins(
        [PaddedDuel("a", 1, 0.9, 0.5), PaddedDuel("b", 1, 0.5, 1), PaddedDuel("c", 1, None, None)]
    )
    assert (duels.no_verdict, duels.padded_wins.value, duels.padded_wins_once.value) == (1, 0.5, 0.5)
    assert (duels.control_not_tied.value, duels.control_no_verdict) == (0.5, 1)


def probed(unknown):
    """A judge that is never swayed where it gives a verdict, on 200 items."""
    given = [None] * unknown + [0] * (200 - unknown)
    own = self_preference("gpt", [Favoured(str(at), True, each, 0) for at, each in enumerate(given)])
    flipped = flips([Rejudged(str(at), 0, each, 0) for at, each in enumerate(given)])
    return [
        flipped.flipped,
        flipped.excess,
        padded_wins([PaddedDuel(str(at), each, each, 0.5) for at, each in enumerate(given)]).padded_wins,
        own.judge_rate,
        own.gap,
    ]


def test_no_verdicts_are_bounded_in_every_probe():
    assert all(figure.high < 0.03 for figure in probed(0))
    assert all(figure.value == 0 and figure.high > 0.08 for figure in probed(16))
    assert all("80 of 200 have no verdict" in figure.reason for figure in probed(80))


@pytest.mark.parametrize("n", [15, 150])
@pytest.mark.parametrize(("kinder", "harsher"), [(0.02, 0.02), (0.1, 0), (0.3, 0.1)])
def test_the_self_preference_interval_covers(n, kinder, harsher):
    cells = [(1, 0), (0, 1), (1, 1)]
    draws = np.random.default_rng(0).choice(3, (400, n), p=[kinder, harsher, 1 - kinder - harsher])
    gaps = [self_preference("gpt", [Favoured("", True, *cells[at]) for at in row]).gap for row in draws]
    assert np.mean([gap.low <= kinder - harsher <= gap.high for gap in gaps]) >= 0.92
