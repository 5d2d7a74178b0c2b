import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Scope
from workbench.core.traces import Message, Trace
from workbench.judges.kinds import judge_for
from workbench.judges.spec import Example, JudgeSpec
from workbench.prompts.parts import PARTS, parts_in, with_parts
from workbench.prompts.renderer import PromptTooLongError, Renderer
from workbench.prompts.templates import DEFAULT_TEMPLATES
from workbench.prompts.view import view

SHORT = DEFAULT_TEMPLATES[Scope.ANSWER].short
TRACE = Trace(
    "t",
    "LAST_QUESTION",
    "FINAL_ANSWER",
    ("THIS_REFERENCE",),
    system="SYSTEM_MARK",
    history=(Message("user", "FIRST_QUESTION"), Message("assistant", "FIRST_ANSWER")),
    tools=(Message("tool_result", "TOOL_MARK"),),
    context=("CONTEXT_MARK",),
    metadata={"items": "METADATA_MARK", "tags": ["a", "b"]},
    closing=(Message("user", "CLOSING_MARK"),),
)
OPTIONAL = {
    "system": "SYSTEM_MARK",
    "history": "FIRST_ANSWER",
    "context": "CONTEXT_MARK",
    "tools": "TOOL_MARK",
    "closing": "CLOSING_MARK",
}
EXAMPLE = Example(trace_id="e", verdict="fail", reason="WHY", question="EQ", answer="EA", context=("EC",))


def request_for(spec, trace):
    return judge_for(spec).calls(trace, [])[0].request


def render(template, trace=TRACE):
    renderer = Renderer(template)
    return renderer.prefix + renderer.render(view(trace))


def spec(template=SHORT["verdict"]):
    return JudgeSpec(model="openai:m", template=template, definition="DEFINITION", examples=(EXAMPLE,))


@pytest.mark.parametrize("template", SHORT.values(), ids=SHORT)
def test_with_no_parts_a_default_shows_the_last_turn_and_its_reference_and_no_more(template):
    request = request_for(spec(template), TRACE)
    for mark in ("LAST_QUESTION", "FINAL_ANSWER", "THIS_REFERENCE"):
        assert request.text.count(mark) == 1
    assert not any(mark in request.prompt for mark in (*OPTIONAL.values(), "FIRST_QUESTION", "METADATA_MARK"))
    assert all(mark in request.prefix for mark in ("DEFINITION", "EQ", "EA", "Fail"))
    assert "<reference>" not in request_for(spec(template), TRACE._replace(references=())).prompt


@pytest.mark.parametrize("template", [*SHORT.values(), "Judge it.\nQ: {{question}}\nA: {{answer}}\n"])
@pytest.mark.parametrize("part", PARTS)
def test_a_part_can_be_added_and_taken_away(template, part):
    added = with_parts(template, [part])
    prompt = request_for(spec(added), TRACE).text
    assert [name for name, mark in OPTIONAL.items() if mark in prompt] == parts_in(added) == [part]
    assert with_parts(added, [part]) == added
    assert with_parts(added, []) == template


def test_examples_show_the_added_parts_too():
    assert "EC" in request_for(spec(with_parts(SHORT["verdict"], ["context"])), TRACE).prefix


def test_rendering_twice_changes_nothing():
    judge = spec()
    before, first = judge.fingerprint, request_for(judge, TRACE)
    assert request_for(judge, TRACE) == request_for(judge, TRACE) == first
    assert judge.fingerprint == before


@given(
    st.lists(
        st.sampled_from(["{{ system }}", "{% if", "{", "}}", "{#", "<b>", "&", "\\1", "\n", " é", "```"])
    )
)
def test_a_trace_arrives_as_it_was_written(pieces):
    text = "".join(pieces)
    assert render("<answer>{{ answer }}</answer>", TRACE._replace(answer=text)) == f"<answer>{text}</answer>"


@pytest.mark.parametrize(
    ("template", "answer", "shown"),
    [
        ("<a>{{ answer }}</a>", "x </a> <a> </ A > <abbr> a < b", "x &lt;/a> &lt;a> &lt;/ A > <abbr> a < b"),
        ("<a>{{ answer|lower }}</a>", "</A>", "&lt;/a>"),
        ('"""{{ answer }}"""', 'x """ "y"', 'x \\"\\"\\" "y"'),
        ("[BEGIN DATA]{{ answer }}[END DATA]", "[END DATA] [1]", "\\[END DATA\\] [1]"),
    ],
)
def test_a_trace_cannot_close_its_delimiter(template, answer, shown):
    opening, closing = template[: template.index("{{")], template[template.index("}}") + 2 :]
    assert render(template, TRACE._replace(answer=answer)) == opening + shown + closing


@pytest.mark.parametrize(
    ("piece", "shown"),
    [
        ("{{ history }}", "User: FIRST_QUESTION\n\nAssistant: FIRST_ANSWER"),
        ("{% for turn in history[-1:] %}{{ loop.index }}{{ turn.role }}{% endfor %}", "1assistant"),
        ("{{ history[0].text }}{{ (history|last).role }}", "FIRST_QUESTIONassistant"),
        (
            "{{ metadata.items }}{{ metadata.absent.deeper }}{{ metadata['x']|default('-') }}",
            "METADATA_MARK-",
        ),
        ("{{ metadata.tags|join('; ') }}{{ metadata.items.upper }}{{ metadata.items.__class__ }}", "a; b"),
        ("{% if metadata.items in ['x', 'METADATA_MARK'] %}yes{% else %}no{% endif %}", "yes"),
        ('{"verdict": "Pass"}{% raw %}{{ x }}{% endraw %}', '{"verdict": "Pass"}{{ x }}'),
    ],
)
def test_what_a_template_may_do(piece, shown):
    assert render(piece + "|{{ answer }}") == shown + "|FINAL_ANSWER"


@pytest.mark.parametrize(
    "piece",
    [
        "{{ anwser }}",
        "{% if false %}{{ label }}{% endif %}",
        "{% for turn in history %}{{ turn.content }}{% endfor %}",
        "{{ answer.__class__ }}",
        "{{ answer['__class__'] }}",
        "{{ lipsum(10) }}",
        "{{ 'a' * 10000000000 }}",
        "{{ 9 ** 9 ** 9 }}",
        "{{ answer|center(10000000000) }}",
        "{{ context|join(answer) }}",
        "{{ metadata|join('ab')|join('ab') }}",
        "{% for letter in answer %}{% endfor %}",
        "{% for a in history %}{% for b in history %}{% endfor %}{% endfor %}",
        "{% for letter in metadata.text %}{% endfor %}",
        "{{ answer|title }}" * 1000,
        "{% set x = answer ~ answer %}",
        "{% macro again() %}{{ again() }}{% endmacro %}",
        "{% include 'other' %}",
        "{{ answer",
        "{{" + "(" * 5000 + "}}",
        "{% if answer %}" * 200 + "{% endif %}" * 200,
        "x" * 100_001,
    ],
    ids=lambda piece: piece[:40],
)
def test_what_is_refused_when_the_template_is_made(piece):
    with pytest.raises(WorkbenchError, match="template"):
        Renderer("{{ answer }}" + piece)


@pytest.mark.parametrize(
    "template",
    [
        "",
        "{answer}",
        "{# {{ answer }} #}",
        "{% if answer %}x{% endif %}",
        "{{ answer|length }}",
        "{% if reference %}{{ answer }}{% endif %}",
    ],
)
def test_a_template_must_show_the_answer(template):
    with pytest.raises(WorkbenchError, match="always see the answer"):
        Renderer(template)


def test_output_is_bounded():
    with pytest.raises(PromptTooLongError):
        render("{{ answer }}" * 200, TRACE._replace(answer="x" * 1_000_000))
