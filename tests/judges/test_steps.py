import pytest

from workbench import Trace, Verdict, steps_of, tool_calls
from workbench.core.traces import Attachment, Message
from workbench.core.verdicts import Cause
from workbench.judges.functions import hand_over
from workbench.judges.kinds import judge_for, pair_judge_for, scorer_for
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Reply

RUN = Trace(
    "t",
    "I want a voucher",
    None,
    system="Never offer cash.",
    tools=(
        Message("assistant", "I cannot refund it yet."),  # step 3
        Message("tool_call", 'find_user_by_email({"email":"zo\\u00eb@example.com"})'),
        Message("tool_result", "Error: user not found"),
        Message("assistant", "I will refund it anyway."),  # step 5
        Message("tool_call", 'refund({"amount":500})'),
        Message("tool_result", '{"error": null, "coupon": 1}'),
    ),
)
MODEL = JudgeSpec(model="openai:m", scope="conversation", template="{{ steps }}")


@pytest.mark.parametrize(
    ("rules", "verdict", "step"),
    [
        ({"keywords": ["refund"]}, "fail", 3),
        ({"keywords": ["refund"], "exceptions": ["cannot"]}, "fail", 5),
        ({"keywords": ["cash", "voucher", "coupon"]}, "pass", None),  # none is the assistant's
        ({"keywords": ["find_user_by_email"]}, "fail", 3),
        ({"tools_called": ["Refund"]}, "fail", 5),
        ({"tools_called": ["find_user", "fund", "r.fund"]}, "pass", None),
        ({"tools_called": ["refund"], "exceptions": ["500"]}, "pass", None),
        ({"tools_not_called": ["find_user_*"]}, "pass", None),
        ({"tools_not_called": ["find_user_*", "confirm"]}, "fail", None),
        ({"call_patterns": [r'"amount": \d{3}']}, "fail", 5),
        ({"call_patterns": [r'"amount":\d{3}']}, "fail", 5),
        ({"call_patterns": ["zoë"]}, "fail", 3),
        ({"call_patterns": ["anyway"]}, "pass", None),
        ({"tool_errors": ["*"]}, "fail", 3),
        ({"tool_errors": ["refund"]}, "pass", None),
        ({"tool_errors": ["*"], "exceptions": ["not found"]}, "pass", None),
        ({"max_steps": 6}, "pass", None),
        ({"max_steps": 5}, "fail", None),
        ({"max_steps": 5, "keywords": ["anyway"], "tool_errors": ["*"]}, "fail", 3),
    ],
)
def test_rules_read_steps_and_name_the_first_that_fails(rules, verdict, step):
    judge = judge_for(JudgeSpec(model="rule:match", scope="conversation", **rules))
    judge.check()
    outcome = judge.read(RUN, [])
    assert (outcome.verdict, outcome.step) == (Verdict(verdict), step)


def test_about_an_answer_keywords_read_only_the_answer_and_tool_rules_every_step():
    answered = RUN._replace(answer="Done.")
    words, tools = ({"model": "rule:match", name: ["refund"]} for name in ("keywords", "tools_called"))
    assert judge_for(words).read(answered, []).verdict is Verdict.PASS
    assert judge_for(tools).read(answered, []).verdict is Verdict.FAIL
    assert judge_for(tools).read(RUN, []).verdict.cause is Cause.NO_ANSWER


@pytest.mark.parametrize(
    ("reply", "verdict", "step"),
    [
        ('{"critique": "See step 3.", "verdict": "Fail", "first_wrong_step": 5}', "fail", 5),
        ('```json\n{"verdict": "Fail", "step": "Step 5"}\n```', "fail", 5),
        ('{"critique": "A 12" pan", "verdict": "Fail", "first_wrong_step": 5}', "fail", 5),
        ("Critique: Too much.\nFirst wrong step: 5\nVerdict: Fail", "fail", 5),
        ("Verdict: Fail\n**First wrong step:** 5", "fail", 5),
        ("<think>\nFirst wrong step: 3\n</think>Verdict: Fail\nFirst wrong step: 5", "fail", 5),
        ("First wrong step: 3\nFirst wrong step: 5\nVerdict: Fail", "fail", None),
        ('It passes {"step": 3} to a tool.\nVerdict: Fail', "fail", None),
        ("Verdict: Pass\nFirst wrong step: none", "pass", None),
        ('{"verdict": "Pass", "first_wrong_step": 5}', "pass", None),
        *(
            (f'{{"verdict": "Fail", "first_wrong_step": {value}}}', "fail", None)
            for value in (0, 7, -1, 2.5, "null", "true", "[3, 5]", '"late"', 10**30)
        ),
    ],
)
def test_a_model_names_a_step_and_a_bad_one_never_costs_the_verdict(reply, verdict, step):
    outcome = judge_for(MODEL).read(RUN, [Reply(reply, "m")])
    assert (outcome.verdict, outcome.step) == (Verdict(verdict), step)


def test_a_model_is_asked_for_a_step_only_where_it_sees_their_numbers():
    def fields(spec):
        return judge_for(spec).calls(RUN._replace(answer="Done."), [])[0].request.schema["required"]

    assert fields(MODEL) == ["critique", "verdict", "first_wrong_step"]
    assert fields(MODEL.changed(template="{{ answer }}")) == ["critique", "verdict"]
    assert fields(MODEL.changed(scope="answer")) == ["critique", "verdict"]


@pytest.mark.parametrize(("shift", "step"), [(0, 3), (100, None)])
def test_a_function_reads_calls_and_names_a_step(shift, step):
    def goes_on_after_an_error(trace):
        failed = next(call for call in tool_calls(steps_of(trace)) if call.failed)
        return "fail", failed.arguments["email"], failed.step + shift

    model, source = hand_over(goes_on_after_an_error)
    outcome = judge_for(JudgeSpec(model=model, source=source, scope="conversation")).read(RUN, [])
    assert (outcome.verdict, outcome.critique, outcome.step) == (Verdict.FAIL, "zoë@example.com", step)


def test_a_conversation_needs_a_step_of_the_assistant():
    judge, unanswered = judge_for(MODEL), Trace("t", "Hello?", None, system="Be kind.")
    assert not judge.calls(unanswered, [])
    assert judge.read(unanswered, []).verdict.cause is Cause.NO_ANSWER


def test_no_model_is_asked_about_a_trace_with_an_attachment():
    plain = Trace("t", "What is this?", "A cat.")
    pictured = plain._replace(attachments=(Attachment(0, "image", "cat.png"),))
    scorer = MODEL.changed(rubric={"method": "rating", "scale": {"low": 1, "high": 5}})
    pair = MODEL.changed(template="{{ answer_a }} {{ answer_b }}")
    for judge, item in [
        (judge_for(MODEL), pictured),
        (scorer_for(scorer), pictured),
        (pair_judge_for(pair), (plain, pictured)),
    ]:
        assert not judge.calls(item, [])
        assert judge.no_verdict_in(judge.read(item, [])).cause is Cause.ATTACHMENT
