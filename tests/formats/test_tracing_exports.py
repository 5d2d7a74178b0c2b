"""Langfuse's and LangSmith's exports, in the shapes that agent frameworks give them."""

import csv
import json

import pytest

from workbench import Project, WorkbenchError, read_traces
from workbench.core.traces import Message
from workbench.formats.labels.options import LabelOptions
from workbench.formats.labels.reading import LabelReader
from workbench.formats.tables.sources import Source
from workbench.formats.traces.reading import TraceReader

USER, REPLY = {"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}
SYSTEM = {"role": "system", "content": "Be brief."}
CALL = {
    "role": "assistant",
    "content": "Wait.",
    "tool_calls": [{"id": "c", "name": "find", "args": {"n": 1}}],
}
RESULT = {"role": "tool", "tool_call_id": "c", "content": "found"}
STEPS = (
    Message("assistant", "Wait."),
    Message("tool_call", 'find({"n": 1})'),
    Message("tool_result", "found"),
)
TRACE = {"id": "t", "projectId": "p", "name": "chat", "timestamp": "2026-05-01T10:00:00Z"}
SCORE = {"id": "s", "traceId": "t", "name": "refunds", "source": "ANNOTATION", "dataType": "CATEGORICAL"}
SCORE |= {"value": 0, "stringValue": "fail", "authorUserId": "ann", "comment": "Wrong period."}


@pytest.fixture
def saved(tmp_path):
    def saved(*records, name="a.jsonl"):
        if name.endswith(".csv"):
            with (tmp_path / name).open("w", newline="") as file:
                writer = csv.DictWriter(file, list(records[0]))
                writer.writeheader()
                writer.writerows({key: as_cell(value) for key, value in row.items()} for row in records)
        else:
            (tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records))
        return tmp_path / name

    return saved


def as_cell(value):
    return json.dumps(value) if isinstance(value, dict | list) else value


def observation(number, kind, given=None, returned=None, parent="o0", **others):
    identity = {"id": f"o{number}", "traceId": "t", "projectId": "p", "parentObservationId": parent}
    timing = {"type": kind, "startTime": f"2026-05-01T10:00:0{number}Z"}
    return identity | timing | {"input": as_cell(given), "output": as_cell(returned)} | others


def root(given=None, returned=None, **others):
    return observation(0, "SPAN", given, returned, parent=None, **others)


def download(given, returned, *observations):
    trace = TRACE | {"input": as_cell(given), "output": as_cell(returned)}
    return {"trace": trace, "observations": observations[::-1]}


def run(id_, kind, inputs, outputs, parent=None, **others):
    identity = {
        "id": id_,
        "trace_id": parent or id_,
        "parent_run_id": parent,
        "start_time": f"2026-05-0{id_[-1]}",
    }
    return identity | {"run_type": kind, "inputs": inputs, "outputs": outputs} | others


def notes_on(path):
    source = Source(path)
    list(TraceReader(source, {}))
    return " ".join(source.notes)


def labels_in(path, **options):
    reader = TraceReader(Source(path), {})
    columns = LabelReader(reader, LabelOptions(mode="refunds", **options))
    return [(trace.id, *label[:3]) for _, row, trace in reader for label in columns.labels(row)]


GEMINI_USER, GEMINI_REPLY = ({"role": r, "parts": [{"text": t}]} for r, t in (("user", "Q"), ("model", "A")))
EXCHANGES = {
    "Google's agents": (
        {"user_id": "u", "new_message": GEMINI_USER},
        {"content": GEMINI_REPLY, "author": "shop"},
    ),
    "a printed dict": ("Q", "{'role': 'assistant', 'text': 'A'}"),
    "a LangChain reply with no type": ("Q", {"content": "A", "response_metadata": {}, "tool_calls": []}),
    "CrewAI": ("Q", {"raw": "A", "token_usage": {"total_tokens": 3}}),
    "a LangGraph update": ("Q", {"agent": {"messages": [REPLY]}}),
    "a method's arguments": ({"args": ["<shop.Bot object at 0x7f00>", "Q"], "kwargs": {}}, "A"),
    "a printed object beside the question": ({"state": "Run(content=None)", "message": "Q"}, "A"),
    "offered tools": (
        [USER, {"role": "tool", "content": {"type": "function", "function": {"name": "f"}}}],
        "A",
    ),
}


@pytest.mark.parametrize("name", EXCHANGES)
def test_what_a_framework_wraps_is_unwrapped(saved, name):
    [trace] = read_traces(saved(download(*EXCHANGES[name])))
    assert (trace.system, *trace.messages) == ("", Message("user", "Q"), Message("assistant", "A"))


@pytest.mark.parametrize(
    "answer",
    [
        {"name": "Bo", "age": 3},
        {"comment": "No orders were found.", "response": []},
        "{'a': 1}",
        "Point(x=1)",
    ],
)
def test_a_product_may_answer_with_data_or_code(saved, answer):
    [trace] = read_traces(saved(download("Q", answer)))
    assert trace.answer == as_cell(answer)


def test_a_call_that_vercel_gives_no_type_is_no_answer(saved):
    [trace] = read_traces(saved(download("Q", [{"toolCallId": "c", "toolName": "find", "input": "{}"}])))
    assert (trace.tools, trace.answer) == ((Message("tool_call", "find({})"),), None)


@pytest.mark.parametrize(
    ("given", "returned", "words", "column"),
    [
        ({"job": {"ask": "Q"}, "who": {"n": 1}}, "A", "from: input.job.ask", {"question": "input.job.ask"}),
        ("Q", {"out": "A", "usage": {"total_tokens": 3}}, "from: output.out", {"answer": "output.out"}),
    ],
)
def test_an_unknown_shape_is_refused_until_its_field_is_named(saved, given, returned, words, column):
    file = saved(download(given, returned))
    with pytest.raises(WorkbenchError, match=words):
        read_traces(file)
    assert read_traces(file, **column)[0][1:3] == ("Q", "A")


def test_a_printed_object_is_no_answer_but_its_model_call_has_one(saved):
    printed = "AgentRunResult(output='A')"
    with pytest.raises(WorkbenchError, match="--answer"):
        read_traces(saved(download("Q", printed)))
    [trace] = read_traces(saved(download("Q", printed, observation(1, "GENERATION", [USER], REPLY))))
    assert trace.answer == "A"


def test_other_inputs_are_shown_unless_they_give_the_answer_away(saved):
    inputs = {
        "text": "Q",
        "target_language": "French",
        "user_id": "u",
        "expected_output": "R",
        "human_score": 1,
    }
    [trace] = read_traces(saved(run("r1", "chain", inputs, {"output": "A"})))
    assert (trace.system, trace.question) == ("target_language: French", "Q")


def test_a_templates_fields_are_the_question_together(saved):
    [trace] = read_traces(saved(run("r1", "chain", {"product": "lamp", "tone": "warm"}, {"output": "A"})))
    assert trace.question == "product: lamp\ntone: warm"


FIRST = observation(1, "GENERATION", [SYSTEM, USER], CALL)
TOOL = observation(2, "TOOL", {"n": 1}, "found", name="find")
LAST = observation(3, "GENERATION", [SYSTEM, USER, CALL, RESULT], REPLY, model="m")
CRITIC = observation(
    4, "GENERATION", [{"role": "user", "content": "Is A right for Q?"}], "Yes.", model="critic"
)
AGENT_RUNS = {
    "a download": [download("Q", "A", root("Q", "A"), FIRST, TOOL, LAST, CRITIC)],
    "a download of observations": [{"observations": [root("Q", "A"), FIRST, TOOL, LAST], "scores": []}],
    "the API": [TRACE | {"input": "Q", "output": "A", "observations": [root(), FIRST, TOOL, LAST]}],
    "an empty root": [download(None, None, root(), FIRST, TOOL, LAST)],
    "a table of observations": [LAST, TOOL, root("Q", "A"), FIRST],
    "LangSmith": [
        run(
            "r3",
            "llm",
            {"messages": [[SYSTEM, USER, CALL, RESULT]]},
            REPLY,
            "r1",
            extra={"metadata": {"model": "m"}},
        ),
        run("r1", "chain", {"question": "Q"}, {}),
        run("r2", "tool", {"n": 1}, {"output": "found"}, "r1", name="find"),
        {"id": "r1", "trace_id": "r1", "outputs": {"answer": "A"}},
    ],
}


@pytest.mark.parametrize("name", AGENT_RUNS)
def test_an_agents_run_is_one_trace_with_its_steps(saved, name):
    [trace] = read_traces(saved(*AGENT_RUNS[name]))
    assert (trace.system, trace.question, trace.answer, trace.model) == ("Be brief.", "Q", "A", "m")
    assert trace.tools == STEPS


def test_a_tool_that_failed_is_a_step_though_no_model_call_was_recorded(saved):
    failed = TOOL | {"output": None, "level": "ERROR", "statusMessage": "Timed out"}
    [trace] = read_traces(saved(download("Q", "A", root(), failed)))
    assert trace.tools == (STEPS[1], Message("tool_error", "Timed out"))


def test_an_event_that_mentions_a_tool_is_no_call(saved):
    def span(number, kind):
        attributes = {"tool.name": "find", "openinference.span.kind": kind}
        return observation(number, "SPAN", {"n": 1}, "found", metadata={"attributes": attributes})

    [trace] = read_traces(saved(download("Q", "A", root(), span(1, "AGENT"), span(2, "TOOL"))))
    assert trace.tools == STEPS[1:]


def test_a_runs_start_and_end_as_the_sdk_sends_them_are_one_trace(saved):
    start = run("r1", "chain", {"question": "Q"}, None, dotted_order="20260501Zr1")
    [trace] = read_traces(
        saved({"post": [start], "patch": [start | {"id": None, "outputs": {"answer": "A"}}]})
    )
    assert (trace.question, trace.answer) == ("Q", "A")


def test_a_run_that_failed_does_not_take_its_models_reply(saved):
    [trace] = read_traces(saved(download("Q", None, root("Q", level="ERROR"), FIRST, TOOL, LAST)))
    assert (trace.question, trace.answer) == ("Q", None)


def test_what_a_retriever_found_is_the_context(saved):
    found = run("r2", "retriever", {"query": "Q"}, {"documents": [{"page_content": "P"}]}, "r1")
    [trace] = read_traces(saved(run("r1", "chain", {"question": "Q"}, {"answer": "A"}, child_runs=[found])))
    assert trace.context == ("P",)


def test_an_empty_trace_is_left_out_and_a_file_of_them_refused(saved):
    empty = TRACE | {"input": None, "output": None}
    file = saved(empty, TRACE | {"id": "u", "input": "Q", "output": "A"})
    assert [trace.id for trace in read_traces(file)] == ["u"]
    assert "Left out" in notes_on(file)
    with pytest.raises(WorkbenchError, match="--question"):
        read_traces(saved(empty))


def test_the_model_is_its_name_and_not_langfuses_id_for_it(saved):
    call = observation(0, "GENERATION", "Q", "A", parent=None, providedModelName="m", modelId="cm1")
    assert read_traces(saved(call))[0].model == "m"


@pytest.mark.parametrize(
    ("record", "name"),
    [
        (TRACE | {"input": "Q", "output": "A", "observations": ["o0"], "scores": [SCORE]}, "a.json"),
        ({"observations": [root("Q", "A"), LAST], "scores": [SCORE | {"observationId": "o3"}]}, "a.json"),
        (SCORE, "a.csv"),
        ({"data": [SCORE], "meta": {"page": 1}}, "a.json"),
    ],
)
def test_a_persons_score_labels_its_trace(saved, record, name):
    assert labels_in(saved(record, name=name)) == [("t", "ann", "fail", "Wrong period.")]


def test_a_score_on_one_step_is_not_about_the_answer(saved):
    file = saved({"observations": [root("Q", "A"), TOOL], "scores": [SCORE | {"observationId": "o2"}]})
    assert labels_in(file) == []
    assert "about one step" in notes_on(file)


FEEDBACK = {"id": "f", "run_id": "t", "key": "refunds", "score": 0, "feedback_source": {"type": "model"}}


@pytest.mark.parametrize(
    ("score", "column"),
    [
        *((SCORE | {"source": "EVAL"}, column) for column in ("refunds", "value", "stringValue")),
        (FEEDBACK, "score"),
    ],
)
def test_a_machines_score_is_no_label_under_any_name(saved, score, column):
    file = saved(score, name="a.csv")
    assert labels_in(file) == []
    with pytest.raises(WorkbenchError, match="a machine gave"):
        labels_in(file, label=column)


@pytest.mark.parametrize(
    ("stats", "labels"),
    [
        ({"n": 2, "avg": 3.0, "stdev": 2.0}, []),
        ({"n": 2, "avg": 3.0}, []),
        ({"n": 2, "avg": 3.0, "stdev": 0}, ["pass"]),
        ({"n": 1, "avg": 2.0}, ["fail"]),
    ],
)
def test_a_mean_is_a_label_only_if_all_its_scores_agree(saved, stats, labels):
    file = saved(run("r1", "chain", {"question": "Q"}, {"answer": "A"}, feedback_stats={"stars": stats}))
    assert [choice for _, _, choice, _ in labels_in(file, label="stars", pass_from=3)] == labels


def test_an_experiments_runs_of_one_example_share_its_group_and_reference(saved):
    example = {"id": "ex", "inputs": {"question": "Q"}, "reference_outputs": {"answer": "R"}}
    rows = [
        example
        | {"outputs": {"answer": answer}, "run": {"id": answer, "extra": {"metadata": {"model": "m"}}}}
        for answer in "AB"
    ]
    traces = read_traces(saved(*rows, name="a.csv"))
    assert [(trace.id, trace.group, trace.reference, trace.model) for trace in traces] == [
        ("A", "ex", "R", "m"),
        ("B", "ex", "R", "m"),
    ]


def test_an_experiment_may_have_been_tidied_in_a_spreadsheet(saved):
    row = {"ID": "ex", "Inputs": {"question": "Q"}, "Outputs": {"a": "A"}, "Reference Outputs": {"a": "R"}}
    [trace] = read_traces(saved(row, dict.fromkeys(row, "") | {"ID": "Total"}, name="a.csv"))
    assert trace[:4] == ("ex", "Q", "A", ("R",))


def test_scores_may_have_been_tidied_in_a_spreadsheet(saved):
    score = {"Trace ID": "t", "Name": "refunds", "Source": "Eval ", "Data Type": "Numeric", "Value": 0}
    with pytest.raises(WorkbenchError, match="a machine gave"):
        labels_in(saved(score, name="a.csv"), label="refunds")


def test_a_traces_other_scores_do_not_hide_its_verdict(saved, tmp_path):
    project = Project(tmp_path / "project")
    project.add_mode("refunds", "It promises a wrong refund.")
    project.import_file(saved(download("Q", "A")))
    scores = [SCORE | {"source": "EVAL", "name": name} for name in ("tone", "refunds", "length")]
    imported = project.import_file(saved(*scores, name="a.csv"), judge="langfuse", verdict="refunds")
    assert (imported.added, imported.failing_verdicts, imported.no_verdict) == (0, 1, 0)
