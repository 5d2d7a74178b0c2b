"""Editing a judge. Saving makes its next version."""

from typing import Any

import streamlit as st

from workbench.app.navigation import next_step
from workbench.app.pages.judges import members, prompt, suggestion
from workbench.app.pages.judges.rules import rule_fields
from workbench.app.widgets.drafts import draft_key, forget
from workbench.app.widgets.text import user_errors
from workbench.judges.description import described
from workbench.judges.kinds import judge_for
from workbench.judges.spec import JudgeSpec
from workbench.store.db.database import Store
from workbench.workflows.judges.dev_figures import DevResult
from workbench.workflows.judges.editing import add_judge


def show(store: Store, result: DevResult) -> None:
    version, spec = result.version, JudgeSpec.of(result.version.spec)
    key = draft_key("judge", version.id)
    changes: dict[str, Any]
    if spec.rubric:
        next_step("scores", "Change the scorer or its threshold")
        return
    judge = judge_for(spec)
    if "template" in judge.settings:
        suggestion.show(store, result, key)
        changes = prompt.fields(store, version, key)
    elif "keywords" in judge.settings:
        changes = rule_fields(spec, key)
    elif judge.members:
        fields = members.cascade_fields if spec.bands else members.panel_fields
        changes = fields(store, version.mode, version, key)
        st.caption("Saving fits it again, with the present labels and each member's current version.")
    else:
        st.caption("To change this judge, add it again from Python or the command line.")
        st.code(spec.source or described(spec))
        return
    with st.container(horizontal=True):
        save = st.button("Save as a new version", type="primary")
        st.button("Discard changes", on_click=forget, args=(key,))
    if save:
        with user_errors():
            if add_judge(store, version.judge, **changes).id == version.id:
                st.info("Nothing has changed, so there is no new version.")
            else:
                forget(key)
                st.rerun()
