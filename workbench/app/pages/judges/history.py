"""A judge's versions: their dev rates, what changed, and whether it helped."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from workbench.app.address import in_url
from workbench.app.pages.judges.results import PAGE, show_case
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.charts import ACCENT, SECOND, error_bars, show_chart
from workbench.app.widgets.pickers import pick_filter, pick_page
from workbench.app.widgets.releases import confirm_release
from workbench.app.widgets.text import show_diff, user_errors
from workbench.core.estimate import Estimate
from workbench.core.plain import TPR, tnr_title
from workbench.formats.exports import file_name
from workbench.judges.description import described
from workbench.judges.kinds import judge_for
from workbench.judges.spec import JudgeSpec
from workbench.reports.dev_figures import comparison_blocks, rates_table
from workbench.reports.releases import releases_table
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.workflows.data.listing import list_judges
from workbench.workflows.judges.dev_figures import DevResult, judge_history, version_titles
from workbench.workflows.judges.judge_files import judge_toml
from workbench.workflows.judges.releasing import list_releases, release_state
from workbench.workflows.judges.version_comparison import changed_cases, compare_versions
from workbench.workflows.judges.versions import restore_judge


def show(store: Store, result: DevResult) -> None:
    current = result.version
    history = judge_history(store, current.judge)
    versions = [past.version for past in history]
    if sum(bool(past.judged) for past in history) > 1:
        show_chart(_chart(history))
    titles = version_titles(versions, release_state(store, current.judge))
    rates = zip(titles, (past.counts for past in history), strict=True)
    show_blocks([rates_table("Version", rates, result.scope)])
    _actions(store, versions, current)
    log = list_releases(store, current.judge)
    if log:
        with st.expander("Log of releases"):
            show_blocks([releases_table(log)])
    others = [other for other in list_judges(store, current.mode) if other.judge != current.judge]
    if len(versions) + len(others) > 1:
        _compare(store, versions, others, current)


def _actions(store: Store, versions: Sequence[Version], current: Version) -> None:
    with st.container(horizontal=True):
        if len(versions) > 1:
            with st.popover("Go back to a version", icon=":material/history:"):
                numbers = [version.number for version in reversed(versions) if version.id != current.id]
                number = st.selectbox("Version", numbers)
                st.caption("Its verdicts and validation come back with it. No version is lost.")
                if st.button("Make it current"):
                    restore_judge(store, current.judge, number)
                    st.rerun()
            with st.popover("Release another version", icon=":material/publish:"):
                number = st.selectbox("Version to release", numbers)
                confirm_release(store, current.judge, number, key="another")
        if judge_for(current.spec).can_run:
            toml = judge_toml(store, current.judge)
            st.download_button(
                "Export as TOML", toml, file_name(".toml", current.judge), icon=":material/download:"
            )


def _compare(store: Store, versions: Sequence[Version], others: Sequence[Version], current: Version) -> None:
    st.subheader("Compare two")
    later = {f"Version {version.number}": version for version in versions}
    earlier = later | {f"{version.judge}, version {version.number}": version for version in others}
    position = versions.index(current)
    left, right = st.columns(2)
    usual_old, usual_new = list(earlier)[position - 1 if position else 1], list(later)[position]
    old_title = left.selectbox("From", earlier, **in_url("From", list(earlier), usual_old, is_fixed=False))
    new_title = right.selectbox("To", later, **in_url("To", list(later), usual_new, is_fixed=False))
    old, new = earlier[old_title], later[new_title]
    with st.expander("What changed", expanded=old.judge == new.judge), st.container(height=300, border=False):
        show_diff(*(described(JudgeSpec.of(version.spec)) for version in (old, new)))
    with user_errors():
        change = compare_versions(store, new.judge, old.number, new.number, against=old.judge)
        show_blocks(
            comparison_blocks(
                change.overall, change.on_failures, change.on_good_answers, change.left_out, change.new.scope
            )
        )
        lists = {"broke": change.broke, "fixed": change.fixed}
        titles = {name: f"{name.title()} ({len(ids):,})" for name, ids in lists.items() if ids}
        chosen = pick_filter("Show the traces", titles) if titles else None
        if chosen:
            cases = st.container()
            start = pick_page(len(lists[chosen]), PAGE)
            for before, after in changed_cases(store, change, lists[chosen][start : start + PAGE]):
                with cases.container(border=True):
                    outcomes = [(old_title, before.outcome), (new_title, after.outcome)]
                    show_case(after, outcomes, change.new.scope)


def _chart(history: Sequence[DevResult]) -> Any:
    figure = go.Figure()
    lines = ((TPR, "tpr", ACCENT, -0.03), (tnr_title(history[0].scope), "tnr", SECOND, 0.03))
    for title, name, colour, shift in lines:
        pairs = [(past.version.number, getattr(past.counts, name)) for past in history]
        rates = {number + shift: rate for number, rate in pairs if isinstance(rate, Estimate)}
        figure.add_scatter(
            x=list(rates),
            y=[rate.value for rate in rates.values()],
            error_y=error_bars(rates.values()),
            name=title,
            mode="lines+markers",
            marker={"color": colour, "size": 9},
            hovertemplate="%{y:.1%}",
        )
    return figure.update_layout(
        height=280,
        xaxis={"title": "Version", "tickvals": [past.version.number for past in history]},
        yaxis={"range": [0, 1.03], "tickformat": ".0%"},
    )
