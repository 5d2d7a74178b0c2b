"""How the default templates show one trace. `owner` is "" for the trace to judge, or "example."."""

_TRACE = """\
<question>~{{ @question }}~</question>
{% if @reference %}
<reference>~{{ @reference }}~</reference>
{% endif %}
<answer>~{{ @answer }}~</answer>
"""


def trace_block(owner: str = "", *, compact: bool = False) -> str:
    return _TRACE.replace("@", owner).replace("~", "" if compact else "\n")
