"""Scores on a scale: their means, their link with experts' ratings, and the traces behind them."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import streamlit as st

from workbench.app.address import in_url, remember, value_in_url
from workbench.app.navigation import next_step
from workbench.app.pages.scores.scorer_form import SCORER_PICKER, edit_scorer, new_scorer, only_rows
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.chat import show_trace
from workbench.app.widgets.pickers import (
    choose_row,
    pick,
    pick_filter,
    pick_page,
    pick_tab,
    stop_for,
)
from workbench.app.widgets.run_panel import Backlog, Run, run_panel
from workbench.app.widgets.text import literal, user_errors
from workbench.app.widgets.uploads import as_files
from workbench.core.verdicts import NoVerdict
from workbench.formats.exports import file_name
from workbench.formats.tables.rows import read_rows
from workbench.judges.kinds import scorer_for
from workbench.reports.scores import batch_blocks, category_chart, score_sections
from workbench.scoring.summary import ScoreSummary
from workbench.store.data.batches import Batch
from workbench.store.db.database import Store
from workbench.store.scores import Listing, Scorer
from workbench.workflows.data.listing import list_batches, list_modes
from workbench.workflows.rates.slicing import slice_fields
from workbench.workflows.runs.background import subject_of
from workbench.workflows.scores.score_results import (
    SAMPLE,
    score_columns,
    score_summary,
    scored_traces,
    scores_as_csv,
)
from workbench.workflows.scores.scorers import list_scorers, rubric_of, threshold_scorer
from workbench.workflows.scores.scoring import quote_scorer, run_scorer, scored_batches

_PAGE = 25
_MOST_BATCHES = 6


def show(store: Store) -> None:
    st.write("Grade answers on a scale, see where they are weak, and check the scores against your experts'.")
    batches = {batch.name: batch for batch in list_batches(store)}
    if not batches:
        stop_for("There are no traces to score yet.", "data", "Import traces")
    scorers = {scorer.name: scorer for scorer in list_scorers(store)}
    if not scorers:
        new_scorer(store)
        return
    left, middle, right = st.columns([2, 2, 1], vertical_alignment="bottom")
    with left:
        scorer = pick(SCORER_PICKER, scorers)
    judge, scored = scorer_for(scorer.spec), scored_batches(store, scorer.name)
    if not judge.can_run and scored:  # it cannot score any other
        batches = {name: batches[name] for name in scored}
    with middle:
        batch = pick("Batch to score", batches, [*batches].index(scored[-1]) if scored else -1)
    if right.button("New scorer", icon=":material/add:", width="stretch"):
        st.dialog("New scorer", width="large")(new_scorer)(store)
    _run(store, scorer, batch)
    parts: dict[str, Callable[[], None]] = {
        "Figures": partial(_all_figures, store, scorer, batch, scored),
        "Traces": partial(_traces, store, scorer, batch),
        "Make a pass/fail judge": partial(_threshold, store, scorer),
    }
    if judge.endpoints:
        parts["Settings"] = partial(edit_scorer, store, scorer)
    title, tab = pick_tab(list(parts), "Figures")
    with tab, user_errors():
        parts[title]()


def _all_figures(store: Store, scorer: Scorer, batch: Batch, scored: Sequence[str]) -> None:
    summary = None
    if batch.name in scored:
        summary = _figures(store, scorer, batch)
    else:
        st.info("This batch has no scores from this scorer yet.")
    if len(scored) > 1:
        st.subheader("Across batches")
        others = [name for name in scored[-_MOST_BATCHES:] if not (summary and name == batch.name)]
        summaries = [score_summary(store, scorer.name, name) for name in others]
        show_blocks(batch_blocks([*summaries, *filter(None, [summary])]))


def _run(store: Store, scorer: Scorer, batch: Batch) -> None:
    judge = scorer_for(scorer.spec)
    run = Run(
        subject_of(f"score {scorer.name} {batch.id}", judge.spec, f"scorer {scorer.name}"),
        judge,
        partial(run_scorer, scorer=scorer.name, batch=batch.name),
        partial(quote_scorer, scorer=scorer.name, batch=batch.name),
    )
    backlog = Backlog("trace", "to score", "scored", retry_label="Retry those with no score")
    run_panel(store, run, "Score the batch", backlog=backlog)


def _figures(store: Store, scorer: Scorer, batch: Batch) -> ScoreSummary:
    columns, top = score_columns(store, batch.name), st.container()
    usual = next((name for name in slice_fields(store, batch.name) if name in columns), None)
    by = None
    if columns:
        binding = in_url("Means by", columns, usual)
        by = st.selectbox("Means by", columns, None, placeholder="Choose a column", width=320, **binding)
    categories = st.container()
    whole = batch.size > SAMPLE and st.toggle(
        f"Break down all {batch.size:,} traces, which takes longer",
        **value_in_url("whole", False, lambda text: text == "True"),
    )
    experts = st.expander("Check the scores against experts' ratings")
    upload = experts.file_uploader(
        "A table of ratings with the traces' ids, unless they came with the traces"
    )
    with as_files([upload] if upload else []) as files:
        with experts:
            wanted = _ratings(next(iter(files), None), columns, scorer)
        summary = score_summary(store, scorer.name, batch.name, whole=whole, by=by, **wanted)
    overall, *others = score_sections(summary)
    with top:
        show_blocks(overall.blocks)
    if by:
        with categories:
            show_blocks([*category_chart(summary), *others.pop(0).blocks])
    for section in others:
        st.subheader(section.title)
        show_blocks(section.blocks)
    return summary


def _ratings(file: Path | None, columns: list[str], scorer: Scorer) -> dict[str, Any]:
    """Where the experts' ratings are: in the file or, without one, in one of the traces' columns."""
    if file:
        columns = [column for _, row in islice(read_rows(file), 1) for column in row]
    left, right = st.columns(2)
    wanted: dict[str, Any] = {
        "rating": left.selectbox("Column of ratings", columns, None, **in_url("Ratings", columns, None)),
        "rating_scale": right.text_input(
            "The experts' scale", placeholder=str(rubric_of(scorer).scale), **value_in_url("scale", "", str)
        ),
    }
    if file:
        ids = left.selectbox(
            "Column of ids", columns, None, placeholder="Recognised", accept_new_options=True
        )
        wanted |= {"ratings": file, "id": ids, "ratings_where": only_rows(right)}
    if not wanted["rating"]:
        return {}
    return wanted


@st.fragment
def _traces(store: Store, scorer: Scorer, batch: Batch) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        titles = {listing.value: listing.capitalize() for listing in Listing}
        listing = Listing(pick_filter("Show", titles, Listing.LOWEST.value) or "")
        st.download_button(
            "Download all",
            partial(scores_as_csv, store, scorer.name, batch.name),
            file_name(".csv", scorer.name, "scores", batch.name),
            "text/csv",
            icon=":material/download:",
        )
    start = pick_page(batch.size, _PAGE)
    scored = scored_traces(store, scorer.name, batch.name, listing, start=start, size=_PAGE)
    if not scored:
        st.caption("There are no more." if start else "There are no such traces.")
        return
    rows = [
        {
            "Score": "None" if isinstance(score.value, NoVerdict) else f"{score.value:.3g}",
            "Question": trace.question[:200],
            "Answer": (trace.answer or "")[:200],
        }
        for trace, score in scored
    ]
    trace, score = scored[choose_row(rows)]
    show_trace(trace)
    detail = score.value.detail if isinstance(score.value, NoVerdict) else ""
    said = "\n".join(filter(None, [detail, score.critique]))
    if said:
        st.caption("What the scorer said")
        st.text(said)


def _threshold(store: Store, scorer: Scorer) -> None:
    st.write("A threshold makes a pass/fail judge of this scorer, to run on dev and validate like any other.")
    st.caption(
        "Start from any threshold. **Threshold** on the Judge page then fits it, also if lower is better."
    )
    modes = [mode.name for mode in list_modes(store)]
    if not modes:
        next_step("modes", "First describe what can go wrong")
        return
    scale = rubric_of(scorer).scale
    with st.form(f"threshold {scorer.id}", border=False):
        left, middle, right = st.columns(3)
        mode = left.selectbox("A low score shows", modes)
        ends = (float(scale.low), float(scale.high))
        pass_from = middle.number_input("Pass at this score or above", *ends, sum(ends) / 2)
        name = right.text_input("The judge's name", scorer.name)
        submitted = st.form_submit_button("Make the judge", type="primary")
    if submitted:
        version = threshold_scorer(store, scorer.name, mode, pass_from, judge=name)
        remember("Failure mode", mode)
        remember("Judge", version.judge)
        st.success(
            literal(f"Made version {version.number} of {version.judge}. It reuses the scorer's replies.")
        )
        next_step("judge", "Try it on dev, and fit the threshold")
