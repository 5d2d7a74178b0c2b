"""Renaming, merging and removing a failure mode. Each shows first what depends on it."""

from collections.abc import Callable

import streamlit as st

from workbench.app.address import remember
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.text import literal
from workbench.core.labels import Mode
from workbench.core.users import Role
from workbench.reports.document import Paragraph, Table
from workbench.store.db.database import Store
from workbench.workflows.data.listing import list_modes
from workbench.workflows.labelling.failure_modes import (
    WHAT_A_REMOVAL_DOES,
    mode_dependants,
    remove_mode,
    rename_mode,
)
from workbench.workflows.labelling.merging_modes import merge_modes, plan_merge

Done = Callable[[str], None]  # takes what to tell the visitor


def show_changes(store: Store, mode: Mode, done: Done) -> None:
    show_blocks([Table((f"What depends on {mode.name}", ""), mode_dependants(store, mode.name).rows)])
    changes = {"Rename it": _rename, "Merge it into another": _merge, "Remove it": _remove}
    chosen = st.radio("What do you want to do?", list(changes), horizontal=True, key=f"change {mode.name}")
    if changes[chosen] is not _rename and store.user.role is not Role.OWNER:
        st.info("Only the project's owner can merge or remove a failure mode.")
        return
    changes[chosen](store, mode, done)


def _rename(store: Store, mode: Mode, done: Done) -> None:
    with st.form(f"rename {mode.name}", border=False):
        name = st.text_input("New name", mode.name, width=480)
        st.caption("All of the above follows it. Scripts and judge files can go on using the old name.")
        if st.form_submit_button("Rename", type="primary"):
            renamed = rename_mode(store, mode.name, name)
            remember("Failure mode", renamed.name)
            done(f"Renamed {mode.name} to {renamed.name}.")


def _merge(store: Store, mode: Mode, done: Done) -> None:
    others = [other.name for other in list_modes(store) if other.id != mode.id]
    if not others:
        st.info("There is no other failure mode to merge it into.")
        return
    into = st.selectbox("Merge into", others, index=None, placeholder="The one that stays", width=480)
    if into is None:
        return
    plan = plan_merge(store, mode.name, into)
    show_blocks([Table((f"What depends on {into}", ""), plan.target.rows), Paragraph(plan.outcome)])
    with st.container(border=True):
        st.caption("The merged definition. You can reword it afterwards.")
        st.text(plan.definition)
    if _confirmed(mode, "Merge for good"):
        merge_modes(store, mode.name, into)
        remember("Failure mode", into)
        done(f"Merged {mode.name} into {into}.")


def _remove(store: Store, mode: Mode, done: Done) -> None:
    st.write(WHAT_A_REMOVAL_DOES)
    if _confirmed(mode, "Remove for good"):
        remove_mode(store, mode.name)
        done(f"Removed {mode.name}.")


def _confirmed(mode: Mode, action: str) -> bool:
    question = f"This cannot be undone. Type **{literal(mode.name)}** to go on."
    typed = st.text_input(question, key=f"{action} {mode.name}", width=480)
    return st.button(action, type="primary", disabled=typed.strip() != mode.name)
