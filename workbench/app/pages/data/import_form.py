"""The choices of an import. Each function draws some controls and returns `import_file`'s options."""

import math
from collections.abc import Callable
from typing import Any

import streamlit as st

from workbench.app.widgets.drafts import draft_key, forget, kept
from workbench.app.widgets.numbers import optional_number_box
from workbench.app.widgets.page_words import COLUMN_CONTROLS, IMPORT_CONTROLS
from workbench.app.widgets.pickers import ask_scope, pick_mode
from workbench.app.widgets.text import literal, user_errors
from workbench.core.labels import Scope
from workbench.formats.labels.categories import NO_MODE, EmptyCells
from workbench.formats.labels.columns import column_for_mode
from workbench.formats.labels.values import are_scores, are_verdict_words, judgements_in, yes_passes
from workbench.formats.tables.json_values import cell_text, small_number
from workbench.formats.tables.sources import quoted
from workbench.formats.traces.columns import NO_COLUMN
from workbench.store.db.database import Store
from workbench.workflows.data.importing import Preview
from workbench.workflows.data.listing import list_modes
from workbench.workflows.labelling.failure_modes import add_mode

_DATE_ORDERS = {"As the file shows": None, "Day first": True, "Month first": False}
_EMPTY_MEANS = {
    "Somebody read it and found no failure": EmptyCells.PASS,
    "Nobody has read it": EmptyCells.UNLABELLED,
}
_ONE_MODE = "Label only the failure mode above"
_MOST_CATEGORIES = 40
PreviewWith = Callable[[dict[str, Any]], Preview]


def reading_choices(key: str) -> dict[str, Any]:
    with st.container(horizontal=True):
        sheet = st.text_input(IMPORT_CONTROLS["sheet"], placeholder="Recognised", key=f"{key} sheet")
        encoding = st.text_input(IMPORT_CONTROLS["encoding"], placeholder="Recognised", key=f"{key} encoding")
        order = st.selectbox("Dates like 01/02/2026", list(_DATE_ORDERS), key=f"{key} dates")
        column = st.text_input(IMPORT_CONTROLS["where"], key=f"{key} where").strip()
        value = st.text_input("has the value", key=f"{key} equals")
    where = {column: value} if column else None
    return {
        "sheet": sheet or None,
        "encoding": encoding or None,
        "day_first": _DATE_ORDERS[order],
        "where": where,
    }


def column_choices(key: str, preview: Preview) -> dict[str, Any]:
    st.caption("Grey names were recognised. Choose another column, or type a path such as input.messages.")
    places = st.columns(4)
    chosen: dict[str, Any] = {}
    for at, (role, title) in enumerate(COLUMN_CONTROLS.items()):
        with places[at % len(places)]:
            chosen[role] = _column(title, key, [NO_COLUMN, *preview.columns], preview.roles.get(role))
    with places[-1]:
        chosen["id_prefix"] = st.text_input(IMPORT_CONTROLS["id-prefix"], key=f"{key} prefix") or None
    why = "Columns that could give a label away are not kept, unless you choose them here."
    keep = st.multiselect(
        IMPORT_CONTROLS["keep"], list(preview.columns), key=f"{key} keep", help=why, accept_new_options=True
    )
    return chosen | {"keep": keep or None}


def label_choices(store: Store, key: str, preview: Preview, preview_with: PreviewWith) -> dict[str, Any]:
    if not list_modes(store):
        _offer_a_mode(store, preview)
        return {}
    likely_first = list(dict.fromkeys([*preview.label_columns, *preview.columns]))
    if preview.is_our_labels:
        chosen = _mode_of_our_labels(store, key, preview) | _label_column(key, preview, likely_first, "label")
        return chosen | _labeller_choices(key, preview, chosen.get("label"))
    mode = pick_mode(store).name
    people, machine = st.columns(2, gap="large")
    with people:
        chosen = _label_column(key, preview, likely_first, column_for_mode(mode, preview.people_columns))
        chosen |= _category_choices(store, key, likely_first, preview_with, has_labels=bool(chosen))
        for_one_mode = "categories" not in chosen or st.checkbox(_ONE_MODE, key=f"{key} one mode")
        step = _column(IMPORT_CONTROLS["step"], key, likely_first, None)
        if chosen or step:
            chosen |= {"step": step} | _labeller_choices(key, preview, chosen.get("label"))
    with machine:
        chosen |= _judge_choices(key, preview, likely_first)
    if chosen and (for_one_mode or "judge" in chosen):
        return {"mode": mode, **chosen}
    return chosen


def _mode_of_our_labels(store: Store, key: str, preview: Preview) -> dict[str, Any]:
    """These labels were given for one failure mode, so the one picked on other pages is no default."""
    if preview.modes:
        names = " and ".join(f"**{literal(name)}**" for name in preview.modes)
        st.markdown(f"This file was made for {names}, so its labels go there.")
        return {}
    known = [mode.name for mode in list_modes(store)]
    hint = "Choose the one that the file was made for"
    return {"mode": st.selectbox(IMPORT_CONTROLS["mode"], known, None, placeholder=hint, key=f"{key} mode")}


def _label_column(key: str, preview: Preview, columns: list[str], default: str | None) -> dict[str, Any]:
    offered = list(dict.fromkeys(filter(None, [default, *columns, NO_COLUMN])))
    label = _column(IMPORT_CONTROLS["label"], f"{key} {default}", offered, None, index=0 if default else None)
    if not label or label == NO_COLUMN:
        return {}
    return {"label": label} | _what_passes(key, preview, label, "label_")


def _category_choices(
    store: Store, key: str, columns: list[str], preview_with: PreviewWith, *, has_labels: bool
) -> dict[str, Any]:
    column = _column(IMPORT_CONTROLS["categories"], key, columns, None)
    if not column:
        return {}
    st.caption("A trace fails each failure mode that it lists, and passes those that only other traces list.")
    chosen: dict[str, Any] = {"categories": column, "category": {}}
    unknown = preview_with({"categories": column}).unknown_categories
    if unknown:
        st.write(f"**{IMPORT_CONTROLS['category']}**")
    modes = {mode.name: mode.name for mode in list_modes(store)} | {"None of the failure modes": NO_MODE}
    for name in unknown[:_MOST_CATEGORIES]:
        mode = st.selectbox(literal(quoted(name)), list(modes), index=None, key=f"{key} category {name}")
        if mode:
            chosen["category"][name] = modes[mode]
    if not has_labels:
        meaning = st.radio(IMPORT_CONTROLS["empty"], list(_EMPTY_MEANS), index=None, key=f"{key} empty")
        chosen["empty"] = _EMPTY_MEANS.get(meaning or "")
    return chosen


def _labeller_choices(key: str, preview: Preview, label: str | None) -> dict[str, Any]:
    chosen: dict[str, Any] = {"hunted": st.checkbox(IMPORT_CONTROLS["hunted"], key=f"{key} hunted")}
    chosen["reason"] = _column("Column of their reasons", key, list(preview.columns), "Recognised, if any")
    hint = "Their name, or a column of names"
    who = st.text_input(IMPORT_CONTROLS["labeller"], placeholder=hint, key=f"{key} labeller").strip() or None
    if who in preview.columns and who != label:
        chosen["labeller_column"] = who
    else:
        chosen["labeller"] = who
    chosen["relabel"] = st.checkbox(IMPORT_CONTROLS["relabel"], key=f"{key} relabel")
    return chosen


def _judge_choices(key: str, preview: Preview, columns: list[str]) -> dict[str, Any]:
    verdict = _column(IMPORT_CONTROLS["verdict"], key, columns, None)
    if not verdict:
        return {}
    chosen = {"verdict": verdict} | _what_passes(key, preview, verdict, "")
    if "pass_from" in chosen and chosen["pass_from"] is None:
        st.caption(
            "Left empty, it is fitted on dev under **Threshold** on the Judge page, in either direction."
        )
        chosen = {"score": verdict}
    chosen["critique"] = _column("Column of its critiques", key, list(preview.columns), "Recognised, if any")
    name = verdict.removeprefix("scores.")
    chosen["judge"] = st.text_input(IMPORT_CONTROLS["judge"], placeholder=name, key=f"{key} judge") or name
    return chosen


def _column(
    title: str, key: str, columns: list[str], recognised: str | None, index: int | None = None
) -> str | None:
    return st.selectbox(
        title,
        columns,
        index=index,
        key=f"{key} {title}",
        placeholder=recognised or "None",
        accept_new_options=True,
    )


def _what_passes(key: str, preview: Preview, column: str, prefix: str) -> dict[str, Any]:
    """Ask which value or score passes, unless the column's values already say."""
    cells, key = preview.columns.get(column, []), f"{key} {prefix} {column}"
    values = sorted({cell_text(judgement.value) for judgement in judgements_in(*cells)} - {""})
    if are_scores(cells):
        numbers = [number for number in map(small_number, values) if number is not None]
        st.caption(f"Its first rows run from {min(numbers, default=0):g} to {max(numbers, default=0):g}.")
        return {
            f"{prefix}pass_from": optional_number_box(IMPORT_CONTROLS["pass-from"], -math.inf, None, key=key)
        }
    if values:
        some = ", ".join(quoted(value, 20) for value in values[:6])
        if len(values) > 6:
            some += " and more"
        st.caption(literal(f"It holds {some}."))
    if are_verdict_words(cells):
        return {}
    usual = "Yes, true or 1" if yes_passes(column) else "Choose one"
    first = _column(IMPORT_CONTROLS["pass-value"], key, values[:50], usual)
    passing, failing = [first] if first else [], []
    if len(values) > 2:
        passing += _values("Other values that pass", key, values)
    if len(values) > 1:
        failing = _values(IMPORT_CONTROLS["fail-value"], key, values, "The one other value")
    return {f"{prefix}pass_value": passing or None, f"{prefix}fail_value": failing or None}


def _values(title: str, key: str, values: list[str], usual: str = "None") -> list[str]:
    return st.multiselect(
        title, values[:50], key=f"{key} {title}", placeholder=usual, accept_new_options=True
    )


def _offer_a_mode(store: Store, preview: Preview) -> None:
    # A judge of last answers would never see what an agent did in earlier turns.
    is_agent = any(message.role == "tool_call" for trace in preview.traces for message in trace.history)
    draft = draft_key("new mode")
    with st.form(draft, border=False):
        st.write("Labels and verdicts are about one failure mode. To bring them along, describe it first.")
        name = st.text_input("Name of the failure mode", **kept(draft, "name"))
        definition = st.text_area("An answer fails when…", **kept(draft, "definition"))
        scope = ask_scope(Scope.CONVERSATION if is_agent else Scope.ANSWER)
        if st.form_submit_button("Add the failure mode"):
            with user_errors():
                add_mode(store, name, definition, scope=scope)
                forget(draft)
                st.rerun()
