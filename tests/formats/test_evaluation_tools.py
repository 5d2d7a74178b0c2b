"""Datasets, results and feedback of MLflow, Phoenix, Braintrust, DeepEval, Ragas and promptfoo."""

import json

import pytest

from workbench import WorkbenchError, read_traces
from workbench.formats.labels.options import LabelOptions
from workbench.formats.labels.reading import LabelReader
from workbench.formats.tables.sources import Source
from workbench.formats.traces.reading import TraceReader


@pytest.fixture
def write(tmp_path):
    def write(*records):
        if isinstance(records[0], str):
            path, lines = tmp_path / "a.csv", records
        else:
            path, lines = tmp_path / "a.jsonl", map(json.dumps, records)
        path.write_text("".join(line + "\n" for line in lines))
        return path

    return write


def columns_and_rows(path, **options):
    reader = TraceReader(Source(path), {})
    columns = LabelReader(reader, LabelOptions(mode="refunds", **options))
    return columns, [row for _, row, _ in reader]


def labels(path, **options):
    columns, rows = columns_and_rows(path, **options)
    return [
        (label.labeller, label.choice.value, label.reason) for row in rows for label in columns.labels(row)
    ]


def verdicts(path, verdict, **options):
    columns, rows = columns_and_rows(path, verdict=verdict, **options)
    return [getattr(columns.outcome(row).verdict, "value", None) for row in rows]


def assert_refused_as_a_label(path, column):
    with pytest.raises(WorkbenchError, match="a machine gave"):
        labels(path, label=column)


def assessment(name, kind, value, **others):
    source = {"source_type": kind, "source_id": kind.lower()}
    return {"assessment_name": name, "source": source, "feedback": {"value": value}} | others


def mlflow_row(*assessments, **others):
    return {
        "trace_id": "t",
        "request": {"question": "Q"},
        "response": "A",
        "assessments": assessments,
    } | others


def test_mlflow_gives_peoples_standing_feedback_as_labels(write):
    path = write(
        mlflow_row(
            assessment("refunds", "HUMAN", "pass", valid=False),
            assessment("refunds", "HUMAN", "fail", rationale="No."),
            assessment("refunds", "LLM_JUDGE", "pass"),
            assessment("tone", "CODE", "pass"),
            **{"tone/value": "pass"},
        )
    )
    assert labels(path) == [("human", "fail", "No.")]
    assert verdicts(path, "tone") == ["pass"]
    assert_refused_as_a_label(path, "tone")
    with pytest.raises(WorkbenchError, match="no column 'tone/value'"):
        labels(path, label="tone/value")


def test_mlflow_gives_expectations_the_session_and_tags(write):
    expected = [
        {"assessment_name": "expected_response", "expectation": {"value": "R"}},
        {"assessment_name": "expected_facts", "expectation": {"serialized_value": {"value": '["F", "G"]'}}},
    ]
    about = {
        "trace_metadata": {"mlflow.trace.session": "s"},
        "tags": {"shop": "north", "mlflow.traceName": "f"},
    }
    [trace] = read_traces(write(mlflow_row(*expected, **about)))
    assert (trace.references, trace.group, trace.metadata) == (("R", "F\nG"), "s", {"shop": "north"})


def test_an_mlflow_table_of_only_ids_and_spans(write):
    span = {"trace_id": "x", "attributes": {"mlflow.spanInputs": '"Q"', "mlflow.spanOutputs": '"A"'}}
    [trace] = read_traces(write({"trace_id": "tr-1", "spans": [span]}))
    assert (trace.id, trace.question, trace.answer) == ("tr-1", "Q", "A")


def test_mlflow_traces_with_no_content_are_refused(write):
    with pytest.raises(WorkbenchError, match="include_spans=True"):
        read_traces(write(mlflow_row(request=None, response=None)))


SPAN_COLUMNS = (
    "context.span_id,context.span_id,context.trace_id,attributes.input.value,attributes.output.value"
)
ANNOTATION_COLUMNS = "annotation_name,annotator_kind,user_id,result.label,result.explanation"


def test_phoenix_annotations_that_are_joined_to_their_spans(write):
    path = write(
        f"{SPAN_COLUMNS},{ANNOTATION_COLUMNS}",
        "s,s,t,Q,A,refunds,HUMAN,ann,fail,No.",
        "s,s,t,Q,A,tone,LLM,,pass,",
        "z,z,u,Q,B,,,,,",
    )
    assert [trace.answer for trace in read_traces(path)] == ["A", "B"]
    assert labels(path) == [("ann", "fail", "No.")]
    assert_refused_as_a_label(path, "tone")
    with pytest.raises(WorkbenchError, match=r"no column 'result\.label'"):
        labels(path, label="result.label")


def test_phoenix_annotations_alone_need_their_traces_id(write):
    assert labels(write(f"trace_id,{ANNOTATION_COLUMNS}", "t,refunds,HUMAN,ann,fail,")) == [
        ("ann", "fail", "")
    ]
    with pytest.raises(WorkbenchError, match="Join the annotations to the spans"):
        labels(write(f"span_id,{ANNOTATION_COLUMNS}", "s,refunds,HUMAN,ann,fail,"))


def test_only_a_true_copy_of_a_column_may_share_its_name(write):
    with pytest.raises(WorkbenchError, match="two columns are named"):
        read_traces(write(SPAN_COLUMNS, "s,z,t,Q,A"))


def test_a_phoenix_dataset(write):
    path = write("example_id,input,output,metadata", "e,{'question': 'Q'},{'answer': 'A'},{'topic': 'lamps'}")
    [trace] = read_traces(path)
    assert (trace.id, trace.question, trace.answer, trace.metadata) == ("e", "Q", "A", {"topic": "lamps"})


@pytest.mark.parametrize(
    "annotations",
    [
        {"annotations": [{"name": "tone", "annotator_kind": "CODE", "label": "fail"}]},
        {"annotation_tone_label": "fail", "annotation_tone_annotator_kind": "CODE"},
    ],
)
def test_a_phoenix_experiment(write, annotations):
    run = {"example_id": "e", "repetition_number": 1, "input": {"question": "Q"}, "output": "A"}
    path = write(run | {"reference_output": {"answer": "R"}, "trace_id": "t"} | annotations)
    [trace] = read_traces(path)
    assert (trace.id, trace.group, trace.question, trace.answer, trace.reference) == ("t", "e", "Q", "A", "R")
    assert verdicts(path, "tone") == ["fail"]
    assert_refused_as_a_label(path, "tone")


def test_braintrust_tells_scorers_from_reviewers(write):
    def span(kind, **others):
        return {
            "id": kind,
            "span_id": kind,
            "root_span_id": "eval",
            "span_attributes": {"type": kind},
        } | others

    inner = {"span_parents": ["eval"], "input": {"input": "Q", "output": "A"}}
    path = write(
        span("score", scores={"tone": 0}, **inner),
        span("eval", input="Q", output="A", expected="R", scores={"tone": 0, "refunds": 0.5}),
        span("review", scores={"refunds": 1}, **inner),
    )
    [trace] = read_traces(path)
    assert (trace.id, trace.question, trace.answer, trace.reference) == ("eval", "Q", "A", "R")
    assert [choice for _, choice, _ in labels(path, pass_value="1")] == ["pass"]
    assert_refused_as_a_label(path, "tone")


def deepeval_run(*cases, conversations=()):
    return {"testRunData": {"testCases": cases, "conversationalTestCases": conversations}}


def test_a_deepeval_metric_that_broke_is_no_verdict(write):
    passed = {"name": "Tone", "success": True, "score": 0.7}
    others = [{"success": True}, {"success": False}, {"success": False, "error": "Rate limit"}]
    cases = [
        {"input": "Q", "actualOutput": "A", "metricsData": [passed, {"name": "Facts"} | o]} for o in others
    ]
    path = write(deepeval_run(*cases))
    assert verdicts(path, "success") == verdicts(path, "Facts") == ["pass", "fail", None]
    assert verdicts(path, "Tone_score", pass_from=0.8) == ["fail"] * 3
    assert_refused_as_a_label(path, "success")


def test_a_deepeval_conversation(write):
    called = [{"name": "track", "inputParameters": {"order": 7}, "output": "shipped"}]
    turns = [
        {"role": "user", "content": "Q"},
        {"role": "assistant", "content": "A", "toolsCalled": called, "retrievalContext": ["P"]},
    ]
    [trace] = read_traces(write(deepeval_run(conversations=[{"turns": turns}])))
    assert [message.text for message in trace.messages] == ["Q", 'track({"order": 7})', "shipped", "A"]
    assert trace.context == ("P",)


@pytest.mark.parametrize(
    ("retrieved", "ideal", "passages"),
    [(["P"], None, ("P",)), (["P"], ["I"], ("P",)), (None, ["I"], ("I",)), ("P|a | b", None, ("P", "a | b"))],
)
def test_a_deepeval_dataset_gives_what_was_retrieved(write, retrieved, ideal, passages):
    golden = {"input": "Q", "actual_output": "A", "source_file": None}
    [trace] = read_traces(write(golden | {"retrieval_context": retrieved, "context": ideal}))
    assert trace.context == passages


def test_an_empty_column_does_not_hide_the_passages_or_the_reference(write):
    [trace] = read_traces(write("question,answer,context,passages,reference,ground_truth", "Q,A,,P,,R"))
    assert (trace.context, trace.references) == (("P",), ("R",))


def test_ragas_results(write):
    path = write("question,answer,contexts,ground_truths,faithfulness", "Q,A,['P' 'O'],['R' 'S'],0.5")
    [trace] = read_traces(path)
    assert (trace.context, trace.references, trace.metadata) == (("P", "O"), ("R", "S"), {})
    assert verdicts(path, "faithfulness", pass_from=0.8) == ["fail"]
    assert_refused_as_a_label(path, "faithfulness")


def promptfoo(prompt, output, **variables):
    return {"promptIdx": 0, "prompt": {"raw": prompt}, "vars": variables, "response": {"output": output}}


def test_promptfoo_keeps_the_template_and_the_other_variables(write):
    results = promptfoo("In French: Q", "A", question="Q", shop="north"), promptfoo("Q", "A", question="Q")
    templated, plain = read_traces(write(*results))
    assert (templated.system, templated.question, templated.metadata) == (
        "In French: Q",
        "Q",
        {"shop": "north"},
    )
    assert (plain.system, plain.question) == ("", "Q")


def test_a_promptfoo_tool_call_is_no_answer(write):
    calls = [{"type": "function", "function": {"name": "track", "arguments": "{}"}}]
    [trace] = read_traces(write(promptfoo("Q", calls)))
    assert (trace.tools, trace.answer) == ((("tool_call", "track({})"),), None)
