"""Agreement: between the experts, and between them and the judges."""

import streamlit as st

from workbench.app.address import remember
from workbench.app.navigation import go_to, next_step
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.pickers import pick_mode
from workbench.reports.agreement import CONFLICTS, PAIRS, agreement_sections
from workbench.store.db.database import Store
from workbench.workflows.labelling.agreement import agreement

_PAIRS_IN_VIEW = 6


def show(store: Store) -> None:
    st.write("Experts who often disagree on the same traces need a clearer definition.")
    mode = pick_mode(store)
    result = agreement(store, mode.name)
    for section in agreement_sections(result):
        st.header(section.title, anchor=False)
        long = section.title == PAIRS and len(result.pairs) > _PAIRS_IN_VIEW
        with st.expander(f"{len(result.pairs):,} pairs of labellers") if long else st.container():
            show_blocks(section.blocks)
        waiting = section.title == CONFLICTS and result.conflicts.waiting
        if waiting and st.button("Adjudicate the conflicts", type="primary"):
            remember("Queue", "Adjudication")
            go_to("label")
    if not result.shared:
        st.caption(
            f"Once several people label, {mode.overlap:.0%} of traces go to "
            f"{mode.labellers_per_overlap} of them, blind to each other. Set that share under Failure modes."
        )
        next_step("invites", "Invite another expert")
