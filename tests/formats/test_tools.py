"""Other tools' exports, read with no column named."""

import csv
import json
from pathlib import Path

import pytest

from workbench import WorkbenchError, read_traces
from workbench.core.traces import Message
from workbench.formats.labels.options import LabelOptions
from workbench.formats.labels.reading import LabelReader
from workbench.formats.tables.sources import Source
from workbench.formats.traces.reading import TraceReader

SAMPLES = Path(__file__).with_name("samples")
WRITTEN = Path(__file__).with_name("written")
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))["files"]
LABELS = {
    "sharegpt.json": {"label": "kto_tag"},
    "langsmith_runs.jsonl": {"label": "feedback_stats.refund_policy.avg", "pass_value": "1"},
    "langsmith_dataset.jsonl": {"label": "metadata.label"},
    "langfuse_traces.jsonl": {"label": "refund_policy"},
    "excel_semicolon_bom.csv": {"label": "label"},
}
VERDICTS = {
    "phoenix_traces.json": "refund_policy",
    "label_studio_export.json": "refund_policy",
    "inspect_log.json": "model_graded_qa",
    "promptfoo_results.json": "success",
}
PROBLEMS = {
    ("anthropic_messages.jsonl", "cut short"),
    ("langsmith_runs.jsonl", "scores disagree"),
    ("otel_genai_otlp.json", "not captured"),
    ("inspect_log.json", "partial or missing, which is no verdict: 2 rows"),
}


def labelled(name, **options):
    reading = TraceReader(Source(SAMPLES / name), {})
    label_reader = LabelReader(reading, LabelOptions(mode="refund policy", **options))
    return [(label_reader.labels(row), label_reader.outcome(row)) for _, row, _ in reading]


def jsonl(path, *records):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def said(path):
    return [(trace.question, trace.answer) for trace in read_traces(path)]


@pytest.mark.parametrize("name", EXPECTED)
def test_every_record_has_its_id_question_and_answer(name):
    for trace, record in zip(read_traces(SAMPLES / name), EXPECTED[name]["records"], strict=True):
        assert trace.id == (record["id"] or trace.content_hash)
        assert (trace.question or None, trace.answer) == (record["question"], record["answer"])


@pytest.mark.parametrize("name", EXPECTED)
def test_every_record_has_its_label(name):
    for (labels, _), record in zip(
        labelled(name, **LABELS.get(name, {})), EXPECTED[name]["records"], strict=True
    ):
        expected = record.get("human_labels") or ([record["label"]] if record["label"] else [])
        assert [label.choice.value for label in labels] == expected
        assert len({label.labeller for label in labels}) == len(labels)
        if "label_note" in record:
            assert labels[0].reason == record["label_note"]


@pytest.mark.parametrize("name", VERDICTS)
def test_every_record_has_its_verdict(name):
    found = [getattr(outcome.verdict, "value", None) for _, outcome in labelled(name, verdict=VERDICTS[name])]
    assert found == [record.get("judge_verdict") for record in EXPECTED[name]["records"]]


@pytest.mark.parametrize("name", LABELS)
def test_no_label_comes_unasked_where_the_file_does_not_say_who_gave_it(name):
    assert not any(labels for labels, _ in labelled(name))


@pytest.mark.parametrize(
    ("name", "column"),
    [
        ("inspect_log.json", "model_graded_qa"),
        ("promptfoo_results.json", "success"),
        ("flexeval_outputs.jsonl", "llm_score"),
    ],
)
def test_a_machines_score_is_refused_as_a_label(name, column):
    with pytest.raises(WorkbenchError, match="a machine gave"):
        labelled(name, label=column)


def test_a_persons_score_is_refused_as_a_verdict():
    with pytest.raises(WorkbenchError, match="people gave"):
        labelled("promptfoo_results.json", verdict="human")


@pytest.mark.parametrize(("name", "words"), sorted(PROBLEMS))
def test_problems_are_reported(name, words):
    source = Source(SAMPLES / name)
    list(TraceReader(source, {}))
    assert any(words in note for note in source.notes)


@pytest.mark.parametrize("name", EXPECTED)
def test_no_judgement_is_left_in_metadata(name):
    kept = json.dumps([dict(trace.metadata) for trace in read_traces(SAMPLES / name)]).lower()
    assert not any(word in kept for word in ("pass", "fail", "score", "kto", "preference", "refund_policy"))


def test_epochs_share_a_group_and_a_langsmith_project_is_no_group():
    assert [trace.group for trace in read_traces(SAMPLES / "inspect_log.json")] == ["1", "1", "2", "3"]
    assert {trace.group for trace in read_traces(SAMPLES / "langsmith_runs.jsonl")} == {""}


@pytest.mark.parametrize("name", ["inspect.eval", "inspect.json"])
def test_logs_that_inspect_wrote(name):
    first, second = read_traces(WRITTEN / name)
    assert (first.id, first.question, first.system) == ("a:1", "Where is order 7731?", "Be brief.")
    assert first.answer == "Order 7731 has shipped. " + "It should reach you on Friday. " * 5
    assert first.tools[1:] == (
        Message("tool_call", 'track({"order": "7731"})'),
        Message("tool_result", "shipped"),
    )
    assert (second.answer, second.reference) == ("Nie, żółtej nie.", "Tak")


def test_spans_that_the_opentelemetry_sdk_wrote():
    console, otlp = (read_traces(WRITTEN / name) for name in ("otel_console.json", "otel_otlp.json"))
    assert console == otlp
    assert [(trace.system, trace.question, trace.answer) for trace in otlp] == [
        ("Be brief.", "Where is order 7731?", "It has shipped."),
        ("Be brief.", "Czy mogę zwrócić kurtkę?", "Tak."),
    ]


@pytest.mark.parametrize("encoded_twice", [False, True])
def test_langfuse_as_json_and_csv(tmp_path, encoded_twice):
    original = SAMPLES / "langfuse_traces.jsonl"
    records = [json.loads(line) for line in original.read_text(encoding="utf-8").splitlines()]
    (tmp_path / "a.json").write_text(json.dumps({"data": records, "meta": {"page": 1}}))
    with (tmp_path / "a.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(records[0])
        for record in records:
            as_is = () if encoded_twice else ("input", "output")
            writer.writerow(
                value
                if value is None or (isinstance(value, str) and name in (*as_is, "id", "timestamp"))
                else json.dumps(value)
                for name, value in record.items()
            )
    assert said(tmp_path / "a.json") == said(tmp_path / "a.csv") == said(original)


def test_a_phoenix_data_frame(tmp_path):
    span = {
        "context.trace_id": "t1",
        "context.span_id": "s1",
        "parent_id": None,
        "attributes.llm.input_messages": [{"message.role": "user", "message.content": "Hi?"}],
        "attributes.llm.output_messages": [{"message.role": "assistant", "message.content": "Hello."}],
    }
    assert said(jsonl(tmp_path / "spans.jsonl", span)) == [("Hi?", "Hello.")]


def test_mt_bench_gives_each_turn_its_own_reference(tmp_path):
    def answers(model, *turns):
        return {"question_id": 81, "model_id": model, "choices": [{"index": 0, "turns": turns}]}

    jsonl(tmp_path / "question.jsonl", {"question_id": 81, "category": "math", "turns": ["Q1", "Q2"]})
    file = jsonl(tmp_path / "model_answer" / "m.jsonl", answers("m", "A1", "A2"))
    jsonl(tmp_path / "reference_answer" / "gpt-4.jsonl", answers("gpt-4", "R1", "R2"))
    first, second = read_traces(tmp_path)
    assert read_traces(file) == [first, second]
    assert (first.question, first.answer, first.reference, first.history) == ("Q1", "A1", "R1", ())
    assert (second.question, second.answer, second.reference) == ("Q2", "A2", "R2")
    assert second.history == (Message("user", "Q1"), Message("assistant", "A1"))
    assert (first.group, second.group, second.model) == ("81", "81", "m")
    (tmp_path / "question.jsonl").unlink()
    with pytest.raises(WorkbenchError, match=r"Put question\.jsonl beside it"):
        read_traces(file)


USER = {"role": "user", "content": "Q"}


@pytest.mark.parametrize(
    ("record", "answer"),
    [
        ({"messages": [USER, {"role": "assistant", "content": "<think>hm</think>\nA"}]}, "A"),
        ({"question": "Q", "answer": "<think>never done"}, None),
        ({"messages": [USER, {"role": "assistant", "content": None, "refusal": "No."}]}, "No."),
        ({"messages": [USER, {"role": "assistant", "content": "Wait.", "tool_calls": [{"id": "1"}]}]}, None),
        (
            {"messages": [USER, {"role": "assistant", "content": "Wait."}, {"role": "tool", "content": "1"}]},
            None,
        ),
        (
            {
                "messages": [USER],
                "response": {"choices": [{"message": {"role": "assistant", "content": "A"}}]},
            },
            "A",
        ),
        ({"input": [USER], "output": "A"}, "A"),
        ({"question": "Q", "answer": {"name": "Bo", "text": "Hi"}}, '{"name": "Bo", "text": "Hi"}'),
        ({"question": "Q", "answer": [{"n": 1}, {"n": 2}]}, '[{"n": 1}, {"n": 2}]'),
        ({"data": {"question": "Q", "answer": "A"}}, "A"),
        ({"prompt": "Q", "history": [["Old?", "Old."]], "completion": "A"}, "A"),
        ({"request": {"messages": [USER]}, "response": {"error": {"message": "Overloaded"}}}, None),
        (
            {
                "request": {"input": "Q"},
                "response": {
                    "output": [
                        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "hm"}]},
                        {
                            "type": "message",
                            "role": "assistant",
                            "content": [{"type": "output_text", "text": "A"}],
                        },
                    ]
                },
            },
            "A",
        ),
    ],
)
def test_only_the_final_output_is_the_answer(tmp_path, record, answer):
    assert said(jsonl(tmp_path / "a.jsonl", record)) == [("Q", answer)]


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ({"question": "Q", "answer": "gold", "response": "A"}, "could hold the answer"),
        (
            {"messages": [USER, {"role": "assistant", "content": "A"}], "answer": "gold"},
            "end with one answer",
        ),
        ({"messages": [USER, {"role": "narrator", "content": "A"}]}, "from 'narrator'"),
    ],
)
def test_what_would_be_a_guess_is_asked(tmp_path, record, words):
    with pytest.raises(WorkbenchError, match=words):
        read_traces(jsonl(tmp_path / "a.jsonl", record))
