"""Which version of a judge is released and which is a draft, and the button that releases one."""

import streamlit as st

from workbench.app.widgets.text import literal
from workbench.core.estimate import Undefined
from workbench.reports.releases import NOT_VALIDATED, release_sentence
from workbench.store.db.database import Store
from workbench.workflows.judges.releasing import has_judged, release_judge, release_state
from workbench.workflows.judges.validation import validation_of


def release_bar(store: Store, judge: str) -> None:
    """Say what is released, and offer to release the current version. A new judge must run first."""
    state = release_state(store, judge)
    if not (state.latest or has_judged(store, state.current)):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if state.released:
            st.badge(
                f"Version {state.released.number} is released", icon=":material/verified:", color="green"
            )
        if state.draft:
            st.badge(f"Version {state.draft.number} is a draft", icon=":material/edit:", color="orange")
        if state.released != state.current:
            with st.popover(f"Release version {state.current.number}", icon=":material/publish:"):
                confirm_release(store, judge, state.current.number, key="current")
        st.caption(literal(release_sentence(state.current.number, state.latest)), width="content")


def confirm_release(store: Store, judge: str, number: int, key: str) -> None:
    st.write(f"Batch runs and gates will use version {number}. Past batches keep their pass rates.")
    result = validation_of(store, judge, number)
    if isinstance(result, Undefined) or result.stale:
        st.warning(NOT_VALIDATED, icon=":material/warning:")
    # The key has the number, so that a click never releases a version that another tab has saved since.
    if st.button("Release it", key=f"release {key} {judge} {number}", type="primary"):
        release_judge(store, judge, number)
        st.rerun()
