import pytest

from workbench.core.labels import LabelledTrace, Scope
from workbench.core.traces import Message, Trace
from workbench.core.verdicts import Verdict
from workbench.judges.candidates import Candidate, distinct, parts_held, phrasings, variations
from workbench.judges.kinds import judge_for
from workbench.judges.short_questions import FIRST_QUESTION, asking
from workbench.judges.spec import Example, JudgeSpec
from workbench.prompts.parts import PARTS
from workbench.prompts.templates import DEFAULT_TEMPLATES

PLAIN = Trace("a", "QUESTION", "ANSWER")
FULL = PLAIN._replace(references=("GOLD",), context=("PASSAGE",), history=(Message("user", "EARLIER"),))
EXAMPLE = Example.of(LabelledTrace(Trace("b", "Asked before", "SHOWN"), Verdict.FAIL, ""))


def spec_of(model, scope=Scope.ANSWER):
    template = DEFAULT_TEMPLATES[scope].template_for("verdict")
    return JudgeSpec(model=model, scope=scope, definition="DEFINED", exclusions="EXCLUDED", template=template)


def prompt(candidate, trace):
    judge = judge_for(candidate.spec)
    judge.check()
    return judge.calls(trace, ())[0].request.prompt


@pytest.mark.parametrize("scope", Scope)
@pytest.mark.parametrize("model", ["openai:m", "anthropic:m", "hf:m/m"])
def test_every_phrasing_is_a_valid_judge_that_states_the_criteria(model, scope, monkeypatch):
    monkeypatch.setattr("workbench.judges.kinds.model.check_model", lambda _: None)
    candidates = phrasings(spec_of(model, scope), parts_held([FULL]))
    for candidate in candidates:
        shown = prompt(candidate._replace(spec=candidate.spec.changed(examples=[EXAMPLE])), FULL)
        assert [shown.count(word) for word in ("DEFINED", "EXCLUDED", "ANSWER", "GOLD", "SHOWN")] == [1] * 5
    expected = {"openai:m": {"verdict", "probability"}, "anthropic:m": {"verdict"}, "hf:m/m": {"probability"}}
    assert {candidate.spec.answers for candidate in candidates} == expected[model]


@pytest.mark.parametrize("at", [1, -1], ids=["a critique", "a question"])
def test_each_variation_changes_one_thing(at):
    held = parts_held([FULL])
    leader = phrasings(spec_of("openai:m"), held)[at]
    words = {"GOLD", "PASSAGE", "EARLIER", "SHOWN"}
    changed = [
        {word for word in words if (word in prompt(varied, FULL)) != (word in prompt(leader, FULL))}
        for varied in variations(leader, held, [[], [EXAMPLE]])
    ]
    assert changed == [{"SHOWN"}, {"EARLIER"}, {"PASSAGE"}, {"GOLD"}]


def test_no_two_phrasings_put_the_same_prompt():
    first = asking(spec_of("hf:m/m"), FIRST_QUESTION, PARTS)
    candidates = distinct([Candidate("A new judge", first), *phrasings(first, parts_held([PLAIN]))])
    prompts = [judge_for(each.spec).calls(PLAIN, ())[0].request.prompt for each in candidates]
    assert len(set(prompts)) == len(prompts)


def test_nothing_is_asked_of_parts_that_the_traces_lack():
    candidates = phrasings(spec_of("hf:m/m"), parts_held([PLAIN]))
    assert not [each.name for each in candidates if "reference" in each.name or "passages" in each.name]
    assert variations(candidates[0], [], [[]]) == []
