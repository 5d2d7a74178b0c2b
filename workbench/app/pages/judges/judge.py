"""Make a judge, run it on dev, and tune it on its disagreements with the experts."""

from collections.abc import Sequence

import streamlit as st

from workbench.app.address import remember
from workbench.app.pages.judges import (
    all_judges,
    editor,
    history,
    members,
    new_judge,
    results,
    slices,
    stability,
    threshold,
    tune,
)
from workbench.app.widgets.pickers import pick_judge, pick_mode, pick_tab
from workbench.app.widgets.releases import release_bar
from workbench.app.widgets.run_panel import verdict_run_panel
from workbench.app.widgets.steps import lead_to_labels
from workbench.app.widgets.text import literal, user_errors
from workbench.core.labels import Mode
from workbench.judges.kinds import judge_for
from workbench.judges.protocol import PassFailJudge
from workbench.reports.runs import unseen_sentence
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.workflows.data.listing import list_judges
from workbench.workflows.judges.dev_figures import DevResult, dev_results
from workbench.workflows.judges.previews import unseen_parts


def show(store: Store) -> None:
    st.write("Tune a judge until it agrees with the experts on the dev traces. The test traces stay sealed.")
    mode_column, judge_column, button_column = st.columns([2, 2, 1], vertical_alignment="bottom")
    with mode_column:
        mode = pick_mode(store)
    judges = list_judges(store, mode.name)
    if not judges:
        st.subheader("Make the first judge")
        new_judge.form(store, mode)
        return
    with judge_column:
        version = pick_judge(store, mode)
    if button_column.button("New judge", icon=":material/add:", width="stretch"):
        new_judge.dialog(store, mode)
    judge = judge_for(version.spec)
    st.caption(literal(f"Version {version.number}. {judge.summary}"))
    result = dev_results(store, version.judge)
    if judge.members:
        members.show_state(store, result)
    if judge.can_run or result.has_threshold:
        release_bar(store, version.judge)
    else:
        _offer_editable(store, mode, judges)
    unseen = unseen_parts(store, version)
    if unseen:
        st.caption(f":material/visibility_off: {unseen_sentence(unseen)} You can add them under **Edit**.")
    if not result.judged + result.unjudged:
        problem = "There are no dev traces to try the judge on yet."
        lead_to_labels(store, mode.name, problem, "Split the labelled traces")
    elif judge.can_run:
        verdict_run_panel(store, version.judge, None)
    _show_tabs(store, version, judge, result)


def _offer_editable(store: Store, mode: Mode, judges: Sequence[Version]) -> None:
    by_name = {version.judge: judge_for(version.spec) for version in judges}
    editable = [name for name, judge in by_name.items() if judge.can_run and not judge.members]
    with st.container(horizontal=True):
        if editable:
            label = f"Tune {literal(editable[-1])} instead"
            st.button(label, type="primary", on_click=remember, args=("Judge", editable[-1]))
        if st.button("Write a prompt for a new judge", type="secondary" if editable else "primary"):
            new_judge.dialog(store, mode)


def _show_tabs(store: Store, version: Version, judge: PassFailJudge, result: DevResult) -> None:
    parts = {
        "Results": (results.show, True),
        "Members": (members.show, bool(judge.members)),
        "Edit": (editor.show, judge.can_run),
        "Tune": (tune.show, judge.shown_names is not None and result.judged + result.unjudged > 0),
        "Threshold": (threshold.show, result.has_threshold),
        "Versions": (history.show, True),
        "Slices": (slices.show, True),
        "Stability": (stability.show, bool(judge.endpoints)),
        "All judges": (all_judges.show, True),
    }
    shown = {title: part for title, (part, applies) in parts.items() if applies}
    first = "Tune" if "Tune" in shown and tune.is_in_hand(store, version) else "Results"
    title, tab = pick_tab(list(shown), first)
    with tab, user_errors():
        shown[title](store, result)
