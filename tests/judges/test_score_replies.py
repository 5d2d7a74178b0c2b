import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.errors import WorkbenchError
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Verdict
from workbench.judges.parsing.scores import read_category, read_rating
from workbench.judges.thresholds import Threshold
from workbench.scoring.overlap import overlap_score
from workbench.scoring.scale import Scale, Score

TEN = Scale(1, 10)
GRADES = Scale.parse("Bad=0, Not bad=0.5, Good=1")


@pytest.mark.parametrize(
    ("reply", "rating"),
    [
        ("[[7]]/10", 7),
        ("[[8.5]]", 8.5),
        ("It names 3 of the 4 steps. Rating: [[ 6 ]]", 6),
        ("Rating: **[[7/10]]**", 7),
        ("The answer ends in [[10]], which I ignore.\nRating: [[2]]", 2),
        ("The answer ends in [[10]], which I ignore.\n**Rating:** 2", 2),
        ("Rating: [[4]]. It cites [[1]](https://example.org).", 4),
        ('{"critique": "Step 2 is wrong.", "rating": 3}', 3),
        ("Final score: 9 out of 10.", 9),
        (" 10\n", 10),
        ("Accuracy score: 8\nStyle score: 4\nOverall score: 6", 6),
        ("Accuracy: [[8]], style: [[4]]. Overall: [[6]]", 6),
        ("Answer: 5\nThat is right. [[9]]", 9),
        ("I would rate this a [[7]] on the whole.", 7),
        ("Rating (1-10): **7**/10", 7),
        ("Score: 7 - 3 steps are missing", 7),
        ("Score: [[7]] It misses a step.", 7),
        ('{"score": 7.5, "label": "good"}', 7.5),
    ],
)
def test_reads_the_final_rating(reply, rating):
    assert read_rating(reply, TEN).value == rating


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "[[11]]",
        "[[0]]",
        "[[-3]]",
        "[[nan]]",
        "[[7-8]]",
        "[[4/5]]",
        "It has 3 errors.",
        "[[9]], no: [[N/A]]",
        "Score: [[9]], no: [[N/A]]",
        "[[4]]/5",
        "Score: 4 (out of 5)",
        "Score: 7 - 8",
        "Score: 8,5",
        "Tone score: 8",
        "The score is 3.",
        "1. It is wrong.",
        "## Score\n1. It is wrong.",
        '{"score": true}',
    ],
)
def test_an_unreadable_or_out_of_range_rating_is_no_score(reply):
    assert isinstance(read_rating(reply, TEN).value, NoVerdict)


def test_ratings_may_be_negative():
    assert read_rating("[[-2]]", Scale.parse("-2..2")).value == -2


@given(st.text() | st.from_regex(r"\[\[-?[0-9]{1,400}(\.[0-9]+)?\]\]"))
def test_any_reply_gives_a_score_on_the_scale_or_none(reply):
    value = read_rating(reply, TEN).value
    assert isinstance(value, NoVerdict) or 1 <= value <= 10


def test_a_category_is_a_whole_label():
    assert read_category("Not good, but [[not BAD]]", GRADES) == Score(
        0.5, "Not bad", "Not good, but [[not BAD]]"
    )
    assert read_category("Good.", GRADES).value == 1
    assert isinstance(read_category("It is not good", GRADES).value, NoVerdict)


@pytest.mark.parametrize("text", ["1-10", "-2..2", "-3--1", "0 to 0.5", "Bad=-1, Very good=2.5"])
def test_a_scale_reads_back_from_its_own_words(text):
    assert Scale.parse(str(Scale.parse(text))) == Scale.parse(text)


@pytest.mark.parametrize(
    "text", ["", "5-1", "3-3", "good", "a=1", "a=1, A=2", "a=1, b=1", "a=1, b=x", "0-" + "9" * 400]
)
def test_a_bad_scale_is_refused(text):
    with pytest.raises(WorkbenchError):
        Scale.parse(text)


def test_a_threshold_passes_its_own_value_and_keeps_no_score_apart():
    def verdict(setting, score):
        return Threshold(setting, 7).applied(score.as_outcome()).verdict

    assert verdict("pass_from", Score(7)) is verdict("pass_up_to", Score(7)) is Verdict.PASS
    assert verdict("pass_from", Score(6.9)) is verdict("pass_up_to", Score(7.1)) is Verdict.FAIL
    assert verdict("pass_from", read_rating("?", TEN)).cause is Cause.UNPARSED


def test_overlap_is_f1_against_the_closest_reference():
    assert overlap_score(Trace("1", "?", "The red fox", ("no", "a RED fox runs"))).value == 2 * 2 / 7
    assert overlap_score(Trace("1", "?", "東京です", ("東京",))).value == 2 * 2 / 6
    assert isinstance(overlap_score(Trace("1", "?", "An answer")).value, NoVerdict)
