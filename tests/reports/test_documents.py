from html.parser import HTMLParser

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from workbench.core.estimate import Estimate
from workbench.reports.document import (
    Caution,
    Document,
    Headline,
    Intervals,
    Paragraph,
    Section,
    Table,
    Verbatim,
)
from workbench.reports.html import as_html
from workbench.reports.markdown import as_markdown


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, _):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def saying(text):
    chart = Intervals([(text, Estimate(0.5, 0.4, 0.6, 9, "any"))])
    blocks = [Paragraph(text), Headline(text), Caution(text), Verbatim(text), Table([text], [[text]]), chart]
    return Document(text, text, [Section(text, blocks)])


def through_markdown(document):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(as_markdown(document))


@pytest.mark.parametrize("render", [as_html, through_markdown])
@given(st.text("ab1 .)\n`*_[]()<>!|$~&#;:-+=\\{}/", min_size=1).filter(str.strip))
@example("![x](http://127.0.0.1:9/x.png) <img src=x> <script>1</script> $a$ {{ 7 * 7 }} &amp;")
@example("```\n# x\n````")
@example("1. x")
def test_any_text_adds_no_markup_and_shows_as_written(render, text):
    page = Page(render(saying(text)))
    assert page.tags == Page(render(saying("x"))).tags
    assert " ".join(page.text.split()).count(" ".join(text.split())) >= 10
