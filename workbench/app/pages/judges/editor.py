"""Editing a judge. Saving makes its next version."""

from typing import Any

import streamlit as st

from workbench.app.navigation import next_step
from workbench.app.pages.judges import members, prompt, suggestion
from workbench.app.pages.judges.rules import rule_fields
from workbench.app.pages.judges.saving import save
from workbench.app.widgets.edits import Edit
from workbench.app.widgets.text import user_errors
from workbench.judges.description import described
from workbench.judges.kinds import judge_for
from workbench.judges.spec import JudgeSpec
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.workflows.judges.dev_figures import DevResult


def show(store: Store, result: DevResult) -> None:
    judge = judge_for(result.version.spec)
    if judge.spec.rubric:
        next_step("scores", "Change the scorer or its threshold")
        return
    if not (judge.members or judge.settings & {"template", "keywords"}):
        st.caption("To change this judge, add it again from Python or the command line.")
        st.code(judge.spec.source or described(judge.spec))
        return
    edit = Edit(f"judge {result.version.judge}", result.version, _in_words)
    if "template" in judge.settings:
        suggestion.show(store, result, edit)
    above_the_buttons = st.container()
    with st.container(horizontal=True):
        wants_to_save = st.button("Save as a new version", type="primary")
        st.button("Discard changes", on_click=edit.close)
    with above_the_buttons, user_errors():
        changes = _fields(store, edit.base, edit.key)
        if edit.may_save(changes) and wants_to_save:
            if save(store, edit, changes):
                st.rerun()
            st.info("Nothing has changed, so there is no new version.")


def _fields(store: Store, version: Version, key: str) -> dict[str, Any]:
    judge = judge_for(version.spec)
    if "template" in judge.settings:
        return prompt.fields(store, version, key)
    if not judge.members:
        return rule_fields(judge.spec, key)
    fields = members.cascade_fields if judge.spec.bands else members.panel_fields
    changes = fields(store, version.mode, version, key)
    st.caption("Saving fits it again, with the present labels and each member's current version.")
    return changes


def _in_words(version: Version) -> str:
    spec = JudgeSpec.of(version.spec)
    if not spec.members:
        return f"Version {version.number}\n{described(spec)}"
    # Only what can be edited here: the fitted weights and the members' own settings would bury it.
    lines = [f"Version {version.number}", *(f"Member: {member.judge}" for member in spec.members)]
    if spec.dear_limit is not None:
        lines.append(f"Most traces for the dear judge: {spec.dear_limit:.0%}")
    return "\n".join(lines)
