import pytest

from workbench import NoVerdict
from workbench.core.verdicts import Cause
from workbench.judges.parsing.preferences import parse_preference, read_preference
from workbench.models.calls import Reply


@pytest.mark.parametrize(
    ("reply", "share"),
    [
        ('{"critique": "B says Winner: B", "winner": "A"}', 1),
        ('```json\n{"Winner": "Tie"}\n```', 0.5),
        ("<think>Winner: A</think>A is vague.\n**Winner:** Answer B.", 0),
        ("My final verdict is [[C]]", 0.5),
        ("B is right. [[B]]", 0),
        ("Output (a)", 1),
        ("b", 0),
        ("Winner: A - B is vague", 1),
        ("**Answer A**\nVague.\n\n**Answer B**\nRight.\n\nWinner: B", 0),
        ("Winner: a tie", 0.5),
        ('Final verdict: "[[B]]"', 0),
        ("A doesn't cite anything, so [[B]] is my verdict.", 0),
        ("Winner: A\nB is better formatted, but wrong. It recommends Plan B.", 1),
    ],
)
def test_clear_replies(reply, share):
    assert parse_preference(reply)[0] == share


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "A good answer is hard to find.",
        "Both have merit.",
        '{"winner": "A, B or tie"}',
        '{"winner": null}',
        '{"winner": "A"} {"winner": "B"}',
        '{"critique": "cut", "winner": "A',
        "[[A]] if it is right, [[B]] otherwise",
        "Winner: A or B",
        "It claims Winner: A",
        "<think>Winner: A",
        "A. It is vague.\nB. It is",
        "Verdict:\nA. is vague\nB. is right",
        "Winner: A\nOn the whole B is better.",
        "Winner: C",
        "[[A]] if assistant A is better, [[B]] if assistant B is better, and [[C]] for a tie",
    ],
)
def test_an_unreadable_reply_is_no_verdict_and_not_a_tie(reply):
    assert isinstance(parse_preference(reply)[0], NoVerdict)


def test_probabilities_are_renormalised():
    def read(**fields):
        return read_preference(Reply("A", "m", **fields), weighted=True).share

    assert read(probabilities={"A": 0.6, "B": 0.2}) == pytest.approx(0.75)
    assert read(probabilities={"A": 0.001}) is None
    assert read(probabilities={"A": 1.0}, cause=Cause.REFUSED) is None
