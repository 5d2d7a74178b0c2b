"""A column that the user names wins over every guess."""

import json

import pytest

from workbench import read_traces
from workbench.core.errors import WorkbenchError


def chat(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


@pytest.fixture
def read(tmp_path):
    def read(rows, **columns):
        file = tmp_path / "runs.json"
        file.write_text(json.dumps(rows))
        return read_traces(file, **columns)

    return read


def said(trace):
    return [message.text for message in trace.messages]


@pytest.mark.parametrize("columns", [{}, {"messages": "run"}])
def test_each_trial_is_a_trace_in_its_tasks_group_and_holds_only_its_messages(read, columns):
    setup = {"task": {"instruction": "Play Ann", "outputs": ["42"], "expected": "42", "context": "secret"}}
    rows = [
        {"task_id": task, "trial": trial, "setup": setup, "run": chat("Hi", f"Hello {task}", "Bye")}
        for task in (0, 1)
        for trial in (0, 1)
    ]
    traces = read(rows, **columns)
    assert len({trace.id for trace in traces}) == 4
    assert [trace.group for trace in traces] == ["0", "0", "1", "1"]
    assert said(traces[0]) == ["Hi", "Hello 0", "Bye"]
    assert not traces[0].references + traces[0].context


def test_an_id_that_recurs_in_each_trial_is_the_group(read):
    traces = read([{"id": "t", "trial": trial, "messages": chat("Hi", "Hello")} for trial in (0, 1)])
    assert [trace.group for trace in traces] == ["t", "t"]
    assert traces[0].id != traces[1].id


def test_no_guess_mixes_with_named_messages(read):
    run = [{"role": "system", "content": "Be kind"}, *chat("Hi", "Hello")]
    guesses = {"question": "Q", "answer": "A", "output": "O", "history": chat("u", "a"), "system": "v2"}
    [trace] = read([{"run": run, **guesses}], messages="run")
    assert (trace.system, said(trace)) == ("Be kind", ["Hi", "Hello"])


def test_named_messages_that_wait_for_a_reply_take_it_from_a_column(read):
    [trace] = read([{"run": chat("Hi", "Hello", "Why?"), "response": "Because"}], messages="run")
    assert said(trace) == ["Hi", "Hello", "Why?", "Because"]


def test_a_column_that_may_be_the_reply_or_the_expected_answer_is_asked_about(read):
    rows = [{"run": chat("Hi", "Hello", "Bye"), "output": "42"}]
    with pytest.raises(WorkbenchError, match="'output' could be the reply"):
        read(rows, messages="run")
    assert said(read(rows, messages="run", reference="output")[0]) == ["Hi", "Hello", "Bye"]


def test_named_messages_win_over_a_tools_reader(read):
    row = {"inputs": {"question": "Q"}, "outputs": {"answer": "A"}, "run": chat("Hi", "Hello")}
    assert said(read([row], messages="run")[0]) == ["Hi", "Hello"]
