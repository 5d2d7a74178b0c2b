"""Reads the first wrong step in a judge's reply."""

import re

from workbench.judges.parsing.objects import objects_in
from workbench.judges.parsing.reasoning import without_reasoning
from workbench.judges.parsing.sought import as_seen, pattern

_KEY = pattern(r"(?:first[ _])?(?:wrong[ _])?step")
_NUMBER = r"(?:step )?#?(?P<number>\d{1,9})(?:\.0)?"
_VALUE = pattern(_NUMBER)
_LINE = pattern(rf"^[*_#\- ]*+first wrong step[*_ ]*+:[*_ ]*+{_NUMBER}[*_. ]*+$")


def parse_step(reply: str) -> int | None:
    """The step beside the verdict in a JSON object, or on a line such as "First wrong step: 7".

    A reply that gives several numbers names no step.
    """
    text = as_seen(without_reasoning(reply) or "")
    matches: list[re.Match[str] | None] = list(_LINE.finditer(text))
    for json_object in objects_in(text):
        if "verdict" in json_object.fields:
            values = (value for key, value in json_object.fields.items() if _KEY.fullmatch(key))
            matches += [_VALUE.fullmatch(str(value).strip()) for value in values]
    steps = {int(match["number"]) for match in matches if match} - {0}
    return steps.pop() if len(steps) == 1 else None
