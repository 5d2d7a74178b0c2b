"""The inputs of a rule judge."""

from typing import Any, NamedTuple

import streamlit as st

from workbench.app.widgets.drafts import kept
from workbench.app.widgets.numbers import optional_number_box
from workbench.core.labels import Scope
from workbench.judges.spec import JudgeSpec


class _Input(NamedTuple):
    title: str
    help: str
    example: str


_ANY_TOOL = "In a name, `*` stands for any characters."
_ABOUT_WORDS = {
    "keywords": _Input(
        "Keywords", "Whole words or phrases, in any case. One is enough to fail.", "full refund"
    ),
    "patterns": _Input("Patterns", "Regular expressions. One match fails.", r"refund(ed)? .* anyway"),
    "exceptions": _Input(
        "Exceptions", "Regular expressions. An answer or step that matches one is excused.", "cannot refund"
    ),
}
_ABOUT_STEPS = {
    "tools_called": _Input("Fail if it calls one of these tools", _ANY_TOOL, "transfer_to_human"),
    "tools_not_called": _Input("Fail unless it calls each of these tools", _ANY_TOOL, "find_user_*"),
    "tool_errors": _Input("Fail if one of these tools gives an error", _ANY_TOOL, "* for any tool"),
    "call_patterns": _Input(
        "Fail if a call matches one of these patterns",
        'Regular expressions, for calls written as `refund({"amount": 500})`.',
        r'refund.*"amount": \d{3}',
    ),
}


def rule_fields(spec: JudgeSpec, key: str) -> dict[str, Any]:
    """Draw the inputs, and return them as arguments of `add_judge`."""
    is_conversation = spec.scope is Scope.CONVERSATION
    if is_conversation:
        st.caption("Keywords and patterns search all that the assistant wrote, and its tool calls.")
    rules: dict[str, Any] = {name: _lines(spec, key, name, shown) for name, shown in _ABOUT_WORDS.items()}
    is_used = bool(spec.max_steps) or any(getattr(spec, name) for name in _ABOUT_STEPS)
    with st.expander("Tools and steps", expanded=is_conversation or is_used):
        rules |= {name: _lines(spec, key, name, shown) for name, shown in _ABOUT_STEPS.items()}
        max_steps = optional_number_box(
            "Fail if it has more steps than",
            1,
            None,
            spec.max_steps or None,
            placeholder="No limit",
            help="Every message is a step, and so is the system prompt.",
            **kept(key, "max_steps"),
        )
    return rules | {"max_steps": max_steps or 0}


def _lines(spec: JudgeSpec, key: str, name: str, shown: _Input) -> list[str]:
    typed: str = st.text_area(
        f"{shown.title}, one a line",
        "\n".join(getattr(spec, name)),
        help=shown.help,
        placeholder=f"Such as: {shown.example}",
        height="content",
        **kept(key, name),
    )
    return typed.splitlines()
