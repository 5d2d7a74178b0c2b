"""The form for a new judge."""

from typing import Any

import streamlit as st

from workbench.app.address import remember
from workbench.app.navigation import next_step
from workbench.app.pages.judges.fields import model_fields
from workbench.app.pages.judges.members import cascade_fields, panel_fields
from workbench.app.pages.judges.rules import rule_fields
from workbench.app.widgets.drafts import draft_key, forget, kept
from workbench.app.widgets.text import user_errors
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Mode
from workbench.core.names import checked_name
from workbench.judges.spec import RULE_MODEL, JudgeSpec
from workbench.store.db.database import Store
from workbench.workflows.data.listing import list_judges
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.judges.judge_files import import_judge

_MODEL, _RULES, _FILE, _RECORDED = "A model", "Keywords", "From a file", "Recorded verdicts"
_PANEL, _CASCADE = "Panel", "Cascade"


def form(store: Store, mode: Mode) -> None:
    kinds = [_MODEL, _RULES, _FILE, _RECORDED]
    if len(list_judges(store, mode.name)) > 1:
        kinds[2:2] = [_PANEL, _CASCADE]
    kind = st.segmented_control("Kind", kinds, default=_MODEL, required=True)
    if kind == _RECORDED:
        st.write("Verdicts that a judge gave elsewhere come in with their traces, as a column of the file.")
        next_step("data", "Import recorded verdicts")
        return
    draft = draft_key("new judge")
    name = st.text_input(
        "Name", placeholder="As in the file" if kind == _FILE else None, **kept(draft, "name")
    )
    file = None
    fields: dict[str, Any] = {}
    if kind == _FILE:
        file = st.file_uploader("A judge's TOML file", type="toml")
    elif kind == _RULES:
        fields = {"model": RULE_MODEL} | rule_fields(JudgeSpec(model=RULE_MODEL, scope=mode.scope), draft)
    elif kind == _PANEL:
        fields = panel_fields(store, mode.name, None, draft)
    elif kind == _CASCADE:
        fields = cascade_fields(store, mode.name, None, draft)
    else:
        fields = model_fields(store, JudgeSpec(model=""), draft)
        st.caption(
            "A chat model is asked for a critique and a verdict, with examples from train. A small local "
            "model is asked a short Yes/No question. You can read and change the prompt under **Edit**. "
            "Nothing is sent, and no key is needed, until you run it."
        )
    if st.button("Make the judge", type="primary", disabled=kind == _FILE and file is None):
        with user_errors():
            if file:
                version = import_judge(store, file.getvalue(), name=name or None, mode=mode.name)
            elif checked_name(name, "judge") in (other.judge for other in list_judges(store)):
                raise WorkbenchError(f"There is already a judge named {name!r}. Choose another name.")
            else:
                version = add_judge(store, name, mode.name, **fields)
            remember("Judge", version.judge)
            forget(draft)
            st.rerun()


dialog = st.dialog("New judge", width="medium")(form)
