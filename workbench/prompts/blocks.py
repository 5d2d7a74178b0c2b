"""How the default templates show one trace. `owner` is "" for the trace to judge, or "example."."""

from enum import Enum

_QUESTION = "<question>~{{ @question }}~</question>\n"
_ANSWER = "<answer>~{{ @answer }}~</answer>\n"
REFERENCE = """\
{% if @reference %}
<reference>~{{ @reference }}~</reference>
{% endif %}
"""
_PASSAGES = """\
{% for passage in @context %}
<retrieved_passage>~{{ passage }}~</retrieved_passage>
{% endfor %}
"""
_LEAD_UP = """\
{% if @system or @history or @tools %}
<conversation>
{{ @lead_up }}
</conversation>
{% else %}
<question>~{{ @question }}~</question>
{% endif %}
"""
_CLOSING = """\
{% if @closing %}
<after_the_answer>
{{ @closing }}
</after_the_answer>
{% endif %}
"""
_STEPS = """\
<conversation>
{{ @steps }}
</conversation>
"""


class Layout(Enum):
    SHORT = _QUESTION + REFERENCE + _ANSWER
    WHOLE = _LEAD_UP + _PASSAGES + REFERENCE + _ANSWER + _CLOSING  # as SHORT, where a trace has no more
    CONVERSATION = _STEPS + _PASSAGES + REFERENCE

    def block(self, owner: str = "", *, compact: bool = False) -> str:
        return self.value.replace("@", owner).replace("~", "" if compact else "\n")
