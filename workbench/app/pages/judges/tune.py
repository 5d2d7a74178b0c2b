"""The search for a better version of a judge: its quote, its progress and what it found."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from workbench.app.pages.judges.fields import writer_fields
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.charts import ACCENT, MUTED, SECOND, chart_text, show_chart
from workbench.app.widgets.drafts import draft_key
from workbench.app.widgets.numbers import button_below, optional_number_box
from workbench.app.widgets.run_limits import ask_limits
from workbench.app.widgets.run_panel import show_ending, show_job_under_way
from workbench.app.widgets.running_jobs import origin_here
from workbench.app.widgets.text import literal
from workbench.judges.spec import JudgeSpec
from workbench.reports.tuning import Step, Tuning, candidate_blocks, outcome_blocks, plan_sentence
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.store.runs.jobs import Job, State
from workbench.workflows.judges.dev_figures import DevResult
from workbench.workflows.judges.tuning.job import latest_tuning, start_tuning, tuning_subject
from workbench.workflows.judges.tuning.tune import quote_tuning


def show(store: Store, result: DevResult) -> None:
    version = result.version
    st.caption(
        "Tuning tries other phrasings, examples from train, what the judge is shown, and its threshold. "
        "Half of dev chooses the best, which is kept only if it is clearly better on the other half."
    )
    if show_job_under_way(store, tuning_subject(version)):
        _watch_chart(store, version)
        return
    job, tuning = latest_tuning(store, version)
    show_ending(job)
    is_unfinished = job is not None and job.state is not State.FINISHED
    if tuning and not is_unfinished:
        _show_outcome(tuning, version)
    label = "Resume tuning" if is_unfinished or (tuning and tuning.stopped) else "Tune the judge"
    with button_below(label, type="primary", icon=":material/auto_fix_high:") as is_pressed:
        options = _ask_options(store, version, job)
        st.caption(literal(plan_sentence(quote_tuning(store, version.judge, **options))))
        if is_pressed:
            start_tuning(store, version, origin=origin_here("Tuning"), **options)
            st.rerun()
    if tuning and tuning.steps:
        show_chart(_progress_chart(tuning.steps))
        with st.expander("Every candidate"):
            show_blocks(candidate_blocks(tuning))


def is_in_hand(store: Store, version: Version) -> bool:
    """Whether tuning is under way, or has made this version."""
    job, tuning = latest_tuning(store, version)
    has_made_it = tuning is not None and tuning.improved and tuning.version == version.number
    return has_made_it or (job is not None and job.active)


def _ask_options(store: Store, version: Version, last: Job | None) -> dict[str, Any]:
    fields = st.container(horizontal=True, vertical_alignment="bottom")
    with fields:
        max_calls = optional_number_box(
            "Most calls",
            0,
            None,
            last.limits.get("max_calls") if last else None,
            step=100,
            placeholder="No cap",
            key=f"most calls {version.judge}",
            width=200,
        )
        with st.popover("Writer", icon=":material/edit_note:"):
            was_off = last is not None and last.limits.get("revisions") == 0
            revises = st.checkbox(
                "Let a model write rules for the prompt", not was_off, key=f"revises {version.judge}"
            )
            writer = _ask_writer(store, version) if revises else {}
        limits = ask_limits(store, tuning_subject(version, asks_its_model=not writer))
    options: dict[str, Any] = {**asdict(limits), **writer, "max_calls": max_calls}
    if not revises:
        options["revisions"] = 0
    return options


def _ask_writer(store: Store, version: Version) -> dict[str, Any]:
    """Return the options that name a writer, or none if it is the judge's own model."""
    spec = JudgeSpec.of(version.spec)
    typed = writer_fields(store, spec, draft_key("writer", version.judge, spec.model, spec.base_url or ""))
    if not typed["model"] or all(value == (getattr(spec, name) or "") for name, value in typed.items()):
        return {}
    return {"writer": typed.pop("model")} | {f"writer_{name}": value for name, value in typed.items()}


def _show_outcome(tuning: Tuning, version: Version) -> None:
    if tuning.version != version.number and not tuning.stopped:
        st.caption(f"The last tuning was of version {tuning.old_version}, and the judge has changed since.")
        return
    show_blocks(outcome_blocks(tuning))
    if tuning.improved:
        with st.expander("What changed", expanded=True):
            st.code(tuning.diff, language="diff", wrap_lines=True)


@st.fragment(run_every=2)
def _watch_chart(store: Store, version: Version) -> None:
    _, tuning = latest_tuning(store, version)
    if tuning:
        show_chart(_progress_chart(tuning.steps), key="tuning so far")


def _progress_chart(steps: Sequence[Step]) -> Any:
    """A line for each candidate, which ends where it was dropped."""
    by_candidate = defaultdict(list)
    for step in steps:
        by_candidate[step.candidate].append(step)
    start, leader = steps[0].candidate, max(steps, key=lambda step: (step.traces, step.score)).candidate
    colours = {leader: ACCENT, start: SECOND}
    titles = {leader: f"Best: {leader}", start: start}
    first_other = next((name for name in by_candidate if name not in titles), None)
    figure = go.Figure()
    for name, scored in by_candidate.items():
        figure.add_scatter(
            x=[step.calls for step in scored],
            y=[step.score for step in scored],
            text=[f"{chart_text(name)}<br>{step.score:.2f} on {step.traces:,} traces" for step in scored],
            hoverinfo="text",
            name=chart_text(titles.get(name, "Other candidates")),
            legendgroup=titles.get(name, "others"),
            showlegend=name in titles or name == first_other,
            mode="lines+markers",
            line={"color": colours.get(name, MUTED), "width": 3 if name in colours else 1},
            marker={"size": 10 if name in colours else 6},
        )
    lowest = min(1, *(step.score for step in steps))
    return figure.update_layout(
        height=340,
        showlegend=True,
        xaxis={"title": "Calls so far", "rangemode": "tozero"},
        yaxis={"title": "TPR + TNR (1 is guessing)", "range": [lowest - 0.05, 2.05]},
    )
