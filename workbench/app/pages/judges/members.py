"""Choosing the members of a panel or a cascade, and what each of them does in it."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from workbench.app.address import remember
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.charts import ACCENT, MUTED, SECOND, show_chart
from workbench.app.widgets.drafts import kept
from workbench.app.widgets.numbers import optional_number_box
from workbench.app.widgets.text import literal
from workbench.calibration.confusion import Confusion
from workbench.judges.spec import JudgeSpec
from workbench.reports.combined_judges import fit_sentence, member_blocks
from workbench.reports.runs import calls_sentence
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.workflows.data.listing import list_judges
from workbench.workflows.judges.combining import CascadePoint, cascade_curve, reason_to_refit
from workbench.workflows.judges.dev_figures import DevResult
from workbench.workflows.judges.member_results import members_to_run


def show(store: Store, result: DevResult) -> None:
    spec = JudgeSpec.of(result.version.spec)
    show_blocks(member_blocks(spec))
    if spec.bands:
        st.subheader("Quality against cost")
        st.caption("To choose another point, set the most traces for the dear judge under **Edit**.")
        with st.spinner("Fitting on dev…"):
            curve = cascade_curve(store, result.version.judge)
        show_chart(_curve_chart(curve, result))


def show_state(store: Store, result: DevResult) -> None:
    st.caption(fit_sentence(result.is_cross_validated))
    reason = reason_to_refit(store, result.version)
    if reason:
        st.info(f"{literal(reason)} To fit it again, save it under **Edit**.", icon=":material/update:")


def panel_fields(store: Store, mode: str, version: Version | None, draft: str) -> dict[str, Any]:
    others, before = _choices(store, mode, version)
    chosen = st.multiselect(
        "Members",
        others,
        list(filter(None, before)),
        placeholder="Two judges or more",
        **kept(draft, f"panel {mode}"),
    )
    st.caption("Every member judges each trace. Their weights are fitted on dev, with no call.")
    _offer_runs(store, chosen)
    return {"panel": chosen}


def cascade_fields(store: Store, mode: str, version: Version | None, draft: str) -> dict[str, Any]:
    others, before = _choices(store, mode, version)
    chosen = []
    for column, title, judge in zip_longest(st.columns(2), ("Cheap judge", "Dear judge"), before):
        index = others.index(judge) if judge else None
        chosen.append(column.selectbox(title, others, index, **kept(draft, f"{title} {mode}")))
    limit = JudgeSpec.of(version.spec).dear_limit if version else None
    percent = optional_number_box(
        "Most traces for the dear judge (%)",
        0.0,
        100.0,
        limit and 100 * limit,
        step=5,
        placeholder="30, or more if the cascade needs it",
        **kept(draft, "dear share"),
    )
    st.caption("The cheap judge decides where dev shows it to be sure. The dear one is asked about the rest.")
    judges = list(filter(None, chosen))
    _offer_runs(store, judges)
    return {"cascade": judges, "dear_share": percent and percent / 100}


def _choices(store: Store, mode: str, version: Version | None) -> tuple[list[str], list[str | None]]:
    """List the judges that can be members, and those that are. One that was removed is None."""
    others = [other.judge for other in list_judges(store, mode) if other != version]
    members = JudgeSpec.of(version.spec).members if version else ()
    return others, [member.judge if member.judge in others else None for member in members]


def _offer_runs(store: Store, judges: Sequence[str]) -> None:
    for version, quote in members_to_run(store, judges):
        cost = calls_sentence(quote.calls, quote.cost)
        st.warning(literal(f"Run {version.judge!r} on dev first: {cost}"), icon=":material/play_arrow:")
        if st.button(f"Open {literal(version.judge)}", key=f"open {version.judge} {version.number}"):
            remember("Judge", version.judge)
            st.rerun()


def _curve_chart(curve: Sequence[CascadePoint], result: DevResult) -> Any:
    def quality(counts: Confusion) -> float:
        tpr = counts.failures_caught / max(counts.failures, 1)
        return tpr + counts.passes_confirmed / max(counts.passes, 1)

    *fits, dear_alone = curve
    hover = "%{x:.0%} to the dear judge<br>TPR + TNR %{y:.2f}<extra></extra>"
    figure = go.Figure()
    figure.add_scatter(
        x=[0, 1],
        y=[quality(dear_alone.counts)] * 2,
        name="The dear judge alone",
        mode="lines",
        line={"color": MUTED, "dash": "dot"},
    )
    figure.add_scatter(
        x=[point.dear_share for point in fits],
        y=[quality(point.counts) for point in fits],
        name="Cascades, cross-validated",
        mode="lines+markers",
        line={"color": ACCENT},
        hovertemplate=hover,
    )
    figure.add_scatter(
        x=[(result.asked_dear or 0) / max(result.judged, 1)],
        y=[quality(result.counts)],
        name="This version",
        mode="markers",
        marker={"color": SECOND, "size": 14},
        hovertemplate=hover,
    )
    return figure.update_layout(
        height=380,
        xaxis={"title": "Traces put to the dear judge", "range": [-0.03, 1.03], "tickformat": ".0%"},
        yaxis={"title": "TPR + TNR (2 is perfect)", "tickformat": ".2f"},
    )
