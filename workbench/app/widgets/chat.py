"""Traces as chat bubbles. The HTML holds no link, image or markup of the trace's own."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import streamlit as st
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

from workbench.core.labels import Criteria, Label
from workbench.core.traces import Message, Trace

CHAT_CSS = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
_LONGEST_MARKDOWN = 50_000  # characters; longer text would keep the labeller waiting for the parser
_FORMULA = re.compile(r"\$\$[^$]+\$\$|\$[^\s$](?:[^$\n]*[^\s$])?\$(?!\d)|(?<=[\w)])\*+(?=[\w(])")
_SPEAKERS = {"user": "User", "assistant": "Assistant", "tool_call": "Tool call", "tool_result": "Tool result"}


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


def bubble_html(kind: str, title: str, text: str, *, raw: bool = False) -> str:
    """Draw one bubble, whose `kind` is user, assistant, final or note."""
    body = plain_html(text) if raw else markdown_html(text)
    return f'<div class="bubble {kind}"><b class="who">{escape(title)}</b><div dir="auto">{body}</div></div>'


def passages_html(passages: Sequence[str]) -> str:
    """Draw retrieved passages, for an element of class `chat`."""
    return "".join(
        f'<div class="passage"><b class="who">Passage {n} of {len(passages)}</b>{plain_html(text)}</div>'
        for n, text in enumerate(map(str.strip, passages), 1)
    )


def lead_up_html(trace: Trace, *, raw: bool = False, fold_history: bool = False) -> str:
    """Draw all that came before the final answer, for an element of class `chat`."""
    system = _folded("System prompt", plain_html(trace.system)) if trace.system else ""
    history = _turns_html(trace.history, raw=raw)
    if history and fold_history:
        history = _folded(f"Earlier turns ({len(trace.history)})", f'<div class="chat">{history}</div>')
    last_turn = _turns_html([Message("user", trace.question), *trace.tools], raw=raw)
    passages = passages_html(trace.context)
    if passages:
        passages = _folded(
            f"Retrieved passages ({len(trace.context)})", f'<div class="chat">{passages}</div>'
        )
    return system + history + last_turn + passages


def reference_html(references: Iterable[str], answers: Iterable[str | None], *, raw: bool = False) -> str:
    """Draw the references, except one that repeats an answer and so would seem to vouch for it."""
    shown = [answer.split() for answer in answers if answer]
    text = "\n".join(reference for reference in references if reference.split() not in shown)
    if not text:
        return ""
    return bubble_html("note", "Expected answer, for comparison", text, raw=raw)


def trace_html(trace: Trace, *, raw: bool = False, fold_history: bool = False) -> str:
    """Draw the conversation, its final answer and its references, without metadata. It needs CHAT_CSS."""
    if trace.answer is None:
        answer = bubble_html("note", "No final answer", "The conversation ends without one.")
    else:
        answer = bubble_html("final", "Final answer", trace.answer, raw=raw)
    lead_up = lead_up_html(trace, raw=raw, fold_history=fold_history)
    reference = reference_html(trace.references, [trace.answer], raw=raw)
    return f'<div class="chat">{lead_up}{answer}{reference}</div>'


def votes_html(votes: Iterable[Label]) -> str:
    """Draw each labeller's vote and reason, for an element of class `chat`."""
    return "".join(
        f'<div dir="auto"><b>{escape(vote.labeller)}: {vote.choice.title()}</b> {escape(vote.reason)}</div>'
        for vote in votes
    )


def criteria_html(criteria: Criteria) -> str:
    """Draw the definition and its exclusions, for an element of class `chat`."""
    parts = {"Fail it when": criteria.definition, "What does not count": criteria.exclusions}
    return "".join(
        f'<div><b class="who">{title}</b>{plain_html(text)}</div>' for title, text in parts.items() if text
    )


def show_chat_html(html: str) -> None:
    st.html(f"<style>{CHAT_CSS}</style>{html}")


def show_trace(trace: Trace) -> None:
    show_chat_html(trace_html(trace, fold_history=True))


def _turns_html(turns: Iterable[Message], *, raw: bool) -> str:
    html = ""
    for role, text in turns:
        if role in ("user", "assistant"):
            html += bubble_html(role, _SPEAKERS[role], text, raw=raw)
        else:
            html += _folded(_SPEAKERS[role], plain_html(text))
    return html


def _folded(title: str, html: str) -> str:
    return f"<details><summary>{title}</summary>{html}</details>"
