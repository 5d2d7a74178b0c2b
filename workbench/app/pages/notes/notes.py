"""Notes: sort what readers wrote into groups, see which are common, and make failure modes of those."""

import streamlit as st

from workbench.app.pages.notes import editing, files, promotion, shares, sorting
from workbench.app.pages.notes.widgets import show_last_change
from workbench.app.widgets.pickers import stop_for
from workbench.app.widgets.text import user_errors
from workbench.core.users import Role
from workbench.store.db.database import Store
from workbench.workflows.data.listing import list_batches

_FOR_EVERYONE = {"Sort into groups": sorting.show, "Edit groups": editing.show}
_FOR_ORGANISERS = {
    "How common": shares.show,
    "Make a failure mode": promotion.show,
    "Spreadsheet": files.show,
}


def show(store: Store) -> None:
    is_labeller = store.user.role is Role.LABELLER
    if not list_batches(store):
        stop_for("There are no traces yet.", "data", "Import traces")
    show_last_change()
    shown = _FOR_EVERYONE if is_labeller else _FOR_EVERYONE | _FOR_ORGANISERS
    tabs = st.tabs(list(shown), key="step", on_change="rerun", bind="query-params")
    for tab, part in zip(tabs, shown.values(), strict=True):
        if tab.open:
            with tab, user_errors():
                part(store)
