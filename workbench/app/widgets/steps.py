"""Buttons and links that lead to the next step of the work."""

from collections.abc import Mapping

import streamlit as st

from workbench.app.address import remember
from workbench.app.navigation import go_to, next_step
from workbench.app.widgets.text import literal
from workbench.core.plain import counted
from workbench.store.db.database import Store
from workbench.workflows.labelling.failure_modes import mode_history
from workbench.workflows.status import Step


def step_button(
    step: Step, key: str, choices: Mapping[str, str | None] | None = None, *, with_reason: bool = False
) -> None:
    """`choices` are what the pickers on the step's page are set to."""
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button(step.action, key=key, type="primary", icon=":material/arrow_forward:")
        if with_reason:
            st.caption(literal(step.why))
    if pressed:
        remember("Queue", step.queue)
        for picker, choice in (choices or {}).items():
            if choice:
                remember(picker, choice)
        go_to(step.page)


def lead_to_labels(store: Store, mode: str, problem: str, split_label: str) -> None:
    """Say that a part of the split lacks labels, and link to relabelling or else to the Split tab."""
    awaiting = mode_history(store, mode).drift.awaiting
    if awaiting:
        st.info(f"The definition has changed, so {counted(awaiting, 'trace')} must be labelled again.")
        next_step("label", "Label them again")
    else:
        st.info(problem)
        next_step("split", split_label)
