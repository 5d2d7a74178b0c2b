"""Traces as chat bubbles and tool calls, step by step. The HTML holds no markup of the trace's own."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from types import MappingProxyType

import streamlit as st

from workbench.app.widgets.attachments import attachments_html
from workbench.app.widgets.highlights import has_hit, highlighted, tag_hits
from workbench.app.widgets.markup import indented, markdown_html, plain_html
from workbench.core.labels import Criteria, Label, Scope
from workbench.core.steps import Step, ToolCall, steps_of, tool_calls
from workbench.core.traces import Trace

Marks = Mapping[int, str]  # what to say at a step, by its number

CHAT_CSS = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
FIRST_WRONG_STEP = "First wrong step"
_NO_MARKS: Marks = MappingProxyType({})
_LONGEST_CHAT = 5  # steps; past that, or with tools, their numbers always show
_LONGEST_UNFOLDED = 160  # characters of a call's arguments or of a result


def show_trace(
    trace: Trace,
    *,
    scope: Scope = Scope.ANSWER,
    marks: Marks = _NO_MARKS,
    search: str = "",
    numbered: bool = False,
) -> None:
    """Draw a trace on a page. Earlier turns are folded where they are neither judged nor marked."""
    fold_history = scope is Scope.ANSWER and not marks
    show_chat_html(
        trace_html(
            trace, scope=scope, marks=marks, fold_history=fold_history, search=search, numbered=numbered
        )
    )


def show_chat_html(html: str) -> None:
    st.html(f"<style>{CHAT_CSS}</style>{html}")


def trace_html(
    trace: Trace,
    *,
    scope: Scope = Scope.ANSWER,
    marks: Marks = _NO_MARKS,
    raw: bool = False,
    fold_history: bool = False,
    search: str = "",
    numbered: bool = False,
) -> str:
    """Draw the conversation and its references, without metadata. It needs CHAT_CSS.

    The hits of a `search` are highlighted, and the folds that hold them are open. A short chat shows
    the numbers of its steps only if it is `numbered` or has a mark.
    """
    timeline = _Timeline(trace, raw=raw, marks=marks, search=search)
    parts = [timeline.lead_up(fold_history=fold_history), timeline.ending(scope)]
    if not scope.covers(trace):
        parts.append(bubble_html("note", "No final answer", "The conversation ends without one."))
    parts.append(reference_html(trace.references, [trace.answer], raw=raw))
    kind = "chat steps numbered" if numbered or timeline.is_long else "chat steps"
    return highlighted(f'<div class="{kind}">{"".join(parts)}</div>')


def lead_up_html(trace: Trace, *, raw: bool = False) -> str:
    """Draw all that came before the final answer, for an element of class `chat`."""
    return _Timeline(trace, raw=raw, marks=_NO_MARKS).lead_up(fold_history=False)


def bubble_html(kind: str, title: str, text: str, *, raw: bool = False, more_html: str = "") -> str:
    """Draw one bubble, whose `kind` is user, assistant, final or note."""
    body = plain_html(text) if raw else markdown_html(text)
    heading = f'<b class="who">{escape(title)}</b>'
    return f'<div class="bubble {kind}">{heading}<div dir="auto">{body}</div>{more_html}</div>'


def passages_html(passages: Sequence[str]) -> str:
    """Draw retrieved passages, for an element of class `chat`."""
    return "".join(
        f'<div class="passage"><b class="who">Passage {n} of {len(passages)}</b>{plain_html(text)}</div>'
        for n, text in enumerate(map(str.strip, passages), 1)
    )


def reference_html(references: Iterable[str], answers: Iterable[str | None], *, raw: bool = False) -> str:
    """Draw the references, except one that repeats an answer and so would seem to vouch for it."""
    shown = [answer.split() for answer in answers if answer]
    text = "\n".join(reference for reference in references if reference.split() not in shown)
    if not text:
        return ""
    return bubble_html("note", "Expected answer, for comparison", text, raw=raw)


def votes_html(votes: Iterable[Label]) -> str:
    """Draw each labeller's vote and reason, for an element of class `chat`."""
    lines = []
    for vote in votes:
        where = f" at step {vote.step}" if vote.step else ""
        heading = f"{escape(vote.labeller)}: {vote.choice.title()}{where}"
        lines.append(f'<div dir="auto"><b>{heading}</b> {escape(vote.reason)}</div>')
    return "".join(lines)


def criteria_html(criteria: Criteria, scope: Scope | None = None) -> str:
    """Draw the definition, its exclusions and what is judged, for an element of class `chat`."""
    parts = {"Fail it when": criteria.definition, "What does not count": criteria.exclusions}
    if scope:
        parts["What to judge"] = scope.in_words.capitalize()
    return "".join(
        f'<div><b class="who">{title}</b>{plain_html(text)}</div>' for title, text in parts.items() if text
    )


class _Timeline:
    """Draws each step in an element of class `step`. A result is drawn beside its call."""

    def __init__(self, trace: Trace, *, raw: bool, marks: Marks, search: str = "") -> None:
        self.trace, self.raw, self.marks, self.search = trace, raw, marks, search
        self.steps = steps_of(trace)
        self.calls: defaultdict[int, list[ToolCall]] = defaultdict(list)
        self.paired: set[int] = set()
        for call in tool_calls(self.steps):
            self.calls[call.step].append(call)
            if call.result:
                self.paired.add(call.result.number)
        self.is_long = bool(self.calls) or len(self.steps) > _LONGEST_CHAT
        self.lead_up_length = len(steps_of(trace._replace(answer=None, closing=())))

    def lead_up(self, *, fold_history: bool) -> str:
        trace = self.trace
        start = 1 if trace.system else 0
        end = len(steps_of(Trace("", "", None, system=trace.system, history=trace.history)))
        history = self._steps(self.steps[start:end])
        if history and fold_history:
            history = _folded(f"Earlier turns ({end - start})", f'<div class="chat">{history}</div>')
        html = self._steps(self.steps[:start]) + history + self._steps(self.steps[end : self.lead_up_length])
        if trace.context:
            passages = f'<div class="chat">{passages_html(trace.context)}</div>'
            html += _folded(f"Retrieved passages ({len(trace.context)})", passages)
        return html

    def ending(self, scope: Scope) -> str:
        steps = self.steps[self.lead_up_length :]
        if scope is Scope.CONVERSATION or self.trace.answer is None:
            return self._steps(steps)
        answer, *closing = steps
        return self._step(answer, self._bubble(answer, "final", "Final answer")) + self._steps(closing)

    def _steps(self, steps: Iterable[Step]) -> str:
        return "".join(self._step(step, self._body(step)) for step in steps if step.number not in self.paired)

    def _step(self, step: Step, body: str) -> str:
        number = step.number
        mark = f'<b class="mark">{escape(self.marks[number])}</b>' if number in self.marks else ""
        calls = "".join(map(self._exchange, self.calls.get(number, ())))
        return (
            f'<div class="step" data-step="{number}"><b class="number">{number}</b>{mark}{body}{calls}</div>'
        )

    def _body(self, step: Step) -> str:
        if step.role == "system":
            return _folded("System prompt" if step.number == 1 else "System message", plain_html(step.text))
        if step.role in ("tool_result", "tool_error"):
            kind, title = ("error", "Tool error") if step.is_error else ("result", "Tool result")
            attached = attachments_html(step.attachments, raw=self.raw)
            return (
                f'<div class="tool {kind}"><b class="who">{title}</b>{self._data(step.text)}{attached}</div>'
            )
        if step.calls and not (step.text or step.attachments):
            return ""
        return self._bubble(step, step.role, step.role.capitalize())

    def _bubble(self, step: Step, kind: str, title: str) -> str:
        attached = attachments_html(step.attachments, raw=self.raw)
        return bubble_html(kind, title, tag_hits(step.text, self.search), raw=self.raw, more_html=attached)

    def _exchange(self, call: ToolCall) -> str:
        arguments = call.text.partition("(")[2].removesuffix(")")
        name = escape(tag_hits(call.name, self.search))
        asked = f'<b class="who">Tool call</b><b class="name">{name}</b>{self._data(arguments)}'
        result = '<div class="tool missing">No result was recorded.</div>'
        if call.result:
            result = self._step(call.result, self._body(call.result))
        return f'<div class="exchange"><div class="tool call">{asked}</div>{result}</div>'

    def _data(self, text: str) -> str:
        """Draw arguments or a result: whole if it is short, and else folded behind its start."""
        if len(text) <= _LONGEST_UNFOLDED:
            return plain_html(tag_hits(text, self.search))
        start = f'<span class="start">{escape(text[:_LONGEST_UNFOLDED])}…</span>'
        whole = text if self.raw else indented(text)
        return _folded(f"{len(text):,} characters{start}", plain_html(tag_hits(whole, self.search)))


def _folded(title_html: str, html: str) -> str:
    tag = "details open" if has_hit(html) else "details"
    return f"<{tag}><summary>{title_html}</summary>{html}</details>"
