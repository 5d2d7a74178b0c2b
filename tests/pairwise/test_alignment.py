import pytest

from workbench import Trace, WorkbenchError
from workbench.core.traces import Message
from workbench.pairwise.alignment import Output, align


def output(question="", id_="", inputs="", **fields):
    return Output(Trace("", question, "An answer.", **fields), id_, inputs)


def test_reordered_rows_join():
    rows = [output("One?"), output("Two?"), output("Two?", references=("2",))]
    keys = align({"a": rows, "b": rows[::-1]})
    assert keys["a"] == keys["b"][::-1]
    assert len(set(keys["a"])) == 3


def test_different_assistant_history_is_allowed():
    def asked(reply, first="Hello"):
        return [output("And then?", history=(Message("user", first), Message("assistant", reply)))]

    keys = align({"a": asked("Hi."), "b": asked("Good day.")})
    assert keys["a"] == keys["b"]
    with pytest.raises(WorkbenchError, match="no answer to 1 question"):
        align({"a": asked("Hi."), "b": asked("Hi.", first="Goodbye")})


def test_ids_join_different_system_prompts_and_ids_of_rows_are_passed_over():
    assert align({name: [output("Q?", "7", system=name)] for name in "ab"}) == {"a": ["7"], "b": ["7"]}
    keys = align({name: [output("Q?", f"run-{name}")] for name in "ab"})
    assert keys["a"] == keys["b"]


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        ([output("One?")], [output("Two?")], "'b' has no answer to 1 question of 'a': 'One\\?'"),
        ([output("One?")], [output("One?"), output("Two?")], "'a' has no answer"),
        ([output("One?", "1")], [output("Two?", "1")], "The id '1' is one question in 'a'"),
        ([output("One?")] * 2, [output("One?")] * 2, "'a' answers 'One\\?' more than once"),
        ([output("One?", inputs="x")], [output("One?", inputs="y")], "task inputs differ"),
        ([output("One?")], [output()], "row 1 of 'b' has no question"),
        ([output(id_="1")], [output()], "has no question"),
        ([output(references=("",))], [output(references=())], "--by-row-order"),
    ],
)
def test_what_does_not_join_is_refused_by_name(a, b, words):
    with pytest.raises(WorkbenchError, match=words):
        align({"a": a, "b": b})


def test_row_order_is_only_for_rows_without_identity():
    assert align({"a": [output()] * 2, "b": [output()] * 2}, by_row_order=True)["b"] == ["row 1", "row 2"]
    for b in ([output()], [output("Two?")]):
        with pytest.raises(WorkbenchError):
            align({"a": [output("One?")], "b": b}, by_row_order=True)
    with pytest.raises(WorkbenchError, match="'row 2'"):
        align({"a": [output()] * 2, "b": [output()]}, by_row_order=True)
