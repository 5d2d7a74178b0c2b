import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.verdicts import NoVerdict
from workbench.scoring.geval import expected_score
from workbench.scoring.scale import Scale

FIVE = Scale(1, 5).points


def test_spellings_of_one_label_are_summed():
    score = expected_score({"4": 0.5, " 4": 0.3, "5": 0.2}, FIVE)
    assert (score.value, score.label) == (4.2, "4")


def test_only_valid_labels_count():
    assert expected_score({"2": 0.3, "4": 0.3, "The": 0.3, "7": 0.1}, FIVE).value == 3


def test_negative_and_multi_word_labels():
    assert expected_score({"-2": 0.75, "2": 0.25}, Scale(-2, 2).points).value == -1
    assert (
        expected_score({"very good": 0.25, "bad": 0.75}, Scale.parse("bad=0, very good=2").points).value
        == 0.5
    )


@pytest.mark.parametrize(
    ("probabilities", "min_mass"), [({"3": 0.49}, 0.5), ({}, 0), ({"3": float("nan")}, 0)]
)
def test_too_little_mass_is_no_score(probabilities, min_mass):
    assert isinstance(expected_score(probabilities, FIVE, min_mass).value, NoVerdict)


@given(st.floats(0.5, 1), st.sampled_from(list(FIVE)))
def test_a_single_label_gives_exactly_its_points(probability, label):
    assert expected_score({label: probability}, FIVE).value == int(label)
