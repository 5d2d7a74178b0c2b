"""Making and changing a scorer on the Scores page."""

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from workbench.app.address import remember
from workbench.app.pages.judges.fields import effort_field, model_fields, tell_if_key_cleared
from workbench.app.widgets.drafts import draft_key, forget, kept
from workbench.app.widgets.edits import Edit
from workbench.app.widgets.long_writes import write_to_the_end
from workbench.app.widgets.notices import announce
from workbench.app.widgets.text import user_errors
from workbench.app.widgets.uploads import as_files
from workbench.core.errors import WorkbenchError
from workbench.core.names import checked_name
from workbench.formats.scores import read_examples
from workbench.judges.description import described
from workbench.judges.spec import JudgeSpec
from workbench.prompts.parts import PARTS, parts_in
from workbench.scoring.geval import MIN_MASS
from workbench.scoring.scale import Method
from workbench.store.db.database import Store
from workbench.store.scores import Scorer
from workbench.workflows.data.listing import list_batches
from workbench.workflows.scores.recorded_scores import import_scores
from workbench.workflows.scores.scorers import add_scorer, list_scorers

SCORER_PICKER = "Scorer"
_MODEL, _OVERLAP, _RECORDED = "Ask a model", "Overlap with the reference", "Import recorded scores"
_METHODS = {
    Method.RATING: "A rating, with a critique",
    Method.CATEGORY: "A category, with a critique",
    Method.GEVAL: "G-Eval: weighted by probability",
}


def new_scorer(store: Store) -> None:
    kind = st.segmented_control(
        "Kind of scorer", [_MODEL, _OVERLAP, _RECORDED], default=_MODEL, required=True
    )
    key = draft_key("new scorer")
    with st.form(key, border=False):
        name = st.text_input("Name", placeholder="Helpfulness", **kept(key, "name"))
        settings: dict[str, Any] = {"model": "overlap"}
        if kind == _MODEL:
            settings = _model_settings(store, JudgeSpec(model=""), key)
        elif kind == _RECORDED:
            settings = _recorded_settings(store)
        else:
            st.caption(
                "The share of words that an answer has in common with its reference. It needs no model."
            )
        submitted = st.form_submit_button("Make the scorer", type="primary")
    if submitted:
        with user_errors():
            name = checked_name(name, "scorer")
            if kind == _RECORDED:
                _import(store, name, settings)
            elif name in (scorer.name for scorer in list_scorers(store)):
                raise WorkbenchError(f"There is a scorer named {name!r} already. Choose another name.")
            else:
                _save(store, name, settings)
            remember(SCORER_PICKER, name)
            forget(key)
            st.rerun()


def edit_scorer(store: Store, scorer: Scorer) -> None:
    edit = Edit(f"scorer {scorer.name}", JudgeSpec.of(scorer.spec), described)
    with st.form(edit.key, border=False):
        settings = _model_settings(store, edit.base, edit.key)
        may_save = edit.may_save(settings)
        st.caption("A changed scorer scores afresh. Change it back, and its earlier scores return.")
        submitted = st.form_submit_button("Save")
    if submitted and may_save:
        with user_errors():
            saved = _save(store, scorer.name, settings)
            tell_if_key_cleared(edit.base, JudgeSpec.of(saved.spec))
            edit.close()
            announce("Saved the scorer.")
            st.rerun()


def only_rows(place: DeltaGenerator) -> dict[str, str] | None:
    column, _, wanted = place.text_input("Only the rows with", placeholder="criterion=tone").partition("=")
    return {column: wanted} if column else None


def _model_settings(store: Store, spec: JudgeSpec, key: str) -> dict[str, Any]:
    rubric = spec.rubric
    criteria, method_index, scale, min_mass = "", None, "", MIN_MASS
    if rubric:
        criteria, scale, min_mass = rubric.criteria, str(rubric.scale), rubric.min_mass
        method_index = list(_METHODS).index(rubric.method)
    settings = model_fields(store, spec, key)
    settings["criteria"] = st.text_area(
        "Criteria",
        criteria,
        placeholder="What makes an answer score high, and what low",
        **kept(key, "criteria"),
    )
    left, right = st.columns(2)
    settings["method"] = left.selectbox(
        "Method",
        _METHODS,
        method_index,
        _METHODS.__getitem__,
        placeholder="Whichever suits the model and scale",
    )
    scale = right.text_input(
        "Scale", scale, placeholder="1-10, or bad=0, fair=0.5, good=1", **kept(key, "scale")
    )
    with st.expander("Examples and prompt"):
        settings["examples"] = st.file_uploader("Examples: a table with question, answer, score and reason")
        shown = parts_in(spec.template) if spec.template else list(PARTS)
        settings["parts"] = st.multiselect("Also show the model", PARTS, shown, format_func=PARTS.__getitem__)
        settings["min_mass"] = st.number_input(
            "G-Eval: no score under this total probability", 0.0, 1.0, min_mass
        )
        settings["reasoning_effort"] = effort_field(spec)
        settings["allow_self_judging"] = st.checkbox(
            "Let the model score its own answers", spec.allow_self_judging
        )
        if rubric:
            settings["template"] = st.text_area(
                "Template", spec.template, height=300, **kept(key, "template")
            )
    return settings | {"scale": scale or None}


def _save(store: Store, name: str, settings: dict[str, Any]) -> Scorer:
    upload = settings.pop("examples", None)
    if upload:
        with as_files([upload]) as (file,):
            settings["examples"] = read_examples(file)
    return add_scorer(store, name, **settings)


def _recorded_settings(store: Store) -> dict[str, Any]:
    upload = st.file_uploader("A table with each trace's id, and its score or its labels' probabilities")
    batch = st.selectbox("The traces are in", [batch.name for batch in reversed(list_batches(store))])
    left, right = st.columns(2)
    typed = {
        "value": left.text_input("Column of scores", placeholder="Empty for probabilities"),
        "scale": right.text_input("Scale", placeholder="1-5, or bad=0, good=1"),
        "probabilities": left.text_input(
            "Columns of probabilities", placeholder="p_{}, with {} for the label"
        ),
        "id": right.text_input("Column of ids", placeholder="id, trace_id or text_id"),
    }
    return {name: text or None for name, text in typed.items()} | {
        "upload": upload,
        "batch": batch,
        "where": only_rows(left),
    }


def _import(store: Store, name: str, settings: dict[str, Any]) -> None:
    upload, batch = settings.pop("upload"), settings.pop("batch")
    if upload is None:
        raise WorkbenchError("Choose the file that holds the scores.")

    def work() -> str:
        with as_files([upload]) as (file,):
            import_scores(store, name, batch, file, **settings)
        return f"Imported the scores of {name}."

    write_to_the_end(store, f"Importing the scores of {name}", work)
