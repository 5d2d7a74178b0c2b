"""What the pages of a comparison share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from workbench.app.chat import CHAT_CSS, bubble_html
from workbench.app.pickers import pick, stop_for
from workbench.core.errors import WorkbenchError
from workbench.pairwise.matches import Match
from workbench.store.comparisons import Comparison
from workbench.store.database import Store
from workbench.workflows.comparisons import list_comparisons

PICKER = "Comparison"


def pick_comparison(store: Store) -> Comparison:
    if not (found := list_comparisons(store)):
        stop_for("There is no comparison of systems yet.", "compare", "Compare systems")
    return pick(PICKER, {each.name: each for each in found}, default=-1)


@contextmanager
def as_files(uploads: Sequence[UploadedFile]) -> Iterator[list[Path]]:
    """The uploads on disk, under their own names."""
    with TemporaryDirectory() as top:
        paths = [Path(top, f"file {at}", Path(upload.name).name) for at, upload in enumerate(uploads, 1)]
        for path, upload in zip(paths, uploads, strict=True):
            path.parent.mkdir()
            path.write_bytes(upload.getvalue())
        try:
            yield paths
        except WorkbenchError as error:
            raise WorkbenchError(str(error).replace(f"{top}/", "")) from None


def show_match(match: Match, notes: Sequence[tuple[str, str]] = ()) -> None:
    """The question, both answers, each of the judge's critiques, and any further titled notes."""
    sides = ((match.model_a, match.answer_a), (match.model_b, match.answer_b))
    answers = "".join(bubble_html("final", name, text) for name, text in sides if text is not None)
    parts = [
        bubble_html("user", "Question", match.question or match.question_id or "Not recorded"),
        f'<div class="side-by-side">{answers}</div>',
        bubble_html("note", "The judge's result", "\n\n".join([match.result, *match.critiques]), raw=True),
        *(bubble_html("note", title, text, raw=True) for title, text in notes),
    ]
    st.html(f'<style>{CHAT_CSS}</style><div class="chat">{"".join(parts)}</div>')


def choose_row(rows: list[dict[str, str]], key: str) -> int:
    """A table in which one row is always chosen. Returns its position."""
    table = st.dataframe(
        rows,
        key=key,
        on_select="rerun",
        selection_mode="single-row-required",
        hide_index=True,
        height=min(38 + 35 * len(rows), 283),
    )
    return min(next(iter(table["selection"]["rows"]), 0), len(rows) - 1)
