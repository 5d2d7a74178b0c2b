"""Set up a comparison of systems, and run its judge."""

from functools import partial
from typing import Any, Unpack

import streamlit as st

from workbench.app.address import remember
from workbench.app.navigation import next_step
from workbench.app.pages.judges.fields import effort_field, tell_if_key_cleared
from workbench.app.pages.pairs.pair_widgets import PICKER, pick_comparison
from workbench.app.widgets.drafts import draft_key, forget, kept
from workbench.app.widgets.edits import Edit
from workbench.app.widgets.notices import announce
from workbench.app.widgets.run_panel import Backlog, Run, run_panel
from workbench.app.widgets.text import literal, user_errors
from workbench.app.widgets.uploads import as_files
from workbench.core.errors import WorkbenchError
from workbench.core.plain import counted
from workbench.core.users import Role
from workbench.judges.description import described
from workbench.judges.kinds import pair_judge_for
from workbench.judges.spec import MAX_EXAMPLES, JudgeSpec
from workbench.models.options import RunKeywords
from workbench.pairwise.orders import Order
from workbench.pairwise.schedule import Schedule
from workbench.prompts.pairs import DEFAULT_CRITERIA, DEFAULT_TEMPLATES
from workbench.store.db.database import Store
from workbench.store.pairs.comparisons import Comparison
from workbench.workflows.data.listing import list_batches
from workbench.workflows.pairs.comparing import plan_comparison, run_comparison
from workbench.workflows.pairs.comparisons import set_up_comparison
from workbench.workflows.pairs.listing import compared_systems, list_comparisons
from workbench.workflows.runs.background import subject_of
from workbench.workflows.runs.run import RunPlan

_ORDERS = {
    Order.AGREE: "Both orders, and a win needs both",
    Order.BOTH: "Both orders, each a match",
    Order.RANDOM: "One order, at random",
}
_SCHEDULES = {
    Schedule.ALL: "Every system meets every other",
    Schedule.BASELINE: "Each meets the baseline",
    Schedule.SAMPLE: "Every two meet on a sample of questions",
}
_MEANINGS = {True: "They mean the same: keep the labels", False: "They mean something new: label again"}


def show(store: Store) -> None:
    st.write("Is the new system better? A judge reads two answers to each question, and picks the better.")
    if not list_comparisons(store):
        _form(store, None, [])
        return
    comparison = pick_comparison(store)
    systems = compared_systems(store, comparison.name)
    questions = counted(max(systems.values(), default=0), "question")
    st.text(f"{', '.join(systems)}, on {questions}. Judge: {comparison.judge['model']}.")
    st.caption(f"{_SCHEDULES[comparison.schedule]}. {_ORDERS[comparison.order]}.")
    _run(store, comparison)
    with st.expander("Add a system, or change the judge"):
        _form(store, comparison, list(systems))
    with st.expander("Start another comparison"):
        _form(store, None, [])


def _run(store: Store, comparison: Comparison) -> None:
    def plan(store: Store, **options: Unpack[RunKeywords]) -> RunPlan:
        ahead = plan_comparison(store, comparison.name, **options)
        return RunPlan(ahead.showings, ahead.to_judge, ahead.causes, ahead.calls, ahead.cost, ahead.unasked)

    workflow = partial(run_comparison, comparison=comparison.name)
    judge = pair_judge_for(comparison.judge)
    subject = subject_of(
        f"compare {comparison.id} {comparison.name}", judge.spec, f"comparison {comparison.name}"
    )
    run = Run(subject, judge, workflow, plan)
    ahead = run_panel(store, run, "Run the judge", backlog=Backlog("verdict", "to get", "are in"))
    if ahead and (ahead.to_judge < ahead.total or not ahead.total):
        next_step("leaderboard", "See the leaderboard")


def _form(store: Store, before: Comparison | None, systems: list[str]) -> None:
    taken = [comparison.name for comparison in list_comparisons(store)]
    key, edit = draft_key("new comparison"), None
    if before:
        edit = Edit(f"comparison {before.name}", (before, systems), _in_words)
        key, (before, systems) = edit.key, edit.base
    # Outside the form, so that each file and batch gets a box for its name at once.
    uploads = st.file_uploader(
        "Outputs: one file for each system, answering the same questions",
        accept_multiple_files=True,
        help="Any file that the Data page reads, or AlpacaEval's or flexeval's outputs.",
        key=f"{key} files",
    )
    batches = [batch.name for batch in list_batches(store)]
    if batches:
        batches = st.multiselect("Or batches that you have imported", batches, key=f"{key} batches")
    with st.form(key, border=False):
        file_names = [_name_field(upload.name, f"{key} file {upload.file_id}") for upload in uploads]
        settings: dict[str, Any] = {
            "batches": [(_name_field(batch, f"{key} batch {batch}"), batch) for batch in batches]
        }
        name = (
            before.name
            if before
            else st.text_input("Name of the comparison", placeholder="New prompt against old")
        )
        settings |= _judge_fields(store, before, key)
        with st.expander("Who meets whom"):
            settings |= _schedule_fields(before, systems)
        if edit:
            may_save = edit.may_save(settings | {"uploads": uploads})
            submitted = st.form_submit_button("Save") and may_save
        else:
            submitted = st.form_submit_button("Set up the comparison", type="primary")
    if submitted:
        with user_errors(), as_files(uploads) as paths:
            if not before and " ".join(name.split()) in taken:
                raise WorkbenchError("A comparison has that name already. Choose another.")
            files = list(zip(file_names, paths, strict=True))
            saved = set_up_comparison(store, files, name=name, **settings)
            if before:
                tell_if_key_cleared(JudgeSpec.of(before.judge), JudgeSpec.of(saved.judge))
            forget(key)
            remember(PICKER, saved.name)
            announce("Saved the comparison.")
            st.rerun()


def _in_words(stored: tuple[Comparison, list[str]]) -> str:
    comparison, systems = stored
    lines = [
        f"Systems: {', '.join(systems)}",
        f"{_SCHEDULES[comparison.schedule]}. {_ORDERS[comparison.order]}.",
        f"Baseline: {comparison.baseline}. Questions in a sample: {comparison.sample}.",
        f"Criteria: {comparison.criteria}",
        f"Examples: {len(comparison.examples)}",
        described(JudgeSpec.of(comparison.judge)),
    ]
    return "\n".join(lines)


def _name_field(source: str, key: str) -> str:
    label = literal(f"System's name for {source}")
    return st.text_input(
        label, key=key, placeholder="Leave empty to go by its model column, or by this name"
    ).strip()


def _judge_fields(store: Store, before: Comparison | None, key: str) -> dict[str, Any]:
    spec, criteria, shown = JudgeSpec(model=""), DEFAULT_CRITERIA, 0
    if before:
        spec, criteria, shown = JudgeSpec.of(before.judge), before.criteria, len(before.examples)
    model = st.text_input(
        "Judge",
        spec.model,
        placeholder="openai:gpt-6-luna",
        help="openai:ID, anthropic:ID or hf:ID. With no key: overlap (words shared with the reference).",
        **kept(key, "model"),
    )
    criteria = st.text_area("What makes an answer better?", criteria, height=68, **kept(key, "criteria"))
    same_meaning = None
    if before:
        same_meaning = st.selectbox(
            "If you changed those words",
            list(_MEANINGS),
            None,
            _MEANINGS.__getitem__,
            placeholder="Say what they mean for the experts' labels",
        )
    with st.expander("More about the judge"):
        locked = store.user.role is not Role.OWNER
        is_weighted = spec.answers == "probability"
        template = "" if spec.template in DEFAULT_TEMPLATES.values() else spec.template
        fields: dict[str, Any] = {
            "weighted": st.checkbox("Weigh each preference by the model's probabilities", is_weighted),
            "allow_self_judging": st.checkbox("Let a model judge its own answers", spec.allow_self_judging),
            "base_url": st.text_input("Base URL", spec.base_url or "", disabled=locked),
            "key_env": st.text_input("Variable that holds the key", spec.key_env or "", disabled=locked),
            "reasoning_effort": effort_field(spec),
            "template": st.text_area(
                "Your own prompt",
                template,
                placeholder="{{ question }} {{ answer_a }} {{ answer_b }}",
                **kept(key, "template"),
            ),
        }
        if before:
            fields["examples"] = st.number_input(
                "Labelled train pairs to show as examples", 0, MAX_EXAMPLES, shown
            )
    # Only what was changed, so that a URL does not follow the judge to another provider.
    was = dict(spec) | {"template": template, "base_url": spec.base_url or "", "key_env": spec.key_env or ""}
    was |= {"weighted": is_weighted, "examples": shown}
    fields["model"] = model.strip()
    changed = {name: value for name, value in fields.items() if value != was[name]}
    return changed | {"criteria": criteria, "same_meaning": same_meaning}


def _schedule_fields(before: Comparison | None, systems: list[str]) -> dict[str, Any]:
    schedule, order, sample = Schedule.ALL, Order.AGREE, 100
    if before:
        schedule, order, sample = before.schedule, before.order, before.sample
    fields: dict[str, Any] = {
        "schedule": st.selectbox(
            "Schedule", _SCHEDULES, [*_SCHEDULES].index(schedule), _SCHEDULES.__getitem__
        ),
        "order": st.selectbox("Order of the answers", _ORDERS, [*_ORDERS].index(order), _ORDERS.__getitem__),
        "sample": st.number_input("Questions in a sample", 1, value=sample),
    }
    if before and before.baseline in systems:
        fields["baseline"] = st.selectbox("Baseline", systems, systems.index(before.baseline))
    else:
        st.caption("The first system is the baseline. You can change that before anything is judged.")
    fields["by_row_order"] = st.checkbox("The files have no ids or questions: join them by row order")
    return fields
