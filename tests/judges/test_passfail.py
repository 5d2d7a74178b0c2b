import pytest

from workbench import NoVerdict, Trace, Verdict, WorkbenchError
from workbench.core.verdicts import Cause
from workbench.judges import patterns
from workbench.judges.functions import hand_over
from workbench.judges.kinds import judge_for
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Reply

BY_PROBABILITY = JudgeSpec(model="hf:m", answers="probability", threshold=0.75, template="{{ answer }}")


def by_rules(answer, **given):
    judge = judge_for(JudgeSpec(model="rule:match", **given))
    judge.check()
    return judge.read(Trace("t", "full refund?", answer), [])


def outcome_of(spec, reply):
    return judge_for(spec).read(Trace("t", "q", "a"), [reply])


@pytest.mark.parametrize(
    ("keyword", "answer", "verdict"),
    [
        ("full refund", "A FULL\n refund.", "fail"),
        ("full refund", "No.", "pass"),
        ("fund", "A refund.", "pass"),
        ("we'll refund", "We’ll refund it", "fail"),
        ("$5 (cash)", "Take $5 (cash).", "fail"),
        ("a.c", "abc", "pass"),
        ("退款", "我们会退款给您", "fail"),
    ],
)
def test_keywords(keyword, answer, verdict):
    assert by_rules(answer, keywords=(keyword,)).verdict is Verdict(verdict)


def test_the_critique_names_the_match_and_the_exception():
    given = {"patterns": (r"refund\w*",), "exceptions": ("not be",)}
    flagged, excused = by_rules("It is Refunded.", **given), by_rules("It will not be refunded.", **given)
    assert (flagged.verdict, excused.verdict) == (Verdict.FAIL, Verdict.PASS)
    assert "“Refunded”" in flagged.critique
    assert "“not be” matches the exception" in excused.critique


def test_a_slow_pattern_is_no_verdict(monkeypatch):
    monkeypatch.setattr(patterns, "TIMEOUT", 0.02)
    assert by_rules("a" * 60 + "!", patterns=("^(a|aa)+$",)).verdict.cause is Cause.ERROR


@pytest.mark.parametrize("patterns", [(), ("(",), ("((a{1000}){1000}){1000}",)])
def test_bad_rules_are_refused(patterns):
    with pytest.raises(WorkbenchError):
        by_rules("", patterns=patterns)


def test_a_trace_without_an_answer_gets_no_verdict():
    assert by_rules(None, keywords=("x",)).verdict.cause is Cause.NO_ANSWER
    judge, trace = judge_for(BY_PROBABILITY), Trace("t", "q", None)
    assert not judge.calls(trace, [])
    assert judge.read(trace, []).verdict.cause is Cause.NO_ANSWER


def test_probabilities_are_renormalised_and_held_against_the_threshold():
    def outcome(**probabilities):
        return outcome_of(BY_PROBABILITY, Reply("", "m", probabilities=probabilities))

    assert (outcome(Pass=0.125, Fail=0.375).verdict, outcome(Pass=0.125, Fail=0.375).fail_probability) == (
        Verdict.FAIL,
        0.75,
    )
    assert outcome(Pass=0.3, Fail=0.7).verdict is Verdict.PASS
    assert isinstance(outcome(Fail=0.001).verdict, NoVerdict)


def test_a_cut_off_reply_is_no_verdict_whatever_it_holds():
    outcome = outcome_of(JudgeSpec(model="openai:m"), Reply("Verdict: Pass", "m", Cause.TRUNCATED))
    assert outcome.verdict.cause is Cause.TRUNCATED


def test_what_a_function_returns():
    results = {"a": "Fail", "b": (Verdict.PASS, "fine"), "c": True}
    model, source = hand_over(lambda trace: results[trace.answer])
    judge = judge_for(JudgeSpec(model=model, source=source))
    a, b, c, d = (judge.read(Trace("t", "q", answer), []) for answer in "abcd")
    assert (a.verdict, b.verdict, b.critique) == (Verdict.FAIL, Verdict.PASS, "fine")
    assert (c.verdict.cause, d.verdict) == (Cause.UNPARSED, NoVerdict(Cause.ERROR, "KeyError: 'd'"))


def test_a_functions_identity_covers_the_values_that_it_reads_without_storing_them():
    def looking_for(word):
        return lambda trace: "fail" if word in trace.answer else "pass"

    assert hand_over(looking_for("secret")) == hand_over(looking_for("secret")) != hand_over(looking_for("b"))
    assert "secret" not in hand_over(looking_for("secret"))[1]


def test_two_lambdas_on_one_line_differ():
    first, second = (lambda trace: "pass"), (lambda trace: "fail")
    assert hand_over(first) != hand_over(second)
