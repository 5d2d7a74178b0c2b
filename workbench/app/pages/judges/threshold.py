"""Fitting the threshold of a judge's probabilities or scores on dev."""

from functools import partial
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from workbench.app.address import in_url
from workbench.app.pages.judges.results import has_run
from workbench.app.widgets.charts import ACCENT, MUTED, SECOND, show_chart
from workbench.app.widgets.notices import announce
from workbench.app.widgets.numbers import button_below, number_box
from workbench.core.plain import TPR, tnr_title
from workbench.judges.spec import JudgeSpec
from workbench.judges.thresholds import threshold_of
from workbench.store.db.database import Store
from workbench.workflows.judges.dev_figures import DevResult
from workbench.workflows.judges.thresholds import ThresholdFit, fit_threshold

_DIRECTIONS = {"As dev shows": None, "Higher": False, "Lower": True}


def show(store: Store, result: DevResult) -> None:
    if not has_run(result):
        return
    now = threshold_of(JudgeSpec.of(result.version.spec))
    st.caption(
        f"The judge now {now or 'has its scores as they were imported'}. Changing that makes no calls."
    )
    inputs, chart = st.columns([2, 3], gap="large")
    with inputs, button_below("Use this threshold", type="primary") as is_pressed:
        fit_on_dev = partial(fit_threshold, store, result.version.judge, **_ask_costs(result))
        fit = fit_on_dev(save=False)
        st.markdown(
            f"The cheapest threshold **{fit.threshold}**. On dev it catches {fit.best.tpr:.0%} of failures "
            f"and passes {fit.best.tnr:.0%} of good {result.scope}s."
        )
        if fit.threshold == now:
            st.caption("The judge already uses it.")
        elif is_pressed:
            announce(f"Saved. The judge now {fit_on_dev().threshold}.")
            st.rerun()
        with chart:
            show_chart(_roc_chart(fit))


def _ask_costs(result: DevResult) -> dict[str, Any]:
    miss = number_box("Cost of a missed failure", 0.01, None, 1.0, step=1.0, parameter="miss")
    alarm = number_box("Cost of a false alarm", 0.01, None, 1.0, step=1.0, parameter="alarm")
    percent = number_box(
        "Failures expected in production (%)",
        0.1,
        99.9,
        50.0,
        step=5,
        parameter="failures",
        help="At 50% and equal costs, both rates weigh the same, which suits correcting a pass rate.",
    )
    costs: dict[str, Any] = {"miss_cost": miss, "false_alarm_cost": alarm, "failure_rate": percent / 100}
    if result.has_scores:
        binding = in_url("Better scores", list(_DIRECTIONS), next(iter(_DIRECTIONS)))
        direction = st.radio("Better scores are", _DIRECTIONS, horizontal=True, **binding)
        costs["lower_is_better"] = _DIRECTIONS[direction]
    return costs


def _roc_chart(fit: ThresholdFit) -> Any:
    figure = go.Figure()
    figure.add_scatter(x=[1, 0], y=[0, 1], name="Chance", mode="lines", line={"color": MUTED, "dash": "dot"})
    figure.add_scatter(
        x=[1, *(point.tnr for point in fit.curve), 0],
        y=[0, *(point.tpr for point in fit.curve), 1],
        text=["that passes all", *(point.threshold for point in fit.curve), "that fails all"],
        hovertemplate="Threshold %{text}<br>TPR %{y:.0%}, TNR %{x:.0%}<extra></extra>",
        name=f"ROC curve (area {fit.auc:.2f})",
        mode="lines",
        line={"color": ACCENT},
    )
    counts, marks = fit.result.counts, {}
    if counts.passes and counts.failures:
        marks["Now"] = (
            counts.passes_confirmed / counts.passes,
            counts.failures_caught / counts.failures,
            MUTED,
            17,
        )
    marks["Cheapest"] = (fit.best.tnr, fit.best.tpr, SECOND, 11)
    for name, (tnr, tpr, colour, size) in marks.items():
        figure.add_scatter(
            x=[tnr], y=[tpr], name=name, mode="markers", marker={"color": colour, "size": size}
        )
    return figure.update_layout(
        height=400,
        xaxis={"title": tnr_title(fit.result.scope), "range": [1.03, -0.03], "tickformat": ".0%"},
        yaxis={"title": TPR, "range": [-0.03, 1.03], "tickformat": ".0%"},
    )
