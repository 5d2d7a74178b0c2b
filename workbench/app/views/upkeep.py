"""The Backup and privacy page."""

import streamlit as st

from workbench.app.blocks import show_blocks
from workbench.app.text import literal
from workbench.reports.document import Table
from workbench.store.database import Store
from workbench.workflows.backups import backup
from workbench.workflows.deleting import delete_batch, plan_deletion
from workbench.workflows.listing import list_batches


def show(store: Store) -> None:
    st.title("Backup and privacy")
    st.subheader("Back up", anchor=False)
    st.write("People can go on labelling meanwhile. The copy opens as a project of its own.")
    if st.button("Take a backup"):
        st.success(literal(f"Backed up to {backup(store)}"))

    st.subheader("Delete a batch", anchor=False)
    if deleted := st.session_state.pop("deleted batch", None):
        st.success(literal(f"Deleted {deleted}."))
    names = [batch.name for batch in list_batches(store)]
    if batch := st.selectbox("Batch to delete", names, index=None, placeholder="See what depends on a batch"):
        plan = plan_deletion(store, batch)
        show_blocks([Table(("To be deleted", ""), plan.rows)])
        st.caption(plan.what_stays)
        typed = st.text_input("This cannot be undone. Type the batch's name to go on.", key=f"delete {batch}")
        if st.button("Delete for good", type="primary", disabled=typed.strip() != batch):
            st.session_state["deleted batch"] = delete_batch(store, batch).batch
            st.rerun()
