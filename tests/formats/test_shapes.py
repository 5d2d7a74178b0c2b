"""Other legal shapes of each tool's records than those of the samples."""

import csv
import json

import pytest

from workbench import WorkbenchError, read_traces
from workbench.formats.labels.options import LabelOptions
from workbench.formats.labels.reading import LabelReader
from workbench.formats.tables.sources import Source
from workbench.formats.traces.reading import TraceReader

USER, REPLY = {"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}
EARLIER = [{"type": "human", "content": "Old?"}, {"type": "ai", "content": "Old."}]
ASKED, SAID = {"input": "Q"}, {"output": "A"}


def chat(*parts):
    return {"messages": [USER, {"role": "assistant", "content": list(parts)}]}


def text(words):
    return {"type": "text", "text": words}


def run(inputs, outputs, **others):
    return {"id": "r", "run_type": "chain", "inputs": inputs, "outputs": outputs} | others


def langfuse(given, returned):
    return {"id": "t", "timestamp": "2026-01-01", "name": "chat", "input": given, "output": returned}


def typed(value):
    if isinstance(value, dict):
        return {
            "kvlistValue": {"values": [{"key": key, "value": typed(item)} for key, item in value.items()]}
        }
    return {"stringValue": value}


def pairs(values):
    return typed(values)["kvlistValue"]["values"]


def span(events, trace="ab", **attributes):
    events = [{"name": name, "attributes": pairs(values)} for name, values in events.items()]
    return {"traceId": trace, "spanId": "1", "attributes": pairs(attributes), "events": events}


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def logs(events):
    records = [{"traceId": "ab", "spanId": "1", "eventName": n, "body": typed(b)} for n, b in events.items()]
    return {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}


def promptfoo(output, **others):
    return {"promptIdx": 0, "vars": {"question": "Q"}, "response": {"output": output}} | others


EVENTS = {"gen_ai.user.message": {"content": "Q"}, "gen_ai.choice": {"message": {"content": "A"}}}
DETAILS = {"gen_ai.input.messages": json.dumps([USER]), "gen_ai.output.messages": json.dumps([REPLY])}
SEARCH = {"type": "server_tool_use", "name": "web_search"}
ANSWERED = {
    "a bare chat": [[USER, REPLY]],
    "an array of chats": [[[USER, REPLY]]],
    "choices beside messages": [{"messages": [USER], "choices": [{"message": REPLY}]}],
    "a reply beside messages": [{"messages": [USER]} | REPLY],
    "a batch result": [{"params": {"messages": [USER]}, "result": {"message": REPLY}}],
    "a server's tool": [chat(SEARCH, {"type": "web_search_tool_result", "content": []}, text("A"))],
    "a chat under any name": [{"items": [{"from": "human", "value": "Q"}, {"from": "gpt", "value": "A"}]}],
    "an envelope": [{"version": 1, "conversations": [{"messages": [USER, REPLY]}]}],
    "a list for each column": [{"question": ["Q"], "answer": ["A"]}],
    "echoed arguments": [run({"topic": "Q"}, {"topic": "Q", "text": "A"})],
    "an answer in the state": [run({"question": "Q"}, {"messages": EARLIER, "answer": "A"})],
    "a question in the state": [run({"question": "Q", "messages": EARLIER}, SAID)],
    "any output key": [run(ASKED, {"draft": "A"})],
    "a child by its order": [run({"input": "x"}, SAID, dotted_order="1Zr.2Zc"), run(ASKED, SAID)],
    "only children": [run(ASKED, SAID, parent_run_id="p")],
    "few Langfuse columns": [langfuse(json.dumps({"args": [], "kwargs": ASKED}), json.dumps(REPLY))],
    "span events": [otlp(span(EVENTS))],
    "a details event": [otlp(span({"gen_ai.client.inference.operation.details": DETAILS}))],
    "log records": [logs(EVENTS)],
    "log records and their span": [logs(EVENTS), otlp(span({}, **{"gen_ai.system": "openai"}))],
    "a health check": [otlp(span({}, "cd", **{"http.method": "GET"}), span({}, **DETAILS))],
    "signed thinking": [promptfoo("Thinking: Hm.\n\nSo.\nSignature: x1\n\nA")],
    "Arena-Hard": [
        {"question_id": 1, "turns": [{"content": "Q"}], "choices": [{"turns": [{"content": "A"}]}]}
    ],
}
UNANSWERED = {
    "a computer call": {"input": "Q", "output": [{"type": "computer_call", "action": {}}]},
    "a server's tool": chat(text("Wait."), SEARCH),
    "Bedrock": chat({"text": "Wait."}, {"toolUse": {"name": "f"}}),
    "a hyphen": chat(text("Wait."), {"type": "tool-call", "toolName": "f"}),
    "a call in the text": {"messages": [USER, REPLY | {"content": "<tool_call>{}</tool_call>"}]},
    "LangChain": run(ASKED, {"output": REPLY | {"additional_kwargs": {"tool_calls": [{"id": "1"}]}}}),
    "an empty field": run(ASKED, {"answer": "", "sources": ["a"]}),
    "null as text": langfuse("Q", "null"),
}
TABLES = {
    "speakers": {"user": "Q", "assistant": "A"},
    "own names": {"Customer Question": "Q", "Agent Response": "A"},
    "a LangSmith dataset": {"input_question": "Q", "output_answer": "A"},
    "a LangSmith experiment": {"inputs.question": "Q", "reference.answer": "R", "outputs.answer": "A"},
    "LangSmith JSON": {"inputs": json.dumps(ASKED), "outputs": json.dumps(SAID)},
    "an API log": {"request": json.dumps({"messages": [USER]}), "response": json.dumps(REPLY)},
    "a Phoenix data frame": {
        "context.span_id": "s",
        "attributes.llm.input_messages": [{"message.role": "user", "message.content": "Q"}],
        "attributes.llm.output_messages": [{"message.role": "assistant", "message.content": "A"}],
    },
}


def jsonl(tmp_path, *records):
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return tmp_path / "a.jsonl"


def said(path):
    return [(trace.question, trace.answer) for trace in read_traces(path)]


@pytest.mark.parametrize("name", ANSWERED)
def test_the_question_and_the_answer_are_found(tmp_path, name):
    assert said(jsonl(tmp_path, *ANSWERED[name])) == [("Q", "A")]


@pytest.mark.parametrize("name", UNANSWERED)
def test_no_answer_is_made_up(tmp_path, name):
    assert said(jsonl(tmp_path, UNANSWERED[name])) == [("Q", None)]


@pytest.mark.parametrize("name", TABLES)
def test_tables_need_no_column_named(tmp_path, name):
    with (tmp_path / "a.csv").open("w", newline="") as file:
        header, row = TABLES[name], TABLES[name].values()
        csv.writer(file).writerows([header, row, header])  # as where two files were pasted together
    assert said(tmp_path / "a.csv") == [("Q", "A")]


def test_records_under_their_ids_are_all_read(tmp_path):
    traces = read_traces(jsonl(tmp_path, {"a": ASKED | SAID, "b": ASKED | {"output": "B"}}))
    assert [(trace.id, trace.answer) for trace in traces] == [("a", "A"), ("b", "B")]


def test_a_trace_with_no_input_does_not_refuse_an_export(tmp_path):
    assert said(jsonl(tmp_path, langfuse(None, "A"), langfuse("Q", 0))) == [("", "A"), ("Q", "0")]


def test_observations_of_one_trace_keep_their_ids_and_share_a_group(tmp_path):
    records = ({"id": id_, "traceId": "t", "parentObservationId": None} | ASKED | SAID for id_ in "ab")
    assert [(each.id, each.group) for each in read_traces(jsonl(tmp_path, *records))] == [
        ("a", "t"),
        ("b", "t"),
    ]


def test_a_promptfoo_test_with_no_assertions_is_no_pass(tmp_path):
    result = promptfoo("A", gradingResult={"pass": True, "reason": "No assertions"})
    with pytest.raises(WorkbenchError, match="no column 'success'"):
        LabelReader(TraceReader(Source(jsonl(tmp_path, result)), {}), LabelOptions(verdict="success"))


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ({"question": "Q", "model_answer": "A", "llm_output": "B"}, "could hold the answer"),
        ({"a": {"question": "Q", "answer": "A"}, "b": {"answer": "B"}}, "could hold the answer"),
        ({"conversation": [{"asked": "Q", "said": "A"}]}, 'each with a "role"'),
    ],
)
def test_an_unclear_record_is_refused(tmp_path, record, words):
    with pytest.raises(WorkbenchError, match=words):
        read_traces(jsonl(tmp_path, record, record))
