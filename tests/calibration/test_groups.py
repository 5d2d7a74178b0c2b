from workbench.calibration.groups import connected, trace_groups
from workbench.core.traces import Message, Trace


def ids_by_group(*traces):
    return sorted("".join(traces[index].id for index in group) for group in trace_groups(traces))


def after(question, answer):
    return (Message("user", question), Message("assistant", answer))


def test_marks_join_transitively():
    assert sorted(connected([[1], [2], [3], [1, 2], [4, 3], []])) == [[0, 1, 3], [2, 4], [5]]


def test_one_question_in_any_spelling_is_one_group():
    traces = (
        Trace("a", "Where is  it?", "Here"),
        Trace("b", "where is it", "There"),
        Trace("c", "Who?", "Here"),
    )
    assert ids_by_group(*traces) == ["ab", "c"]


def test_the_turns_of_a_conversation_stay_together_and_a_common_last_turn_joins_nothing():
    assert ids_by_group(
        Trace("a", "Can I return it?", "Shall I start?"),
        Trace("b", "Yes", "Done.", history=after("Can I return it?", "Shall I start?")),
        Trace("c", "Yes", "Done.", history=after("Can I cancel?", "Shall I start?")),
    ) == ["ab", "c"]


def test_named_groups_and_long_duplicate_answers_join():
    essay = "word " * 60
    traces = [Trace("a", "1", "x", group="g"), Trace("b", "2", essay, group="g"), Trace("c", "3", essay)]
    assert ids_by_group(*traces) == ["abc"]


def test_an_instruction_over_many_documents_is_not_one_question():
    traces = [
        Trace(str(n), "Summarise this.", "Summary.", context=(f"Document {n // 2}",)) for n in range(60)
    ]
    assert sorted(map(len, trace_groups(traces))) == [2] * 30
    assert len(trace_groups(traces[:6])) == 1


def test_a_shared_greeting_does_not_make_one_conversation():
    greeting = (*after("Hi", "Hello!"), *after("I need help", "With what?"))
    first = [Trace(f"{n}", f"Order {n}?", "Sent.", history=greeting) for n in range(8)]
    later = [
        Trace(f"{n}", "When?", "Today.", history=greeting + after(f"Order {n}?", "Sent.")) for n in range(8)
    ]
    assert ids_by_group(*first, *later) == [f"{n}{n}" for n in range(8)]
