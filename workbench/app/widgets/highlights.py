"""Highlights a search's hits. They are tagged in the text, and become markup once that is escaped."""

from workbench.core.search import hit_spans

_START, _END = "\ufdd0", "\ufdd1"  # Unicode keeps these for a program's own use


def tag_hits(text: str, search: str) -> str:
    pieces, done = [], 0
    for start, end in hit_spans(text, search):
        pieces += [text[done:start], _START, text[start:end], _END]
        done = end
    return "".join([*pieces, text[done:]])


def has_hit(html: str) -> bool:
    return _START in html


def highlighted(html: str) -> str:
    return html.replace(_START, "<mark>").replace(_END, "</mark>")
