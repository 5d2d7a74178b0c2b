"""The one reader of conversations: where the answer is, what a tool returned, and what was attached."""

import json

import pytest

from workbench import WorkbenchError, read_traces
from workbench.core.steps import steps_of, tool_calls
from workbench.core.traces import Attachment, Message, Trace
from workbench.formats import exports
from workbench.formats.traces.messages import chat_of, exchange
from workbench.formats.writing import write_rows


def user(content):
    return {"role": "user", "content": content}


def assistant(content, *calls):
    declared = [{"id": name, "function": {"name": name, "arguments": "{}"}} for name in calls]
    return {"role": "assistant", "content": content, "tool_calls": declared}


def tool(call, content, **others):
    return {"role": "tool", "tool_call_id": call, "content": content} | others


@pytest.fixture
def read(tmp_path):
    def read(*messages, **columns):
        (tmp_path / "a.jsonl").write_text(json.dumps({"messages": messages} | columns))
        [trace] = read_traces(tmp_path / "a.jsonl")
        return trace

    return read


def test_what_the_user_says_after_the_answer_is_kept(read):
    trace = read(user("Q"), assistant("A"), user("Thanks"), user("Bye"))
    assert (trace.question, trace.answer) == ("Q", "A")
    assert trace.closing == (Message("user", "Thanks"), Message("user", "Bye"))


@pytest.mark.parametrize(
    "ending",
    [[assistant("")], [assistant("Wait.", "f")], [assistant(None, "f"), tool("f", "")]],
    ids=["an empty reply", "a call", "a result"],
)
def test_an_earlier_answer_never_stands_in_for_a_missing_one(read, ending):
    trace = read(user("Old?"), assistant("Old."), user("Q"), *ending)
    assert (trace.question, trace.answer, trace.closing) == ("Q", None, ())


@pytest.mark.parametrize(
    ("answer", "expected"), [("A", ("Q", "A")), ("", ("Q", None)), ("Old.", ("Old?", "Old."))]
)
def test_an_answer_column_replies_to_the_last_turn_unless_it_repeats_the_chat(read, answer, expected):
    trace = read(user("Old?"), assistant("Old."), user("Q"), response=answer)
    assert (trace.question, trace.answer) == expected


def test_a_greeting_is_no_answer(read):
    assert read(assistant("Hello."), user("Q"))[1:3] == ("Q", None)
    assert read(assistant("Hello."), user("Q"), assistant("A"))[1:3] == ("Q", "A")


def test_an_agent_may_work_with_no_user(read):
    trace = read(
        {"role": "system", "content": "Tidy up."}, assistant("", "ls"), tool("ls", ""), assistant("A")
    )
    assert [step.role for step in steps_of(trace)] == ["system", "assistant", "tool_result", "assistant"]


def test_steps_keep_the_numbers_of_their_messages(read):
    messages = [
        user("Q"),
        assistant(""),
        user("Well?"),
        assistant("Wait.", "f"),
        tool("f", ""),
        assistant("A"),
    ]
    steps = steps_of(read(*messages))
    assert [step.text for step in steps] == [message["content"] for message in messages]


def test_results_of_parallel_calls_are_put_with_their_calls(read):
    trace = read(user("Q"), assistant(None, "f", "g"), tool("g", "of g"), tool("f", "of f"))
    pairs = [(call.name, call.result.text) for call in tool_calls(steps_of(trace))]
    assert pairs == [("f", "of f"), ("g", "of g")]


ERRORS = {
    "Anthropic": user([{"type": "tool_result", "tool_use_id": "f", "content": "No.", "is_error": True}]),
    "Bedrock": user([{"toolResult": {"toolUseId": "f", "content": [{"text": "No."}], "status": "error"}}]),
    "Gemini": {"role": "user", "parts": [{"functionResponse": {"name": "f", "response": {"error": "No."}}}]},
    "LangChain": {"type": "tool", "content": "No.", "status": "error"},
    "Inspect": tool("f", "", error={"type": "timeout", "message": "No."}),
    "Vercel": tool("f", [{"type": "tool-result", "output": {"type": "error-text", "value": "No."}}]),
}


@pytest.mark.parametrize("api", ERRORS)
def test_a_result_marked_as_an_error_is_one(read, api):
    _, result = read(user("Q"), assistant(None, "f"), ERRORS[api]).tools
    assert result.role == "tool_error"
    assert "No." in result.text


PNG = Attachment(0, "image/png", "data:image/png;base64,AAAA")
PDF = Attachment(0, "application/pdf", "data:application/pdf;base64,AAAA", "a.pdf")
TOKEN = "@@@langfuseMedia:type=image/png|id=m1|source=bytes@@@"
ATTACHED = {
    "OpenAI image": ({"type": "image_url", "image_url": {"url": PNG.source, "detail": "low"}}, PNG),
    "OpenAI audio": (
        {"type": "input_audio", "input_audio": {"data": "AAAA", "format": "mp3"}},
        Attachment(0, "audio/mpeg", "data:audio/mpeg;base64,AAAA"),
    ),
    "OpenAI file": ({"type": "file", "file": {"file_data": PDF.source, "filename": "a.pdf"}}, PDF),
    "responses image": ({"type": "input_image", "image_url": PNG.source}, PNG),
    "responses file": ({"type": "input_file", "file_id": "file-1"}, Attachment(0, "file", "file-1")),
    "Anthropic image": (
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
        PNG,
    ),
    "Anthropic address": (
        {"type": "image", "source": {"type": "url", "url": "https://shop.example/a"}},
        Attachment(0, "image", "https://shop.example/a"),
    ),
    "Anthropic text": (
        {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "Hi"}},
        Attachment(0, "text/plain", "data:text/plain;base64,SGk="),
    ),
    "Gemini data": ({"inlineData": {"mimeType": "image/png", "data": "AAAA"}}, PNG),
    "Gemini file": (
        {"text": None, "file_data": {"mime_type": "video/mp4", "file_uri": "gs://b/a"}},
        Attachment(0, "video/mp4", "gs://b/a"),
    ),
    "Bedrock image": ({"image": {"format": "png", "source": {"bytes": "AAAA"}}}, PNG),
    "Bedrock file": ({"document": {"format": "pdf", "name": "a.pdf", "source": {"bytes": "AAAA"}}}, PDF),
    "Vercel image": ({"type": "image", "image": "AAAA", "mediaType": "image/png"}, PNG),
    "Vercel file": ({"type": "file", "url": PDF.source, "filename": "a.pdf"}, PDF),
    "LangChain": ({"type": "image", "source_type": "base64", "data": "AAAA", "mime_type": "image/png"}, PNG),
    "OpenTelemetry": (
        {"type": "blob", "modality": "image", "mime_type": "image/png", "content": "AAAA"},
        PNG,
    ),
    "Langfuse part": ({"type": "image_url", "image_url": {"url": TOKEN}}, PNG._replace(source=TOKEN)),
    "Langfuse text": (TOKEN, PNG._replace(source=TOKEN)),
}


@pytest.mark.parametrize("api", ATTACHED)
def test_attachments_are_kept(read, api):
    part, attached = ATTACHED[api]
    trace = read(user([{"type": "text", "text": "Q"}, part]), assistant("A"))
    assert (trace.question, trace.attachments) == ("Q", (attached,))


def test_a_turn_with_only_an_image_keeps_its_place(read):
    trace = read(user("Old?"), assistant("Old."), user([ATTACHED["OpenAI image"][0]]), assistant("A"))
    assert (trace.question, trace.attachments) == ("[image]", (PNG._replace(message=2),))


def test_a_tool_returns_a_screenshot_as_an_attachment_and_a_listing_as_text(read):
    listing = {"type": "file", "name": "a.py", "url": "https://shop.example/a.py"}
    trace = read(user("Q"), assistant(None, "f"), tool("f", [listing, ATTACHED["Anthropic image"][0]]))
    assert (trace.tools[1].text, trace.attachments) == (json.dumps(listing), (PNG._replace(message=2),))


def test_an_image_too_large_for_a_spreadsheet_cell_is_refused(tmp_path):
    trace = Trace("t", "Q", "A", attachments=(PNG._replace(source=PNG.source * 2000),))
    with pytest.raises(WorkbenchError, match="Export as CSV or JSONL"):
        write_rows(tmp_path / "a.xlsx", exports.TRACES, [exports.trace_row(trace)])


def test_a_run_that_vercel_keeps_in_one_message_has_its_steps_in_order(read):
    used = {"type": "tool-find", "toolCallId": "c", "state": "output-error", "input": {}, "errorText": "No."}
    parts = [{"type": "text", "text": "Wait."}, used, {"type": "step-start"}, {"type": "text", "text": "A"}]
    trace = read(user("Q"), {"role": "assistant", "parts": parts})
    steps = [("assistant", "Wait."), ("tool_call", "find({})"), ("tool_error", "No.")]
    assert (list(trace.tools), trace.answer) == (steps, "A")


CUT_SHORT = {
    "responses": {"incomplete_details": {"reason": "max_output_tokens"}, "output": [assistant("A")]},
    "Gemini": {
        "candidates": [{"content": {"role": "model", "parts": [{"text": "A"}]}, "finishReason": "MAX_TOKENS"}]
    },
    "Bedrock": {"output": {"message": assistant([{"text": "A"}])}, "stopReason": "max_tokens"},
    "LangChain": {"type": "ai", "content": "A", "response_metadata": {"finish_reason": "length"}},
}


@pytest.mark.parametrize("api", CUT_SHORT)
def test_a_reply_that_hit_its_token_limit_is_known(api):
    chat = chat_of(exchange("Q", CUT_SHORT[api]))
    assert (chat.answer, chat.cut_short) == ("A", True)


WRITTEN_OUT = json.dumps([{"id": "c", "type": "function", "function": {"name": "f", "arguments": "{}"}}])
STEPS = {
    "calls as a tool's text": ([tool("c", WRITTEN_OUT), tool("c", "ok")], ["f({})", "ok"]),
    "a provider's own tool": (
        [{"type": "file_search_call", "queries": ["lamp"], "results": [{"text": "P", "filename": "a"}]}],
        ['file_search_call(["lamp"])', '{"text": "P", "filename": "a"}'],
    ),
    "Vercel's typed result": (
        [tool("c", [{"type": "tool-result", "output": {"type": "json", "value": {"n": 1}}}])],
        ['{"n": 1}'],
    ),
}


@pytest.mark.parametrize("name", STEPS)
def test_calls_keep_their_arguments_and_results_their_fields(read, name):
    messages, texts = STEPS[name]
    assert [step.text for step in read(user("Q"), *messages, assistant("A")).tools] == texts


def test_an_unknown_part_is_kept_in_a_question_and_is_no_part_of_an_answer(read):
    found = {"type": "search_result", "title": "Returns"}
    trace = read(user([found, "Q"]), assistant([{"thoughtSignature": "x"}, {"text": "A"}, {"index": 0}]))
    assert (trace.question, trace.answer) == (f"{json.dumps(found)}\nQ", "A")
