"""Draws report blocks in a page, so that page, terminal and report say the same thing."""

from collections.abc import Iterable, Sequence
from html import escape

import streamlit as st

from workbench.app.widgets.page_words import with_page_phrases
from workbench.app.widgets.text import literal
from workbench.reports.document import Block, Caution, Headline, Intervals, Link, Table, Verbatim

_CELL = "padding: .35rem 1rem .35rem 0; text-align: left; vertical-align: top; border-bottom: 1px solid #8884"


def show_blocks(blocks: Iterable[Block]) -> None:
    for block in blocks:
        match block:
            case Intervals(rows):
                from workbench.app.widgets.charts import interval_chart, show_chart

                if rows:
                    show_chart(interval_chart(block))
            case Table(header, rows):
                body = "".join([_row("th", header), *(_row("td", row) for row in rows)])
                style = "border-collapse: collapse; min-width: min(100%, 36rem); white-space: pre-wrap"
                st.html(f'<div style="overflow-x: auto"><table style="{style}">{body}</table></div>')
            case Verbatim(text):
                st.code(text, language=None, wrap_lines=True)
            case Link(text, url):
                st.link_button(literal(text), url)
            case Caution(text):
                st.warning(literal(with_page_phrases(text)), icon=":material/warning:")
            case Headline(text):
                st.html(f'<p style="font-size: 1.2rem; font-weight: 600; margin: 0">{escape(text)}</p>')
            case _:
                st.text(with_page_phrases(block.text))


def _row(tag: str, cells: Sequence[str]) -> str:
    return "<tr>" + "".join(f'<{tag} style="{_CELL}">{escape(cell)}</{tag}>' for cell in cells) + "</tr>"
