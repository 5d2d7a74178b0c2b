"""A document as GitHub-flavoured Markdown."""

import re
from collections.abc import Sequence

from workbench.reports.document import (
    Block,
    Caution,
    Document,
    Headline,
    Intervals,
    Table,
    Verbatim,
    as_table,
    drawn,
)

# Inline markup and emoji codes anywhere, and whatever would start a heading, list or rule.
_MARKUP = re.compile(r"[\\`*_\[\]<>|$~&#]|:(?=[\w+/-])|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def as_markdown(document: Document) -> str:
    parts = [f"# {_text(document.title)}", _text(document.subtitle)]
    for section in document.sections:
        parts += [f"## {_text(section.title)}", *map(_block, drawn(section.blocks))]
    return "\n\n".join(parts) + "\n"


def _block(block: Block) -> str:
    match block:
        case Intervals():
            return _block(as_table(block))
        case Table(header, rows):
            header = header or ("", "")
            return "\n".join([_row(header), "|---" * len(header) + "|", *map(_row, rows)])
        case Verbatim(text):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}text\n{text}\n{fence}"
        case Headline(text):
            return f"**{_text(text)}**"
        case Caution(text):
            return f"> **Caution.** {_text(text)}"
    return _text(block.text)


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(map(_text, cells))} |"


def _text(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)
