"""A document as GitHub-flavoured Markdown."""

import re

from workbench.reports.document import (
    Block,
    Caution,
    Document,
    Headline,
    Intervals,
    Link,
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
        case Table(header, rows, is_quoted):
            header = header or ("", "")
            cell = _code if is_quoted else _text
            first, *others = (f"| {' | '.join(map(cell, row))} |" for row in (header, *rows))
            return "\n".join([first, "|---" * len(header) + "|", *others])
        case Verbatim(text):
            fence = _fence(text, shortest=3)
            return f"{fence}text\n{text}\n{fence}"
        case Link(text, url):
            return f"[{_text(text)}]({url})"
        case Headline(text):
            return f"**{_text(text)}**"
        case Caution(text):
            return f"> **Caution.** {_text(text)}"
    return _text(block.text)


def _code(cell: str) -> str:
    """GitHub turns addresses and @names into links after it has read escapes, but never in a code span."""
    text = " ".join(cell.split()).replace("|", r"\|")
    fence = _fence(text, shortest=1)
    return f"{fence} {text} {fence}" if text else ""


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])


def _text(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)
