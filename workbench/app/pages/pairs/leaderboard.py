"""Win rates, ratings and matches, of a comparison or of recorded files."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from workbench.app.address import in_url, value_in_url
from workbench.app.navigation import next_step
from workbench.app.pages.pairs.pair_widgets import (
    codes_field,
    pick_comparison,
    show_match,
)
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.charts import ACCENT, SECOND, chart_text, column_label, row_label, show_chart
from workbench.app.widgets.pickers import choose_row, pick_or_none, pick_page, stop_for
from workbench.app.widgets.uploads import as_files
from workbench.core.plain import counted
from workbench.formats.exports import file_name
from workbench.pairwise.leaderboard import Leaderboard
from workbench.reports.leaderboard import main_chart, method_blocks, standings_blocks
from workbench.store.db.database import Store
from workbench.workflows.pairs.comparing import plan_comparison
from workbench.workflows.pairs.leaderboard_files import EXPORTS, exported
from workbench.workflows.pairs.listing import compared_systems, list_comparisons
from workbench.workflows.pairs.pair_labelling import pair_split_status
from workbench.workflows.pairs.ranking import has_run, leaderboard, rank

_MOST_ROWS = 500
_COMPARISON, _FILES = "A comparison", "Recorded files"


def show(store: Store) -> None:
    sources, usual = (_COMPARISON, _FILES), _COMPARISON if list_comparisons(store) else _FILES
    source = st.segmented_control("Matches from", sources, required=True, **in_url("Source", sources, usual))
    if source == _COMPARISON:
        _of_comparison(store)
        return
    uploads = st.file_uploader(
        "A table with the columns model_a, model_b and winner, or AlpacaEval annotations",
        accept_multiple_files=True,
    )
    if not uploads:
        st.session_state.pop("board", None)  # or it would stay in memory beside the next upload
        stop_for(
            "Upload matches that were judged elsewhere, or have a judge compare your systems.",
            "compare",
            "Compare systems",
        )
    winners = codes_field()

    def score(baseline: str | None, difficulty: Path | None) -> Leaderboard:
        with as_files(uploads) as paths:
            return rank(paths, baseline=baseline, difficulty=difficulty, winners=winners)

    board = _show_board([winners, *(upload.file_id for upload in uploads)], score, [])
    _downloads(board, "Leaderboard", lambda: board)


def _of_comparison(store: Store) -> None:
    comparison = pick_comparison(store)
    name, systems = comparison.name, compared_systems(store, comparison.name)
    if not has_run(store, name) and plan_comparison(store, name).showings:
        stop_for("Nothing in this comparison is judged yet.", "compare", "Run the judge")
    split = pair_split_status(store, name)
    state = [name, comparison.revision, systems, split.test]
    unseal = st.session_state.get("unsealed") == state
    score = partial(leaderboard, store, name, unseal=unseal)
    board = _show_board([state, unseal], score, list(systems))
    if board.sealed:
        st.caption(
            f"{counted(board.sealed, 'match', 'matches')} of the test split count in the scores, and are not "
            "listed. Showing them, or downloading annotations.json, is logged as an opening of test."
        )
        st.button("Show them", on_click=st.session_state.update, kwargs={"unsealed": state})
    _downloads(board, name, partial(leaderboard, store, name, resamples=1, unseal=True))
    next_step("pair_check", "Check the judge against your experts")


def _show_board(state: object, score: Callable[..., Leaderboard], systems: Sequence[str]) -> Leaderboard:
    last_state, last_board = st.session_state.get("board", ([], None))
    if last_board and not systems and last_state[0] == state:
        systems = sorted(last_board.head_to_head)
    top, options = st.container(), st.expander("Options, and how to read this")
    picker = options.container()

    def pick_baseline(choices: Sequence[str]) -> str | None:
        with picker:
            return pick_or_none("Give win rates against", choices, "The usual opponents")

    baseline = pick_baseline(systems) if systems else None
    difficulty = options.file_uploader("Each instruction's difficulty, for length control")
    with top:
        board = _scored([state, baseline, difficulty and difficulty.file_id], score, baseline, difficulty)
        show_blocks(standings_blocks(board))
    if not systems and pick_baseline(sorted(board.head_to_head)):  # a file's systems are known only now
        st.rerun()
    with options:
        show_blocks(method_blocks(board))
    left, right = st.columns(2, gap="large")
    with left:
        chart = main_chart(board)
        st.subheader("Win rates" if chart.spec.endswith("%") else "Ratings")
        show_blocks([chart])
    with right:
        st.subheader("Head to head")
        show_chart(_heat_map(board))
        st.caption("How often the system of each row beats that of each column.")
    _matches(board)
    return board


def _scored(
    state: list[object],
    score: Callable[..., Leaderboard],
    baseline: str | None,
    difficulty: UploadedFile | None,
) -> Leaderboard:
    """Keep the board while nothing changes, so that reading matches costs no new resampling."""
    if st.session_state.get("board", (None,))[0] != state:
        with st.spinner("Scoring…"), as_files([difficulty] if difficulty else []) as paths:
            st.session_state["board"] = state, score(baseline=baseline, difficulty=next(iter(paths), None))
    board: Leaderboard = st.session_state["board"][1]
    return board


def _heat_map(board: Leaderboard) -> Any:
    names = list(board.head_to_head)
    rates = [[board.head_to_head[row].get(column) for column in names] for row in names]
    labels = list(map(chart_text, names))
    cells = go.Heatmap(
        z=rates,
        x=labels,
        y=labels,
        zmin=0,
        zmax=1,
        colorscale=[SECOND, "#e8e8e4", ACCENT],
        text=[["" if rate is None else f"{rate:.0%}" for rate in row] for row in rates],
        texttemplate="%{text}" if len(names) <= 15 else None,
        textfont={"color": "#111", "size": 13},
        hovertemplate="%{y} against %{x}: %{z:.1%}<extra></extra>",
        hoverongaps=False,
        showscale=False,
        xgap=2,
        ygap=2,
    )
    axis = {"type": "category", "showgrid": False, "tickvals": labels}
    return go.Figure(cells).update_layout(
        height=min(160 + 56 * len(names), 900),
        xaxis=axis | {"ticktext": list(map(column_label, names))},
        yaxis=axis | {"ticktext": list(map(row_label, names)), "autorange": "reversed"},
    )


def _matches(board: Leaderboard) -> None:
    st.subheader("Matches")
    with st.container(horizontal=True):
        system = pick_or_none("System", list(board.head_to_head), "Any")
        opponent = pick_or_none("Opponent", list(board.head_to_head), "Any")
        text = st.text_input("Question has", **value_in_url("question", "", str))
    fitting = board.find(system, text)
    if opponent:
        fitting = [match for match in fitting if opponent in (match.model_a, match.model_b)]
    if not fitting:
        st.info("No match fits.")
        return
    start = pick_page(len(fitting), _MOST_ROWS)
    shown = fitting[start : start + _MOST_ROWS]
    rows = [
        {
            "Question": (match.question or match.question_id)[:120],
            "Systems": f"{match.model_a}, {match.model_b}",
            "Result": match.result,
        }
        for match in shown
    ]
    show_match(shown[choose_row(rows)])


def _downloads(board: Leaderboard, title: str, whole: Callable[[], Leaderboard]) -> None:
    def content(name: str) -> bytes:
        if board.sealed and name.endswith(".json"):
            return exported(whole(), name, title)
        return exported(board, name, title)

    with st.container(horizontal=True):
        for name in reversed(EXPORTS):
            st.download_button(
                name,
                partial(content, name),
                f"{file_name('', title)}-{name}",
                on_click="ignore",
                icon=":material/download:",
            )
