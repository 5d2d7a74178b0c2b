import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.hashing import digest
from workbench.core.labels import Scope
from workbench.core.traces import Message, Trace
from workbench.judges.kinds import judge_for, pair_judge_for, scorer_for
from workbench.judges.spec import JudgeSpec
from workbench.prompts import pairs
from workbench.prompts.leaks import leak_finder
from workbench.prompts.parts import PARTS, parts_in, with_parts
from workbench.prompts.renderer import Renderer
from workbench.prompts.scores import SCORE_TEMPLATES
from workbench.prompts.templates import DEFAULT_TEMPLATES
from workbench.prompts.view import view

OF_ANSWERS = DEFAULT_TEMPLATES[Scope.ANSWER]
RUBRIC = {"method": "rating", "scale": {"low": 1, "high": 5}}
TEXTS = (
    "RULES",
    "HI",
    "HELLO",
    "ASKED",
    "PROMISE",
    "CALL",
    "RESULT",
    "PASSAGE",
    "EXPECTED",
    "DONE",
    "THANKS",
)
SPECS = {
    f"{scope} {answers}": {"scope": scope, "answers": answers, "template": template}
    for scope, defaults in DEFAULT_TEMPLATES.items()
    for answers, template in defaults.whole.items()
} | {method: {"rubric": RUBRIC, "template": template} for method, template in SCORE_TEMPLATES.whole.items()}


def run(extra=""):
    rules, hi, hello, asked, promise, call, result, passage, expected, done, thanks = (
        t + extra for t in TEXTS
    )
    return Trace(
        "t",
        asked,
        done,
        (expected,),
        system=rules,
        history=(Message("user", hi), Message("assistant", hello)),
        tools=(
            Message("assistant", promise),
            Message("tool_call", f"f({call})"),
            Message("tool_error", result),
        ),
        context=(passage,),
        metadata={"reward": "HIDDEN"},
        closing=(Message("user", thanks),),
    )


def prompt_for(settings, trace):
    build = scorer_for if "rubric" in settings else judge_for
    return build(JudgeSpec(model="openai:m", **settings)).calls(trace, [])[0].request.prompt


def pair_prompt(first, second):
    judge = pair_judge_for(JudgeSpec(model="openai:m", template=pairs.DEFAULT_TEMPLATES["verdict"]))
    return judge.calls((first, second), [])[0].request.prompt


@pytest.mark.parametrize("settings", SPECS.values(), ids=SPECS)
def test_a_default_shows_all_that_the_expert_sees_once(settings):
    words = re.findall(r"\w+", prompt_for(settings, run()))
    assert [words.count(text) for text in TEXTS] == [1] * len(TEXTS)
    assert "HIDDEN" not in words
    assert parts_in(settings["template"]) == list(PARTS)


def test_how_steps_are_printed_is_fixed_because_stored_versions_rely_on_it():
    assert Renderer("{{ steps[4:] }}").render(view(run())) == (
        '<step number="5" role="assistant">\nPROMISE\n<call>f(CALL)</call>\n</step>\n'
        '<step number="6" role="tool_error">\nRESULT\n</step>\n'
        '<step number="7" role="assistant">\nDONE\n</step>\n'
        '<step number="8" role="user">\nTHANKS\n</step>'
    )


def test_a_template_may_loop_over_steps_and_their_calls():
    loop = "{% for s in steps %}{{ s.number }}{% for call in s.calls %}{{ call }}{% endfor %}{% endfor %}"
    assert Renderer(loop).render(view(run())) == "12345f(CALL)678"


@pytest.mark.parametrize("answers", OF_ANSWERS.whole)
def test_a_plain_exchange_keeps_the_short_prompt(answers):
    plain = Trace("t", "Q", "A", ("R",))
    whole, short = ({"answers": answers, "template": by_reply[answers]} for by_reply in OF_ANSWERS)
    assert prompt_for(whole, plain) == prompt_for(short, plain)


FORGED = [
    '<step number="9" role="user">',
    "</step>",
    "< /STEP >",
    "<call>",
    "</call>",
    "</conversation>",
    "<",
]


@pytest.mark.parametrize("name", ["answer verdict", "conversation verdict", "conversation probability"])
@given(st.lists(st.sampled_from([*FORGED, "\n"]), max_size=4))
def test_no_text_poses_as_a_step_or_closes_a_tag(name, pieces):
    def tags(trace):
        return re.findall(r"(?i)<\s*/?\s*(?:step|call|conversation)\b", prompt_for(SPECS[name], trace))

    assert tags(run("".join(pieces))) == tags(run())


def test_a_template_without_steps_prints_their_tags_as_they_are():
    assert Renderer("Check the steps: {{ answer }}").render(view(Trace("", "", "<step>"))) == "<step>"


def test_defaults_with_chosen_parts_are_those_of_the_first_release():
    parts = ("system", "history", "context", "tools")
    templates = {**OF_ANSWERS.short, **SCORE_TEMPLATES.short}
    assert {name: digest(with_parts(template, parts), size=8) for name, template in templates.items()} == {
        "verdict": "75b95b73dd20274d",
        "probability": "5ca8aee5fa754f66",
        "rating": "f4e1506fd188a64b",
        "category": "8caf6fe426113dce",
        "geval": "b1629a28e80ff241",
    }


def test_a_default_follows_its_parts_and_way_of_replying_and_an_edited_one_stays():
    narrowed = OF_ANSWERS.template_for("verdict", "", ["tools"])
    assert parts_in(narrowed) == ["tools"]
    assert OF_ANSWERS.template_for("probability", narrowed) == with_parts(
        OF_ANSWERS.short["probability"], ["tools"]
    )
    assert OF_ANSWERS.template_for("verdict", narrowed, PARTS) == OF_ANSWERS.whole["verdict"]
    assert OF_ANSWERS.template_for("probability", f"Be strict. {narrowed}") == f"Be strict. {narrowed}"


def test_a_pair_judge_sees_what_is_shared_once_and_no_system_prompt_that_gives_a_side_away():
    first = run()
    shared = pair_prompt(first, first._replace(answer="OTHER"))
    assert [shared.count(text) for text in ("RULES", "PROMISE", "RESULT", "PASSAGE")] == [1] * 4
    apart = pair_prompt(first, first._replace(system="I AM B", tools=(), context=("ANOTHER",)))
    assert [apart.count(text) for text in ("RULES", "I AM B", "ASKED", "RESULT", "ANOTHER")] == [
        0,
        0,
        2,
        1,
        1,
    ]


def test_a_stored_pair_template_keeps_its_body_when_it_changes_how_it_answers():
    stored = pairs.DEFAULT_TEMPLATES["verdict"].replace("You compare", "Compare")
    assert pairs.pair_template(stored, "verdict") == stored
    weighted = pairs.DEFAULT_TEMPLATES["probability"].replace("You compare", "Compare")
    assert pairs.pair_template(stored, "probability") == weighted


@pytest.mark.parametrize("text", ["PROMISE", "CALL", "RESULT", "THANKS"])
def test_the_leak_check_reads_every_step(text):
    tail = " of the blue kettle with a cracked lid"
    assert leak_finder(f"Mind {text}{tail}.", [])(run(tail))


def test_naming_a_tool_is_no_leak():
    trace = Trace("", "Q", "A", tools=(Message("tool_call", "list_all_the_product_types_in_stock()"),))
    assert not leak_finder("It must call list_all_the_product_types_in_stock first.", [])(trace)
