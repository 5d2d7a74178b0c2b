"""Users' text as HTML that holds no link, image or markup of its own."""

import re
from html import escape

import orjson
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

_LONGEST_MARKDOWN = 50_000  # characters; longer text would keep the labeller waiting for the parser
_FORMULA = re.compile(r"\$\$[^$]+\$\$|\$[^\s$](?:[^$\n]*[^\s$])?\$(?!\d)|(?<=[\w)])\*+(?=[\w(])")


def _keep_formula(state: StateInline, silent: bool) -> bool:
    """Keep the stars in `$a*b$` and `2*3*4`, which Markdown would read as emphasis."""
    formula = _FORMULA.match(state.src, state.pos, state.posMax)
    if not formula:
        return False
    if not silent:
        state.pending += formula[0]
    state.pos = formula.end()
    return True


def _keep_numbers(state: StateCore) -> None:
    """Keep a list's numbers as written, since wrong numbers may be the failure."""
    for token in state.tokens:
        if token.type == "list_item_open" and token.info:
            token.attrSet("value", token.info)


_MARKDOWN = MarkdownIt("zero", {"breaks": True}).enable(
    ["backticks", "blockquote", "emphasis", "fence", "heading", "hr", "list", "newline", "table"]
)
_MARKDOWN.inline.ruler.before("emphasis", "formula", _keep_formula)
_MARKDOWN.core.ruler.push("numbers", _keep_numbers)


def plain_html(text: str) -> str:
    return f'<div class="plain">{escape(text)}</div>'


def markdown_html(text: str) -> str:
    """Emphasis, lists, tables and code are drawn. Links, images, HTML and formulas show as written."""
    if len(text) > _LONGEST_MARKDOWN:
        return plain_html(text)
    return str(_MARKDOWN.render(text))


def indented(text: str) -> str:
    """Indent JSON, unless that would change more than its spacing, such as a number's digits."""
    try:
        laid_out = orjson.dumps(orjson.loads(text), option=orjson.OPT_INDENT_2).decode()
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return text
    if "".join(laid_out.split()) != "".join(text.split()):
        return text
    return laid_out
