"""Keeps a trace from closing the part of the prompt that holds it."""

import re
from collections.abc import Callable
from functools import partial

_CLOSING_TAG = re.compile(r"</([^\W\d][\w.:-]*)\s*>")
_END_MARKER = re.compile(r"\[(?=[^\[\]\n]{0,80}\])(?:/|[^\[\]\n]*\bend\b)[^\[\]\n]*\]", re.IGNORECASE)
_FENCES = ("```", '"""', "'''", "~~~")


def escaper(template: str) -> Callable[[str], str]:
    """Escapes the delimiters that this template uses, and changes nothing else.

    Those are tags such as <answer>, markers such as [END DATA], and fences of three backticks or quotes.
    """
    tags = sorted(set(_CLOSING_TAG.findall(template)))
    marks = sorted({*_END_MARKER.findall(template), *(fence for fence in _FENCES if fence in template)})
    choices = [re.escape(mark) for mark in marks]
    if tags:
        choices.append(rf"<(?=\s*+/?\s*+(?:{'|'.join(map(re.escape, tags))})(?![\w.:@-]))")
    if not choices:
        return str
    return partial(re.compile("|".join(choices), re.IGNORECASE).sub, _escaped)


def _escaped(delimiter: re.Match[str]) -> str:
    if delimiter[0] == "<":
        return "&lt;"
    return re.sub(r"""[\[\]`"'~]""", r"\\\g<0>", delimiter[0])
