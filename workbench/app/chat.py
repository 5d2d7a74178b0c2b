"""Traces as chat bubbles. The HTML holds no link, image or markup of the trace's own."""

import re
from collections.abc import Iterable
from html import escape
from pathlib import Path

import streamlit as st
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

from workbench.core.labels import Criteria
from workbench.core.traces import Message, Trace

CHAT_CSS = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
_LONGEST_MARKDOWN = 50_000  # characters; longer text would keep the labeller waiting for the parser
_FORMULA = re.compile(r"\$\$[^$]+\$\$|\$[^\s$](?:[^$\n]*[^\s$])?\$(?!\d)|(?<=[\w)])\*+(?=[\w(])")
_SPEAKERS = {"user": "User", "assistant": "Assistant", "tool_call": "Tool call", "tool_result": "Tool result"}


def _keep_formula(state: StateInline, silent: bool) -> bool:
    """The stars in `$a*b$` and `2*3*4` are evidence, not emphasis."""
    if not (formula := _FORMULA.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += formula[0]
    state.pos = formula.end()
    return True


def _keep_numbers(state: StateCore) -> None:
    """A list that was numbered wrongly stays so."""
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
    return plain_html(text) if len(text) > _LONGEST_MARKDOWN else str(_MARKDOWN.render(text))


def bubble_html(kind: str, title: str, text: str, *, raw: bool = False) -> str:
    """`kind` is user, assistant, final or note."""
    body = plain_html(text) if raw else markdown_html(text)
    return f'<div class="bubble {kind}"><b class="who">{escape(title)}</b><div dir="auto">{body}</div></div>'


def lead_up_html(trace: Trace, *, raw: bool = False) -> str:
    """All that came before the final answer. Goes inside an element of class `chat`."""
    parts = [_folded("System prompt", [trace.system])] if trace.system else []
    for role, text in (*trace.history, Message("user", trace.question), *trace.tools):
        spoken = role in ("user", "assistant")
        title = _SPEAKERS[role]
        parts.append(bubble_html(role, title, text, raw=raw) if spoken else _folded(title, [text]))
    if trace.context:
        parts.append(_folded(f"Retrieved context ({len(trace.context)})", trace.context))
    return "".join(parts)


def trace_html(trace: Trace, *, raw: bool = False) -> str:
    """The conversation, its final answer and its references, without metadata. Styled by CHAT_CSS."""
    if trace.answer is None:
        answer = bubble_html("note", "No final answer", "The conversation ends without one.")
    else:
        answer = bubble_html("final", "Final answer", trace.answer, raw=raw)
    references = "\n".join(trace.references)
    reference = bubble_html("note", "Reference", references, raw=raw) if references else ""
    return f'<div class="chat">{lead_up_html(trace, raw=raw)}{answer}{reference}</div>'


def criteria_html(criteria: Criteria) -> str:
    """Goes inside an element of class `chat`."""
    parts = {"Fail it when": criteria.definition, "What does not count": criteria.exclusions}
    return "".join(
        f'<div><b class="who">{title}</b>{plain_html(text)}</div>' for title, text in parts.items() if text
    )


def show_chat_html(html: str) -> None:
    st.html(f"<style>{CHAT_CSS}</style>{html}")


def show_trace(trace: Trace) -> None:
    show_chat_html(trace_html(trace))


def _folded(title: str, texts: Iterable[str]) -> str:
    return f"<details><summary>{title}</summary>{''.join(map(plain_html, texts))}</details>"
