"""Draws report blocks in a page, so that page, terminal and report say the same thing."""

from collections.abc import Iterable
from html import escape

import streamlit as st

from workbench.app.widgets.page_words import with_page_phrases
from workbench.app.widgets.text import literal
from workbench.reports.document import Block, Caution, Headline, Intervals, Link, Table, Verbatim

_MOST_COLUMNS_ON_A_PHONE = 4


def show_blocks(blocks: Iterable[Block]) -> None:
    for block in blocks:
        match block:
            case Intervals(rows):
                from workbench.app.widgets.charts import interval_chart, show_chart

                if rows:
                    show_chart(interval_chart(block))
            case Table():
                st.html(_table_html(block))
            case Verbatim(text):
                st.code(text, language=None, wrap_lines=True)
            case Link(text, url):
                st.link_button(literal(text), url)
            case Caution(text):
                st.warning(literal(with_page_phrases(text)), icon=":material/warning:")
            case Headline(text):
                st.html(f'<p class="headline">{escape(text)}</p>')
            case _:
                st.text(with_page_phrases(block.text))


def _table_html(table: Table) -> str:
    """On a phone, `shell.css` turns each row of a wide table into a list of its cells, with their titles."""
    titles = list(map(escape, table.header))
    rows = ["".join(f"<th>{title}</th>" for title in titles)]
    for row in table.rows:
        cells = zip(titles, row, strict=False)
        rows.append("".join(f'<td data-title="{title}">{escape(cell)}</td>' for title, cell in cells))
    kind = "figures wide" if len(titles) > _MOST_COLUMNS_ON_A_PHONE else "figures"
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<div class="{kind}"><table>{body}</table></div>'
