"""A request, a reply or a printed object never poses as a question or an answer in a plain table."""

import csv
import json

import pytest

from workbench import Project, WorkbenchError, read_traces

Q, A = "Can I return a lamp?", "Yes, within 30 days."
USER, REPLY = {"role": "user", "content": Q}, {"role": "assistant", "content": A}
COMPLETION = {"id": "c", "choices": [{"message": REPLY, "finish_reason": "stop"}]}
PRINTED = [
    "AIMessage(content='Yes', additional_kwargs={})",
    "content='Yes' additional_kwargs={} response_metadata={}",
    "[TextBlock(citations=None, text='Yes', type='text')]",
    "{'messages': [HumanMessage(content='Hi'), AIMessage(content='Yes')]}",
]


@pytest.fixture
def table(tmp_path):
    def write(*rows):
        path = tmp_path / "log.csv"
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        return path

    return write


@pytest.mark.parametrize("spell", [json.dumps, repr])
@pytest.mark.parametrize(
    "row",
    [
        {"Request": {"model": "m", "messages": [USER]}, "Response": COMPLETION},
        {"input": {"question": Q}, "output": {"answer": A}},
        {"prompt": [USER], "completion": REPLY},
        {"question": Q, "response": COMPLETION},
        {"question": Q, "answer": REPLY},
    ],
)
def test_objects_in_cells_give_their_text(table, row, spell):
    cells = {name: cell if isinstance(cell, str) else spell(cell) for name, cell in row.items()}
    [trace] = read_traces(table(cells))
    assert (trace.question, trace.answer) == (Q, A)


def test_a_models_own_json_and_a_named_column_stay_as_they_are(table):
    own = {"prompt": '{"city": "Paris"}', "output": '{"answer": "France", "sure": true}'}
    [trace] = read_traces(table(own))
    assert (trace.question, trace.answer) == tuple(own.values())
    [trace] = read_traces(table({"question": Q, "answer": repr(REPLY)}), answer="answer")
    assert trace.answer == repr(REPLY)


@pytest.mark.parametrize("printed", PRINTED)
def test_a_printed_object_is_refused_unless_it_is_named_or_one_among_answers(table, printed):
    path = table({"question": Q, "answer": printed})
    with pytest.raises(WorkbenchError, match="its answer is a printed Python object"):
        read_traces(path)
    assert read_traces(path, answer="answer")[0].answer == printed
    path = table(*({"question": Q, "answer": answer} for answer in (printed, A, "No.")))
    assert read_traces(path)[0].answer == printed


def test_an_unknown_request_is_refused_with_its_fields(table):
    path = table({"request": json.dumps({"job": {"ask": Q}, "version": {"major": 2}}), "answer": A})
    with pytest.raises(WorkbenchError, match=r"--question, from: request\.job\.ask"):
        read_traces(path)
    assert read_traces(path, question="request.job.ask")[0].question == Q


@pytest.mark.parametrize(
    "expected", ["expected_answer", "true_answer", "solution", "expectedTools", "gold_sql"]
)
def test_other_inputs_are_kept_and_an_expected_answer_is_not(table, expected):
    given = {"question": Q, "target_language": "French", expected: "SECRET", "context": ["Returns: 30 days."]}
    [trace] = read_traces(table({"input": repr(given), "output": A}))
    assert (trace.question, trace.system) == (Q, "target_language: French")
    assert trace.context == ("Returns: 30 days.",)


def test_an_expected_answer_inside_another_input_is_left_out(table):
    given = {"question": Q, "row": {"topic": "returns", "ground_truth": "SECRET"}}
    [trace] = read_traces(table({"input": json.dumps(given), "output": A}))
    assert trace.system == 'row: {"topic": "returns"}'


def test_a_langchain_message_is_known_by_its_class_alone(table):
    reply = {"lc": 1, "id": ["langchain_core", "messages", "AIMessage"], "kwargs": {"content": A}}
    [trace] = read_traces(
        table({"input": json.dumps({"question": Q}), "output": json.dumps({"output": reply})})
    )
    assert trace.answer == A


@pytest.mark.parametrize("answer", [repr(REPLY), PRINTED[0]])
def test_our_own_export_comes_back_as_it_is(table, tmp_path, answer):
    project = Project(tmp_path / "project")
    project.import_file(table({"id": "1", "question": Q, "answer": answer}), answer="answer")
    project.export("traces", tmp_path / "traces.csv")
    assert read_traces(tmp_path / "traces.csv")[0].answer == answer


@pytest.mark.parametrize("tidy", [str.upper, lambda name: name.replace("_", " ").title()])
@pytest.mark.parametrize(
    "row",
    [
        {
            "trace_id": "tr-1",
            "request": repr({"question": Q}),
            "response": repr(COMPLETION),
            "trace_metadata": repr({"mlflow.trace.session": "s1"}),
        },
        {
            "context.trace_id": "0a",
            "span_kind": "LLM",
            "attributes.session.id": "s1",
            "attributes.llm.input_messages": repr([{"message.role": "user", "message.content": Q}]),
            "attributes.llm.output_messages": repr([{"message.role": "assistant", "message.content": A}]),
        },
    ],
)
def test_a_data_frame_with_tidied_headers_keeps_its_reader(table, row, tidy):
    [trace] = read_traces(table({tidy(name): cell for name, cell in row.items()}))
    assert (trace.question, trace.answer, trace.group) == (Q, A, "s1")
