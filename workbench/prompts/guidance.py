"""Rules that a model writes for a judge. They enter its template as plain text, and change no more of it."""

import re
from collections.abc import Sequence

from workbench.core.text import storable

LONGEST_RULE = 240  # characters
_HEADING = "Follow these rules too:\n"
_BLOCK = re.compile(rf"^{_HEADING}(?P<rules>(?:- [^{{}}\n]*\n)+)", re.MULTILINE)
_CRITERIA = re.compile(r"\{\{ definition \}\}[^{\n]*\n(?:\{% if exclusions %\}\n(?s:.*?)\{% endif %\}\n)?")
_LIST_ITEM = re.compile(r"^[ \t]*(?:[-*•]|\d+[.)])[ \t]+(?P<rule>\S.*)", re.MULTILINE)
# Braces are Jinja's, and tags, markers and fences could pass for those around the trace.
_INERT = str.maketrans("{}[]<>`", "()()‹›'")


def rules_in(template: str) -> list[str]:
    block = _BLOCK.search(template)
    return _LIST_ITEM.findall(block["rules"]) if block else []


def with_rules(template: str, rules: Sequence[str]) -> str:
    """Put the rules in place of earlier ones, else after the criteria, else first."""
    lines = "".join(f"- {' '.join(rule.translate(_INERT).split())}\n" for rule in rules)
    block = _HEADING + lines if rules else ""
    earlier, criteria = _BLOCK.search(template), _CRITERIA.search(template)
    if earlier:
        return template[: earlier.start()] + block + template[earlier.end() :]
    at = criteria.end() if criteria else 0
    return template[:at] + block + template[at:]


def read_rules(reply: str, most: int) -> list[str]:
    """The items of the list in the reply's last <rules>, or in all of it if the model left the tags out."""
    listed = storable(reply).rpartition("<rules>")[2].partition("</rules>")[0]
    rules = (rule.strip() for rule in _LIST_ITEM.findall(listed))
    return [rule for rule in dict.fromkeys(rules) if 0 < len(rule) <= LONGEST_RULE][:most]
