"""One agent's run, as each tracing tool records it, and the ways in which trees of spans differ."""

import csv
import json

import pytest

from workbench import WorkbenchError, read_traces
from workbench.formats.tables.sources import Source
from workbench.formats.traces.reading import TraceReader

Q, A = "Where is order 404?", "I could not find it."
SYSTEM, USER = {"role": "system", "content": "Be brief."}, {"role": "user", "content": Q}
CALL = {"id": "c1", "type": "function", "function": {"name": "track", "arguments": '{"order": "404"}'}}
CALLING = {"role": "assistant", "content": "Let me check.", "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": "No such order"}
PASSAGES = ("Returns: 30 days.", "It's free.")
TRACK = ("tool_call", 'track({"order": "404"})')


def said(text):
    return {"role": "assistant", "content": text}


def step(id_, kind, given=None, returned=None, *, parent=1, name="step", error=""):
    """Describe a span. Its id is also its place in time, and the span 1 is the root."""
    place = {"id": 1, "parent": None, "end": 99} if id_ == 1 else {"id": id_, "parent": parent, "end": id_}
    return place | {"kind": kind, "given": given, "returned": returned, "name": name, "error": error}


RUN = [
    step(1, "agent", {"question": Q}, A),
    step(2, "retriever", Q, [{"page_content": text} for text in PASSAGES]),
    step(3, "llm", [SYSTEM, USER], [CALLING]),
    step(4, "tool", {"order": "404"}, name="track", error="KeyError"),
    step(5, "llm", [SYSTEM, USER, CALLING, RESULT], [said(A)]),
]


def attributes(span):
    values = {"input.value": span["given"], "output.value": span["returned"]}
    texts = {key: v if isinstance(v, str) else json.dumps(v) for key, v in values.items() if v is not None}
    return texts | {"openinference.span.kind": span["kind"].upper()}


def otlp_span(span, trace="t"):
    return {
        "traceId": trace,
        "spanId": str(span["id"]),
        "parentSpanId": str(span["parent"] or ""),
        "name": span["name"],
        "startTimeUnixNano": str(1_780_000_000 * 10**9 + span["id"] * 10**6),
        "endTimeUnixNano": str(1_780_000_000 * 10**9 + span["end"] * 10**6),
        "status": {"code": 2, "message": span["error"]} if span["error"] else {},
        "attributes": [{"key": key, "value": {"stringValue": v}} for key, v in attributes(span).items()],
    }


def otlp(run):
    return [{"resourceSpans": [{"scopeSpans": [{"spans": [otlp_span(span)]}]}]} for span in run]


def tempo(run):
    return [{"batches": [{"instrumentationLibrarySpans": [{"spans": list(map(otlp_span, run))}]}]}]


def jaeger(run):
    def span_of(span):
        tags = attributes(span) | {"error": bool(span["error"])}
        return {
            "traceID": "t",
            "spanID": str(span["id"]),
            "operationName": span["name"],
            "references": [{"refType": "CHILD_OF", "spanID": str(span["parent"])}] if span["parent"] else [],
            "startTime": 1_780_000_000 * 10**6 + span["id"],
            "duration": span["end"] - span["id"],
            "tags": [{"key": key, "value": value} for key, value in tags.items()],
        }

    return [{"data": [{"traceID": "t", "spans": list(map(span_of, run))}], "total": 0}]


def phoenix(run):
    return [
        {
            "name": span["name"],
            "parent_id": span["parent"],
            "start_time": f"2026-05-01 10:00:00.{span['id']:02}+00:00",
            "end_time": f"2026-05-01 10:00:00.{span['end']:02}+00:00",
            "status_code": "ERROR" if span["error"] else "OK",
            "context.span_id": span["id"],
            "context.trace_id": "t",
        }
        | {f"attributes.{key}": value for key, value in attributes(span).items()}
        for span in run
    ]


def mlflow(run):
    def span_of(span):
        values = {
            "spanType": span["kind"].upper(),
            "spanInputs": span["given"],
            "spanOutputs": span["returned"],
        }
        return {
            "span_id": str(span["id"]),
            "parent_span_id": span["parent"],
            "name": span["name"],
            "start_time_unix_nano": span["id"],
            "end_time_unix_nano": span["end"],
            "status": {"code": "STATUS_CODE_ERROR" if span["error"] else "STATUS_CODE_OK"},
            "attributes": {f"mlflow.{key}": json.dumps(value) for key, value in values.items()},
        }

    return [{"info": {"trace_id": "t"}, "data": {"spans": list(map(span_of, run))}}]


def mlflow_table(run):
    [trace] = mlflow(run)
    return [{"trace_id": "t", "request": run[0]["given"], "response": A, "spans": trace["data"]["spans"]}]


def braintrust(run):
    return [
        {
            "id": "t" if span["id"] == 1 else f"row {span['id']}",
            "span_id": str(span["id"]),
            "root_span_id": "1",
            "span_parents": [str(span["parent"])] if span["parent"] else None,
            "span_attributes": {"type": span["kind"], "name": span["name"]},
            "metrics": {"start": span["id"], "end": span["end"]},
            "input": span["given"],
            "output": span["returned"],
            "error": span["error"] or None,
        }
        for span in run
    ]


@pytest.fixture
def write(tmp_path):
    def write(records, suffix="jsonl"):
        path = tmp_path / f"a.{suffix}"
        with path.open("w", newline="") as file:
            if suffix == "jsonl":
                file.writelines(json.dumps(record) + "\n" for record in records)
            else:  # which prints lists and dicts, as pandas does
                writer = csv.DictWriter(file, list(dict.fromkeys(key for row in records for key in row)))
                writer.writeheader()
                writer.writerows(records)
        return path

    return write


@pytest.fixture
def read(write):
    def read(*run):
        [trace] = read_traces(write(otlp(run)))
        return trace

    return read


def notes_on(path):
    source = Source(path)
    list(TraceReader(source, {}))
    return " ".join(source.notes)


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize(
    ("export", "suffix"),
    [
        *((export, "jsonl") for export in (otlp, tempo, jaeger, phoenix, mlflow, mlflow_table, braintrust)),
        *((export, "csv") for export in (phoenix, mlflow_table)),
    ],
)
def test_every_tool_gives_the_whole_run(write, export, suffix, order):
    [trace] = read_traces(write(export(list(order(RUN))), suffix))
    assert (trace.id, trace.system, trace.question, trace.answer) == ("t", "Be brief.", Q, A)
    assert trace.tools == (("assistant", "Let me check."), TRACK, ("tool_error", "No such order"))
    assert trace.context == PASSAGES


def test_the_spans_of_many_traces_may_be_interleaved(write):
    spans = [otlp_span(span, trace) for span in RUN for trace in "abc"]
    traces = read_traces(write(spans))
    assert [trace.id for trace in traces] == ["a", "b", "c"]
    assert {len(trace.tools) for trace in traces} == {3}


def test_a_root_with_no_messages_leaves_the_run_to_the_model(read):
    assert read(step(1, "chain"), *RUN[1:]) == read(*RUN)


def test_tool_spans_give_what_no_prompt_holds(read):
    trace = read(RUN[0], RUN[2], RUN[3], step(5, "tool", {}, "sent", name="mail"))
    assert trace.answer == A
    assert trace.tools[1:] == (
        TRACK,
        ("tool_error", "KeyError"),
        ("tool_call", "mail({})"),
        ("tool_result", "sent"),
    )


def test_a_call_in_the_history_is_not_taken_for_this_runs(read):
    earlier = [USER, CALLING, RESULT, said("Sorry."), {"role": "user", "content": "Try 7."}]
    trace = read(step(2, "tool", {"order": "7"}, "shipped", name="track"), step(3, "llm", earlier, [said(A)]))
    assert trace.history[2:4] == (TRACK, ("tool_result", "No such order"))
    assert trace.tools == (("tool_call", 'track({"order": "7"})'), ("tool_result", "shipped"))


def test_a_conversation_that_the_provider_keeps_is_joined(read):
    trace = read(RUN[2], step(5, "llm", [RESULT], [said(A)]))
    assert (trace.question, trace.answer) == (Q, A)
    assert trace.tools[1:] == (TRACK, ("tool_result", "No such order"))


def test_an_agent_inside_a_tool_adds_its_calls_and_not_its_answer(read):
    inner = [
        step(6, "llm", "Look it up", "None found.", parent=4),
        step(7, "tool", {}, "[]", parent=4, name="sql"),
    ]
    trace = read(step(1, "chain"), *RUN[1:], *inner)
    assert (trace.question, trace.answer) == (Q, A)
    assert trace.tools[-2:] == (("tool_call", "sql({})"), ("tool_result", "[]"))


def test_a_critics_call_is_reported_and_a_scorers_is_no_part_of_the_run(write):
    critic = step(7, "llm", [{"role": "user", "content": f"Is this polite? {Q} {A}"}], [said("Yes")])
    expected = read_traces(write(otlp(RUN)))
    assert read_traces(write(otlp([*RUN, critic]))) == expected
    assert "beside the conversation" in notes_on(write(otlp([*RUN, critic])))
    scored = otlp([step(1, "chain"), *RUN[1:], step(6, "evaluator"), critic | {"parent": 6}])
    assert read_traces(write(scored)) == expected


def test_the_answer_is_what_the_product_made_of_the_models_reply(read):
    trace = read(step(1, "agent", Q, "Please call us."), *RUN[1:])
    assert (trace.answer, trace.tools[-1].role) == ("Please call us.", "tool_error")


def test_a_template_is_kept_and_is_not_the_question(read):
    prompt = f"Reply in French. Customer: {Q}"
    trace = read(RUN[0], step(2, "llm", [{"role": "user", "content": prompt}], [said(A)]))
    assert (trace.system, trace.question) == (prompt, Q)


@pytest.mark.parametrize(
    ("later", "question", "roles"),
    [
        ("Observation: lost", Q, ["assistant", "tool_call", "tool_result"]),
        ("And order 7?", "And order 7?", ["tool_call", "tool_result"]),
    ],
)
def test_a_later_turn_in_the_users_role_may_be_a_tools(read, later, question, roles):
    prompt = [USER, said("Action: track"), {"role": "user", "content": later}]
    trace = read(RUN[0], step(2, "tool", "404", "lost", name="track"), step(3, "llm", prompt, [said(A)]))
    assert (trace.question, [message.role for message in trace.tools]) == (question, roles)


@pytest.mark.parametrize(
    "root",
    [
        step(1, "agent", {"messages": [f"content='{Q}' additional_kwargs={{}}"]}, A),
        step(1, "agent", {"job": {"ask": Q}, "shop": {"id": 1}}, A),
        step(1, "agent", Q, f"Result(output='{A}')"),
        step(1, "agent", Q, {"wording": A, "sources": []}),
        step(1, "agent", Q),
        step(1, "agent", {"task": Q, "stream": False}, A),
    ],
)
def test_what_the_root_does_not_say_plainly_comes_from_the_model(read, root):
    assert read(root, *RUN[1:]) == read(*RUN)


def test_an_unknown_root_with_no_model_call_is_refused_until_named(write):
    path = write(otlp([step(1, "agent", {"job": {"ask": Q}, "shop": {"id": 1}}, A)]))
    with pytest.raises(WorkbenchError, match=r"--question, from: input\.job\.ask"):
        read_traces(path)
    assert read_traces(path, question="input.job.ask")[0].question == Q


def test_an_unknown_convention_is_refused_until_named(write):
    path = write([{"traceId": "t", "spanId": "1", "attributes": {"app.asked": Q, "app.said": A}}])
    with pytest.raises(WorkbenchError, match=r"attributes\.app\.asked"):
        read_traces(path)
    [trace] = read_traces(path, question="attributes.app.asked", answer="attributes.app.said")
    assert (trace.question, trace.answer) == (Q, A)


def test_a_run_that_crashed_has_no_answer(write):
    path = write(otlp([step(1, "agent", Q, error="Timeout"), *RUN[1:]]))
    [trace] = read_traces(path)
    assert (trace.answer, trace.tools[-1], trace.metadata["error"]) == (None, ("assistant", A), "Timeout")
    assert "ended in an error" in notes_on(path)


def test_a_rerankers_passages_replace_those_that_it_was_given(read):
    assert read(*RUN, step(6, "reranker", Q, [{"text": "It's free."}])).context == ("It's free.",)


def test_an_observation_is_not_the_question_where_there_is_no_root(read):
    prompt = [USER, said("Action: track"), {"role": "user", "content": "Observation: lost"}]
    trace = read(step(2, "llm", prompt, [said(A)]))
    assert (trace.question, trace.tools[-1]) == (Q, ("tool_result", "Observation: lost"))


def test_an_agents_own_messages_are_read_where_they_end_with_its_output(write):
    root = otlp_span(RUN[0])
    root["attributes"].append({"key": "llm.output_messages", "value": json.dumps([CALLING, said(A)])})
    [trace] = read_traces(write([root, otlp_span(RUN[3])]))
    assert trace.tools == (("assistant", "Let me check."), TRACK, ("tool_error", "KeyError"))


def test_words_about_a_call_are_no_second_call(read):
    about = {"role": "tool-call", "content": [{"type": "text", "text": "Calling track"}]}
    prompt = [USER, about, {"role": "user", "content": "Observation: lost"}]
    trace = read(
        RUN[0], step(2, "tool", {"order": "404"}, "lost", name="track"), step(3, "llm", prompt, [said(A)])
    )
    assert trace.tools == (("assistant", "Calling track"), TRACK, ("tool_result", "Observation: lost"))


GEMINI_CALL = {"role": "model", "parts": [{"function_call": {"name": "track", "args": {"order": "404"}}}]}
CONVENTIONS = {
    "GenAI": [
        {"gen_ai.input.messages": json.dumps([USER]), "gen_ai.output.messages": json.dumps([said(A)])},
        {
            "gen_ai.tool.name": "track",
            "gen_ai.tool.call.arguments": {"order": "404"},
            "gen_ai.tool.call.result": "0",
        },
    ],
    "ADK": [
        {
            "gcp.vertex.agent.llm_request": json.dumps(
                {"contents": [{"role": "user", "parts": [{"text": Q}]}, GEMINI_CALL]}
            ),
            "gcp.vertex.agent.llm_response": json.dumps(
                {"content": {"role": "model", "parts": [{"text": A}]}}
            ),
        },
        {"gen_ai.tool.name": "track", "gcp.vertex.agent.tool_response": "0"},
        {"gen_ai.tool.name": "(merged tools)"},
    ],
    "Vercel": [
        {"ai.prompt": json.dumps({"prompt": Q}), "ai.response.text": A},
        {"ai.toolCall.name": "track", "ai.toolCall.args": '{"order":"404"}', "ai.toolCall.result": "0"},
    ],
}


@pytest.mark.parametrize("name", CONVENTIONS)
def test_each_convention_gives_the_messages_and_the_tools(write, name):
    spans = [
        {"traceId": "t", "spanId": str(at), "attributes": values}
        for at, values in enumerate(CONVENTIONS[name])
    ]
    [trace] = read_traces(write(spans))
    assert trace.messages == (("user", Q), TRACK, ("tool_result", "0"), ("assistant", A))


def test_spans_whose_parents_form_a_ring_are_still_read(read):
    ring = [step(2, "chain", parent=3), step(3, "llm", [USER], [said(A)], parent=2)]
    assert read(*ring).answer == A
