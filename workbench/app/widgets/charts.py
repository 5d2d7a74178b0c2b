"""Plotly charts in the app's style."""

from collections.abc import Collection
from html import escape
from textwrap import wrap
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from workbench.app.address import here
from workbench.core.estimate import Bound, Estimate
from workbench.core.plain import with_interval
from workbench.reports.document import Intervals, axis_range

# Readable on both the light and the dark background.
ACCENT = "#1a9488"
SECOND = "#d9822b"
MUTED = "#8792a0"
_LINE_LENGTH = 18
_LONGEST_NAME = 54


def chart_text(text: str) -> str:
    """Escape a label, since Plotly reads tags and entities in it."""
    return escape(text, quote=False)


def row_label(name: str) -> str:
    """Fit a name beside an axis, on a phone too: on short lines, less its middle if it is very long."""
    if len(name) > _LONGEST_NAME:
        half = _LONGEST_NAME // 2
        name = f"{name[:half]}…{name[-half:]}"
    return "<br>".join(map(chart_text, wrap(name, _LINE_LENGTH)))


def column_label(name: str) -> str:
    """Fit a name under an axis, where it may be turned on its side. Names of a series differ at the end."""
    if len(name) > _LINE_LENGTH + 1:
        name = f"…{name[-_LINE_LENGTH:]}"
    return chart_text(name)


def show_chart(figure: Any, *, key: str | None = None) -> None:
    figure.update_layout(margin={"l": 0, "r": 10, "t": 30, "b": 0}, dragmode=False)
    # Anchored at its foot, so that on a phone its further lines do not cover the plot.
    figure.update_layout(legend={"orientation": "h", "y": 1.02, "yanchor": "bottom"})
    figure.update_xaxes(autotickangles=[0, -45, -90])  # leaning right, the last labels would be dropped
    here().charts += 1  # Streamlit refuses two equal charts unless their keys differ
    st.plotly_chart(figure, key=key or f"chart {here().charts}", config={"displayModeBar": False})


def error_bars(estimates: Collection[Estimate]) -> dict[str, Any]:
    return {
        "array": [estimate.high - estimate.value for estimate in estimates],
        "arrayminus": [estimate.value - estimate.low for estimate in estimates],
        "width": 0,
    }


def marker_sizes(estimates: Collection[Estimate], size: int) -> list[int]:
    """Size the markers. A bound gets none, since it has no best guess."""
    return [0 if isinstance(estimate, Bound) else size for estimate in estimates]


def interval_chart(chart: Intervals) -> Any:
    """Draw a row for each estimate, from the top, with its figures written above it."""
    names = [row_label(name) for name, _ in chart.rows]
    estimates = [estimate for _, estimate in chart.rows]
    rows = list(range(len(names)))
    left, right = axis_range(chart)
    points = go.Scatter(
        x=[estimate.value for estimate in estimates],
        y=rows,
        error_x=error_bars(estimates) | {"thickness": 3},
        mode="markers+text",
        marker={"size": marker_sizes(estimates, 12), "color": ACCENT, "opacity": 1, "line": {"width": 0}},
        text=[with_interval(estimate, chart.spec) for estimate in estimates],
        textposition=[_beside(estimate.value, left, right) for estimate in estimates],
        textfont={"size": 14},
        hoverinfo="skip",
        cliponaxis=False,
    )
    most_lines = max(name.count("<br>") + 1 for name in names)
    tick_format = ".1~%" if chart.spec.endswith("%") else None
    return go.Figure(points).update_layout(
        height=70 + max(52, 20 * most_lines) * len(rows),
        xaxis={"range": [left, right], "tickformat": tick_format, "showgrid": True},
        yaxis={
            "tickvals": rows,
            "ticktext": names,
            "range": [len(rows) - 0.6, -0.6],
            "tickfont": {"size": 14},
            "showgrid": False,
            "zeroline": False,
        },
    )


def _beside(value: float, left: float, right: float) -> str:
    """Place a point's text so that it stays inside the chart."""
    along = (value - left) / (right - left)
    if along < 0.25:
        return "top right"
    if along > 0.75:
        return "top left"
    return "top center"
