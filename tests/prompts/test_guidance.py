from hypothesis import given
from hypothesis import strategies as st

from workbench.core.labels import Scope
from workbench.core.traces import Trace
from workbench.prompts.guidance import read_rules, rules_in, with_rules
from workbench.prompts.phrasings import QUESTIONS
from workbench.prompts.renderer import Renderer
from workbench.prompts.templates import DEFAULT_TEMPLATES
from workbench.prompts.view import view

TEMPLATES = [
    "{{ answer }}\n",
    DEFAULT_TEMPLATES[Scope.ANSWER].template_for("verdict"),
    *(question.template(Scope.ANSWER, is_plain=True) for question in QUESTIONS),
]
PIECES = ["{{", "}}", "{%", "%}", "{#", " raw ", " answer ", "</answer>", "\n- ", "\r", "\u2028", "x"]
REPLIES = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)


def prompt_of(template):
    renderer = Renderer(template, {"definition": "Wrong.", "exclusions": "", "examples": ()})
    return renderer.prefix + renderer.render(view(Trace("t", "Why?", "Because.")))


@given(st.sampled_from(TEMPLATES), REPLIES)
def test_rules_add_their_own_lines_to_a_prompt_and_can_be_replaced(template, reply):
    revised = with_rules(template, read_rules(f"- First {reply}", 6))
    lines = "".join(f"- {rule}\n" for rule in rules_in(revised))
    assert prompt_of(revised).replace(f"Follow these rules too:\n{lines}", "") == prompt_of(template)
    assert with_rules(revised, []) == template


def test_rules_are_read_from_the_last_list_and_long_ones_are_dropped():
    reply = f"- Thinking.\n<rules>\n1. One.\n* {'long ' * 50}\n- One.\n• Two.\n- Three.\n</rules>\n- Bye."
    assert read_rules(reply, 2) == ["One.", "Two."]
