import pytest

from workbench.core.steps import Step, steps_of, tool_calls
from workbench.core.traces import Attachment, Message, Trace

RUN = Trace(
    "t",
    "Refund both",
    "Done.",
    system="Be kind.",
    tools=(
        Message("assistant", "Looking."),
        Message("tool_call", "find(1)"),
        Message("tool_call", "find(2)"),
        Message("tool_result", ""),
        Message("tool_error", "no such order"),
        Message("tool_call", "refund(1)"),
        Message("tool_result", "ok"),
    ),
    closing=(Message("user", "Thanks"),),
    attachments=(Attachment(0, "image", "receipt.png"),),
)


def test_steps_are_numbered_as_a_chat_api_numbers_messages():
    assert [(step.number, step.role, step.text, step.calls) for step in steps_of(RUN)] == [
        (1, "system", "Be kind.", ()),
        (2, "user", "Refund both", ()),
        (3, "assistant", "Looking.", ("find(1)", "find(2)")),
        (4, "tool_result", "", ()),
        (5, "tool_error", "no such order", ()),
        (6, "assistant", "", ("refund(1)",)),
        (7, "tool_result", "ok", ()),
        (8, "assistant", "Done.", ()),
        (9, "user", "Thanks", ()),
    ]


def test_an_attachment_stays_with_its_step():
    assert [step.number for step in steps_of(RUN) if step.attachments] == [2]


def test_a_closing_turn_leaves_the_hash_as_it_is_for_the_same_turns_with_no_answer():
    earlier = (Message("user", "Q"), Message("assistant", "A"))
    thanked = Trace("", "Q", "A", closing=(Message("user", "Thanks"),))
    assert thanked.content_hash == Trace("", "Thanks", None, history=earlier).content_hash
    assert thanked.content_hash != Trace("", "Q", "A").content_hash


def test_attachments_tell_traces_apart():
    other = RUN._replace(attachments=(Attachment(0, "image", "other.png"),))
    assert len({RUN.content_hash, other.content_hash, RUN._replace(attachments=()).content_hash}) == 3


def test_each_call_is_paired_with_its_result():
    calls = tool_calls(steps_of(RUN))
    assert [(call.step, call.name, call.arguments, call.result.number, call.failed) for call in calls] == [
        (3, "find", 1, 4, False),
        (3, "find", 2, 5, True),
        (6, "refund", 1, 7, False),
    ]


def test_a_call_without_a_result_does_not_take_a_later_one():
    steps = [
        Step(1, "assistant", "", ('search({"q": "a (b)"})',)),
        Step(2, "user", "Hello?"),
        Step(3, "assistant", "", ("wait()", "run(ls -l)")),
        Step(4, "tool_result", "done"),
    ]
    assert [(call.arguments, call.result) for call in tool_calls(steps)] == [
        ({"q": "a (b)"}, None),
        ({}, steps[3]),
        ("ls -l", None),
    ]


@pytest.mark.parametrize(
    ("text", "is_error"),
    [
        ("Error: order not found", True),
        ("  ERROR: timeout", True),
        ("requests.exceptions.ConnectionError: refused", True),
        ("Error executing tool search: bad input", True),
        ("Traceback (most recent call last):\n  File", True),
        ('{"error": {"code": 404}}', True),
        ('{"status": "error", "message": "no"}', True),
        ('{"isError": true, "content": []}', True),
        ('{"error": null, "rows": 3}', False),
        ('{"rows": [{"error": "in the data"}]}', False),
        ("Errors found: 0", False),
        ("Terror: a history", False),
        ("Error bars show the spread.", False),
        ("", False),
    ],
)
def test_a_result_that_reads_as_an_error_is_one(text, is_error):
    assert Step(1, "tool_result", text).is_error is is_error
    assert not Step(1, "user", text).is_error
