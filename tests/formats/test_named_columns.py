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


def test_named_columns_win_over_a_record_that_only_looks_like_a_tools(read):
    row = {"trace_id": "t1", "attributes": {"plan": "pro"}, "asked": "Q", "said": "A"}
    [trace] = read([row], question="asked", answer="said")
    assert (said(trace), trace.metadata) == (["Q", "A"], {"attributes": {"plan": "pro"}})


def test_a_named_column_is_not_replaced_by_a_readers_column_of_that_name(read):
    row = {"inputs": {"question": "Q"}, "outputs": {"answer": "A"}, "messages": chat("Hi", "Hello")}
    assert said(read([row], messages="messages")[0]) == ["Hi", "Hello"]


def test_json_of_an_unknown_shape_is_no_answer_until_it_is_named(read):
    rows = [{"input": "Q", "output": {"status": 200, "payload": {"body": "A"}}}]
    with pytest.raises(WorkbenchError, match=r"--answer, from: output\.status, output\.payload\.body"):
        read(rows)
    assert read(rows, answer="output.payload.body")[0].answer == "A"
    assert json.loads(read(rows, answer="output")[0].answer) == rows[0]["output"]


def test_json_that_the_model_wrote_is_its_answer(read):
    assert (
        read([{"input": "Q", "output": {"role": "assistant", "content": '{"n": 1}'}}])[0].answer == '{"n": 1}'
    )


@pytest.mark.parametrize(
    ("row", "fields"),
    [
        ({"messages": [*chat("Q"), {"role": "assistant", "utterance": "A"}]}, r"messages\.1\.utterance"),
        ({"events": [{"kind": "in", "body": "Q"}], "n": 1, "prompt": "Q"}, r"events\.0\.body"),
        ({"inputs": {}, "outputs": {}, "run_type": "chain", "extra": {"said": "A"}}, r"extra\.said"),
    ],
)
def test_an_unknown_shape_is_refused_with_its_fields(read, row, fields):
    with pytest.raises(WorkbenchError, match=fields):
        read([row, row])
