"""What the pages of a comparison share."""

from collections.abc import Sequence

import streamlit as st

from workbench.app.widgets.chat import CHAT_CSS, bubble_html
from workbench.app.widgets.pickers import pick, stop_for
from workbench.pairwise.matches import Match
from workbench.store.db.database import Store
from workbench.store.pairs.comparisons import Comparison
from workbench.workflows.pairs.listing import list_comparisons

PICKER = "Comparison"


def codes_field() -> str:
    return st.text_input(
        "The file's codes for the winner, if it has its own", placeholder="1=A, 0=B, 2=tie", width=420
    )


def pick_comparison(store: Store, *, insist: bool = False) -> Comparison:
    comparisons = list_comparisons(store)
    if not comparisons:
        stop_for("There is no comparison of systems yet.", "compare", "Compare systems")
    return pick(
        PICKER, {comparison.name: comparison for comparison in comparisons}, default=-1, insist=insist
    )


def show_match(match: Match, notes: Sequence[tuple[str, str]] = ()) -> None:
    """Show the question, both answers, each of the judge's critiques, and any further titled notes."""
    sides = ((match.model_a, match.answer_a), (match.model_b, match.answer_b))
    answers = "".join(bubble_html("final", name, text) for name, text in sides if text is not None)
    parts = [
        bubble_html("user", "Question", match.question or match.question_id or "Not recorded"),
        f'<div class="side-by-side">{answers}</div>',
        bubble_html("note", "The judge's result", "\n\n".join([match.result, *match.critiques]), raw=True),
        *(bubble_html("note", title, text, raw=True) for title, text in notes),
    ]
    st.html(f'<style>{CHAT_CSS}</style><div class="chat">{"".join(parts)}</div>')
