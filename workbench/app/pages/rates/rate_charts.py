"""Charts of pass rates over time, and of width against labels."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from workbench.app.widgets.charts import ACCENT, MUTED, SECOND, column_label, error_bars, marker_sizes
from workbench.calibration.pass_rate import PassRate, observed_over_whole
from workbench.calibration.planning import MOST_LABELS, Lever, Plan
from workbench.core.estimate import Estimate, Statistic
from workbench.core.plain import with_interval
from workbench.reports.planning import LEVERS
from workbench.reports.trends import version_changes

_FROM = 30  # labels; the far wider intervals before that would flatten the rest
_STROKES = {
    Lever.AUDIT_LABELS: (ACCENT, "solid"),
    Lever.TEST_LABELS: (SECOND, "solid"),
    Lever.TEST_PASSES: (SECOND, "dash"),
    Lever.TEST_FAILURES: (SECOND, "dot"),
    Lever.JUDGED_TRACES: (MUTED, "solid"),
}


def trend_chart(trend: Sequence[PassRate]) -> Any:
    figure = go.Figure(
        [
            _series("Pass rate", [rate.pass_rate for rate in trend], ACCENT, shift=0),
            _series(
                "Observed by the judge",
                [observed_over_whole(rate.evidence) for rate in trend],
                MUTED,
                shift=0.06,
            ),
        ]
    )
    for index in version_changes(trend):
        label = f"Judge version {trend[index].version}"
        figure.add_vline(index - 0.5, line={"color": SECOND, "dash": "dot"}, annotation_text=label)
    ticks = {"tickvals": list(range(len(trend))), "ticktext": [column_label(rate.batch) for rate in trend]}
    xaxis = ticks | {"range": [-0.5, len(trend) - 0.5], "zeroline": False}
    return figure.update_layout(height=360, xaxis=xaxis, yaxis={"tickformat": ".1~%"})


def width_chart(plan: Plan) -> Any:
    figure = go.Figure()
    for option in plan.options:
        colour, dash = _STROKES[option.lever]
        curve = [
            (more, 100 * width)
            for more, width in option.curve
            if min(option.more or _FROM, _FROM) <= more <= max(option.more or 0, MOST_LABELS)
        ]
        figure.add_scatter(
            x=[more for more, _ in curve],
            y=[width for _, width in curve],
            name=LEVERS[option.lever].capitalize(),
            mode="lines",
            line={"color": colour, "dash": dash},
            hovertemplate="%{x:,} more: %{y:.1f} points",
        )
    figure.add_hline(100 * plan.target_width, line={"color": MUTED, "width": 1}, annotation_text="Target")
    return figure.update_layout(
        height=400,
        showlegend=True,
        xaxis={"type": "log", "title": "How many more", "dtick": 1, "tickformat": ","},
        yaxis={"title": "Width of the interval, in points", "rangemode": "tozero"},
    )


def _series(name: str, rates: Sequence[Statistic], colour: str, shift: float) -> Any:
    known = {index + shift: rate for index, rate in enumerate(rates) if isinstance(rate, Estimate)}
    return go.Scatter(
        name=name,
        x=list(known),
        y=[rate.value for rate in known.values()],
        error_y=error_bars(known.values()),
        mode="markers",
        marker={
            "color": colour,
            "size": marker_sizes(known.values(), 10),
            "opacity": 1,
            "line": {"width": 0},
        },
        hovertext=[with_interval(rate) for rate in known.values()],
        hoverinfo="text",
    )
