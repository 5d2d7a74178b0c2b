"""Fitting a probability judge's threshold on dev."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from workbench.app.pages.judges.results import has_run
from workbench.app.widgets.charts import ACCENT, MUTED, SECOND, show_chart
from workbench.core.plain import TPR, tnr_title
from workbench.judges.spec import JudgeSpec
from workbench.store.db.database import Store
from workbench.workflows.judges.dev_figures import DevResult
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.judges.version_comparison import ThresholdFit, fit_threshold


def show(store: Store, result: DevResult) -> None:
    if not has_run(result):
        return
    judge, now = result.version.judge, JudgeSpec.of(result.version.spec).threshold
    st.caption(f"The judge fails a trace from a threshold up. It is now {now}. Changing it makes no calls.")
    inputs, chart = st.columns([2, 3], gap="large")
    with inputs:
        miss = st.number_input("Cost of a missed failure", 0.01, value=1.0, step=1.0)
        alarm = st.number_input("Cost of a false alarm", 0.01, value=1.0, step=1.0)
        percent = st.number_input(
            "Failures expected in production (%)",
            0.1,
            99.9,
            50.0,
            5.0,
            help="At 50% and equal costs, both rates weigh the same, which suits correcting a pass rate.",
        )
        fit = fit_threshold(
            store, judge, miss_cost=miss, false_alarm_cost=alarm, failure_rate=percent / 100, save=False
        )
        best = fit.best
        st.markdown(
            f"The cheapest threshold is **{best.threshold}**. On dev it catches {best.tpr:.0%} of failures "
            f"and passes {best.tnr:.0%} of good {result.scope}s."
        )
        if st.button("Use this threshold", type="primary", disabled=best.threshold == now):
            add_judge(store, judge, threshold=best.threshold)
            st.rerun()
    with chart:
        show_chart(_roc_chart(fit))


def _roc_chart(fit: ThresholdFit) -> Any:
    figure = go.Figure()
    figure.add_scatter(x=[1, 0], y=[0, 1], name="Chance", mode="lines", line={"color": MUTED, "dash": "dot"})
    figure.add_scatter(
        x=[1, *(point.tnr for point in fit.curve), 0],
        y=[0, *(point.tpr for point in fit.curve), 1],
        text=["above 1", *(point.threshold for point in fit.curve), 0],
        hovertemplate="Threshold %{text}<br>TPR %{y:.0%}, TNR %{x:.0%}<extra></extra>",
        name=f"ROC curve (area {fit.auc:.2f})",
        mode="lines",
        line={"color": ACCENT},
    )
    counts = fit.result.counts
    marks = {
        "Now": (counts.passes_confirmed / counts.passes, counts.failures_caught / counts.failures, MUTED, 17),
        "Cheapest": (fit.best.tnr, fit.best.tpr, SECOND, 11),
    }
    for name, (tnr, tpr, colour, size) in marks.items():
        figure.add_scatter(
            x=[tnr], y=[tpr], name=name, mode="markers", marker={"color": colour, "size": size}
        )
    return figure.update_layout(
        height=400,
        xaxis={"title": tnr_title(fit.result.scope), "range": [1.03, -0.03], "tickformat": ".0%"},
        yaxis={"title": TPR, "range": [-0.03, 1.03], "tickformat": ".0%"},
        legend={"orientation": "h", "y": 1.1},
    )
