"""How common each group is, and whether new groups still appear."""

from typing import Any

import plotly.graph_objects as go
import streamlit as st

from workbench.app.navigation import next_step
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.charts import ACCENT, chart_text, show_chart
from workbench.app.widgets.pickers import narrow_to_batch
from workbench.calibration.note_shares import Discovery
from workbench.reports.notes import discovery_blocks, share_blocks
from workbench.store.db.database import Store
from workbench.workflows.data.listing import list_batches
from workbench.workflows.notes.shares import note_shares


def show(store: Store) -> None:
    with st.container(width=320):
        batch = narrow_to_batch([batch.name for batch in list_batches(store)])
    shares = note_shares(store, batch)
    show_blocks(discovery_blocks(shares.discovery))
    with st.container(horizontal=True, vertical_alignment="center"):
        if shares.groups:
            next_step("promotion", "Make a failure mode of a group")
        next_step("read", "Read more traces")
    show_blocks(share_blocks(shares, chart=True))
    if shares.discovery.first_seen:
        st.subheader("Do new groups still appear?", anchor=False)
        show_chart(_curve(shares.discovery))


def _curve(discovery: Discovery) -> Any:
    read_at = [at for _, at in discovery.first_seen]
    found = list(range(1, len(read_at) + 1))
    line = go.Scatter(
        x=[0, *read_at, discovery.read],
        y=[0, *found, found[-1]],
        line={"shape": "hv", "color": ACCENT, "width": 3},
        mode="lines",
        hoverinfo="skip",
    )
    names = [chart_text(name) for name, _ in discovery.first_seen]
    news = go.Scatter(
        x=read_at, y=found, text=names, mode="markers", marker={"color": ACCENT, "size": 9}, hoverinfo="text"
    )
    return go.Figure([line, news]).update_layout(
        height=280,
        showlegend=False,
        xaxis={"title": "Traces read at random", "rangemode": "tozero"},
        yaxis={"title": "Groups found", "rangemode": "tozero", "dtick": max(1, len(found) // 5)},
    )
