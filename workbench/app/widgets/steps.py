"""The button that leads to the next step of the work."""

from collections.abc import Mapping

import streamlit as st

from workbench.app.navigation import page
from workbench.app.widgets.pickers import remember
from workbench.app.widgets.text import literal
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
        st.switch_page(page(step.page))
