"""Each message of a chat is the step that it was, and each result belongs to its own call."""

import json

import pytest

from workbench import Project, read_traces, steps_of, tool_calls

SYSTEM, LATER = {"role": "system", "content": "Be brief."}, {"role": "system", "content": "Offer a refund."}
USER, REPLY = {"role": "user", "content": "Q"}, {"role": "assistant", "content": "A"}
RESULT = {"role": "tool", "tool_call_id": "b", "content": "Error: no such order"}
WRITTEN = json.dumps({"name": "refund", "arguments": {"amount": 5}})


def calling(*ids):
    return {"role": "assistant", "tool_calls": [{"id": id_, "name": id_, "args": {}} for id_ in ids]}


@pytest.fixture
def file_of(tmp_path):
    def write(**row):
        path = tmp_path / "chat.jsonl"
        path.write_text(json.dumps(row))
        return path

    return write


@pytest.mark.parametrize(
    "messages",
    [
        [SYSTEM, USER, REPLY, LATER, USER, REPLY],
        [SYSTEM, USER, REPLY, USER, LATER, REPLY],
        [SYSTEM, USER, calling("b"), RESULT, LATER, REPLY],
        [SYSTEM, USER, REPLY, LATER],
    ],
)
def test_a_later_system_message_stays_in_its_place_even_through_an_export(file_of, tmp_path, messages):
    path = file_of(messages=messages)
    [trace] = read_traces(path)
    assert (trace.system, trace.question, trace.answer) == ("Be brief.", "Q", "A")
    assert [step.text for step in steps_of(trace)] == [message.get("content", "") for message in messages]
    project = Project(tmp_path / "project")
    project.import_file(path)
    project.export("traces", tmp_path / "traces.csv")
    assert read_traces(tmp_path / "traces.csv") == [trace]


def test_a_call_with_no_result_takes_no_other_calls(file_of):
    [trace] = read_traces(file_of(messages=[USER, calling("a", "b"), RESULT, REPLY]))
    assert {call.name: call.failed for call in tool_calls(steps_of(trace))} == {"a": False, "b": True}


@pytest.mark.parametrize(
    ("message", "said", "calls"),
    [
        ({"from": "function_call", "value": WRITTEN}, "", 1),
        ({"from": "function_call", "value": f"[{WRITTEN}, {WRITTEN}]"}, "", 2),
        ({"from": "gpt", "value": "At once." + f"\n<tool_call>\n{WRITTEN}\n</tool_call>" * 2}, "At once.", 2),
    ],
)
def test_calls_written_as_text_have_a_name_and_arguments(file_of, message, said, calls):
    [trace] = read_traces(file_of(conversations=[USER, message]))
    steps = steps_of(trace)
    assert steps[1].text == said
    assert [(call.name, call.arguments) for call in tool_calls(steps)] == [("refund", {"amount": 5})] * calls


def test_geminis_system_instruction_is_the_system_prompt(file_of):
    contents = [{"role": "user", "parts": [{"text": "Q"}]}, {"role": "model", "parts": [{"text": "A"}]}]
    [trace] = read_traces(file_of(contents=contents, systemInstruction={"parts": [{"text": "Be brief."}]}))
    assert trace.system == "Be brief."


def test_a_frameworks_prompt_to_go_on_is_not_the_question(file_of):
    go_on = {"role": "user", "content": "Now proceed and carry out this plan."}
    call = {"type": "GENERATION", "input": [USER, REPLY | {"content": "A plan."}, go_on], "output": "A"}
    [trace] = read_traces(file_of(id="t", projectId="p", input=None, output=None, observations=[call]))
    assert (trace.question, trace.answer) == ("Q", "A")


def test_an_answer_that_was_encoded_once_too_often_is_the_models_reply(file_of):
    call = {"type": "GENERATION", "input": [USER], "output": "A"}
    output = json.dumps(json.dumps("A"))
    [trace] = read_traces(file_of(id="t", projectId="p", input="Q", output=output, observations=[call]))
    assert trace.answer == "A"
