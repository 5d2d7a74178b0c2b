"""The Backup and privacy page."""

from collections.abc import Callable

import streamlit as st

from workbench.app.session import own_project
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.long_writes import write_to_the_end
from workbench.app.widgets.text import literal, user_errors
from workbench.core.plain import counted
from workbench.reports.document import Table
from workbench.store.db.database import Store
from workbench.workflows.admin.backups import backup, list_backups
from workbench.workflows.admin.deleting import delete_batch, plan_deletion
from workbench.workflows.admin.restoring import WHAT_STAYS, holds_work, replace_with_backup, restore_warnings
from workbench.workflows.data.listing import list_batches, list_judges, list_modes
from workbench.workflows.judges.removing import remove_judge
from workbench.workflows.labelling.retracting import list_labellers, withdraw_labels


def show(store: Store) -> None:
    done = st.session_state.pop("upkeep done", None)
    if done:
        st.success("\n\n".join(map(literal, done.splitlines())))
    st.subheader("Back up", anchor=False)
    st.write("People can go on labelling meanwhile. The copy opens as a project of its own.")
    if st.button("Take a backup"):
        _carry_out(store, "Taking a backup", lambda: f"Backed up to {backup(store)}")
    for part in (_restore, _delete_batch, _withdraw_labels, _remove_judge):
        with user_errors():
            part(store)


def _restore(store: Store) -> None:
    st.subheader("Restore a backup", anchor=False)
    if own_project():
        st.write("The demo is thrown away when the app stops, so restore in your own project.")
        return
    folders = {folder.name: str(folder) for folder in list_backups(store)}
    hint = "Choose one, or type the path of its folder"
    chosen = st.selectbox("Backup to restore", folders, index=None, placeholder=hint, accept_new_options=True)
    if not chosen:
        return
    source = folders.get(chosen, chosen)
    for warning in restore_warnings(store, source):
        st.warning(literal(warning), icon=":material/warning:")
    is_sure = True
    if holds_work(store):
        st.write(f"The present work is backed up first, so you can undo this. {WHAT_STAYS}")
        is_sure = st.checkbox(f"Replace everything in this project with {literal(chosen)}")
    if st.button("Restore", type="primary", disabled=not is_sure):
        _carry_out(store, f"Restoring {chosen}", lambda: replace_with_backup(store, source).in_words)


def _delete_batch(store: Store) -> None:
    st.subheader("Delete a batch", anchor=False)
    names = [batch.name for batch in list_batches(store)]
    batch = st.selectbox("Batch to delete", names, index=None, placeholder="See what depends on a batch")
    if batch:
        plan = plan_deletion(store, batch)
        show_blocks([Table(("To be deleted", ""), plan.rows)])
        st.caption(plan.what_stays)
        typed = st.text_input("This cannot be undone. Type the batch's name to go on.", key=f"delete {batch}")
        if st.button("Delete for good", type="primary", disabled=typed.strip() != batch):
            _carry_out(store, f"Deleting {batch}", lambda: f"Deleted {delete_batch(store, batch).batch}.")


def _withdraw_labels(store: Store) -> None:
    st.subheader("Withdraw a labeller's labels", anchor=False)
    given = {
        f"{name}: {counted(n, 'label')} for {mode.name}": (mode.name, name)
        for mode in list_modes(store)
        for name, n in list_labellers(store, mode.name).items()
    }
    chosen = st.selectbox("Labels to withdraw", given, index=None, placeholder="As after a wrong import")
    if chosen:
        st.caption(
            "They stop counting. Traces keep their parts and judges their examples. Validations may go stale."
        )
        if st.button("Withdraw them", type="primary"):
            mode, labeller = given[chosen]
            _carry_out(
                store,
                f"Withdrawing the labels of {labeller} for {mode}",
                lambda: f"Withdrew {counted(withdraw_labels(store, mode, labeller), 'label')}.",
            )


def _remove_judge(store: Store) -> None:
    st.subheader("Remove a judge", anchor=False)
    names = [version.judge for version in list_judges(store)]
    judge = st.selectbox("Judge to remove", names, index=None, placeholder="One made by mistake")
    if judge:
        st.caption("Its versions, verdicts and validations go for good. The log of the test split stays.")
        if st.button("Remove for good", type="primary"):

            def work() -> str:
                remove_judge(store, judge)
                return f"Removed {judge}."

            _carry_out(store, f"Removing {judge}", work)


def _carry_out(store: Store, title: str, work: Callable[[], str]) -> None:
    st.session_state["upkeep done"] = write_to_the_end(store, title, work)
    st.rerun()
