import pytest

from workbench.core.labels import Choice, Label, Queue, final_label
from workbench.core.verdicts import Cause, NoVerdict, Verdict


def log(*entries):
    """Each entry is "labeller choice", with a "!" after an adjudication."""
    return [
        Label("t", who, Choice(choice), 1, Queue.ADJUDICATION if ruling else Queue.RANDOM, f"{who} says so")
        for who, choice, *ruling in map(str.split, entries)
    ]


@pytest.mark.parametrize(
    ("entries", "verdict"),
    [
        (["a pass"], Verdict.PASS),
        (["a pass", "a fail"], Verdict.FAIL),
        (["a fail", "a skip"], Verdict.FAIL),
        (["a pass", "b fail"], None),
        (["a pass", "b fail", "c fail"], Verdict.FAIL),
        (["a pass", "b fail", "b undo"], Verdict.PASS),
        (["a pass", "b pass", "c fail !"], Verdict.FAIL),
        (["a pass", "b fail", "a fail !", "a undo !"], None),
    ],
)
def test_the_final_label_is_the_ruling_else_the_majority(entries, verdict):
    assert final_label(log(*entries)).verdict is verdict


def test_a_trace_whose_labels_were_taken_back_has_none():
    assert final_label(log("a pass", "a undo", "b skip")) is None


def test_the_reason_comes_from_the_winning_side():
    assert final_label(log("a pass", "b fail", "c fail")).reason == "b says so"


@pytest.mark.parametrize("verdict", [Verdict.PASS, Verdict.FAIL, NoVerdict(Cause.ERROR)])
def test_verdicts_have_no_truthiness(verdict):
    with pytest.raises(TypeError):
        bool(verdict)
