"""The form for a new judge."""

from typing import Any

import streamlit as st

from workbench.app.address import remember
from workbench.app.navigation import next_step
from workbench.app.pages.judges.fields import model_fields
from workbench.app.pages.judges.members import cascade_fields, panel_fields
from workbench.app.pages.judges.rules import rule_fields
from workbench.app.widgets.drafts import draft_key, forget, kept
from workbench.app.widgets.numbers import button_below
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
    file = st.file_uploader("A judge's TOML file", type="toml") if kind == _FILE else None
    with button_below(
        "Make the judge", type="primary", disabled=kind == _FILE and file is None
    ) as is_pressed:
        fields = {} if kind == _FILE else _fields(store, mode, kind, draft)
        if not is_pressed:
            return
        if file:
            version = import_judge(store, file.getvalue(), name=name or None, mode=mode.name)
        elif checked_name(name, "judge") in (other.judge for other in list_judges(store)):
            raise WorkbenchError(f"There is already a judge named {name!r}. Choose another name.")
        else:
            version = add_judge(store, name, mode.name, **fields)
        remember("Judge", version.judge)
        forget(draft)
        st.rerun()


def _fields(store: Store, mode: Mode, kind: str, draft: str) -> dict[str, Any]:
    if kind == _RULES:
        return {"model": RULE_MODEL} | rule_fields(JudgeSpec(model=RULE_MODEL, scope=mode.scope), draft)
    if kind == _PANEL:
        return panel_fields(store, mode.name, None, draft)
    if kind == _CASCADE:
        return cascade_fields(store, mode.name, None, draft)
    fields = model_fields(store, JudgeSpec(model=""), draft)
    st.caption(
        "A chat model is asked for a critique and a verdict, with examples from train. A small local "
        "model is asked a short Yes/No question. You can read and change the prompt under **Edit**. "
        "Nothing is sent, and no key is needed, until you run it."
    )
    return fields


dialog = st.dialog("New judge", width="medium")(form)
