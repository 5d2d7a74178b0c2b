"""Unsaved input. It outlasts a visit to another page, and what was typed also outlasts a reload.

    draft = draft_key("scorer", scorer.id)
    criteria = st.text_area("Criteria", scorer.criteria, **kept(draft, "criteria"))
    if st.button("Save"):
        ...
        forget(draft)

The browser's tab holds the text, from each key press on (`drafts.js`), and hands it to a new session.
"""

from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote
from uuid import uuid4

import streamlit as st

from workbench.core.hashing import digest
from workbench.store.db.database import Store

_SCRIPT = Path(__file__).with_name("drafts.js").read_text(encoding="utf-8")
_COMPONENT = "unsaved-text"


class Typed(NamedTuple):
    text: str
    base: str  # what `base_of` gave when the typing began, URL-quoted


def draft_key(*what: str | int) -> str:
    """Name a form by what it edits. Streamlit puts the name in a CSS class, where the script finds it.

    The name ends in a count of its drafts, since only a widget with a new key goes back to its default.
    """
    form = f"draft-{digest(what, size=8)}"
    return f"{form}-{_forgotten().count(form)}"


def kept(draft: str, name: str) -> dict[str, Any]:
    """Return the arguments that make a widget part of a draft. Its state is under "{draft} {name}"."""
    _, *parts = f"{draft} {name}".split(" ")  # the key of a part of a form goes on from the form's
    typed = _handed_over().pop("-".join([_form_of(draft), *parts]), None)
    if typed:
        st.session_state[f"{draft} {name}"] = typed.text
    return {"key": f"{draft} {name}", "persist_state": "session"}


def has_text_to_restore(draft: str) -> bool:
    return bool(_boxes_to_restore(draft))


def base_of(draft: str, stored: str) -> str:
    """Return what was stored when the draft was begun. The browser keeps that with the text, for a reload."""
    key = f"{draft} begun from"
    for box in _boxes_to_restore(draft):
        st.session_state[key] = unquote(_handed_over()[box].base)
    base: str = st.session_state.setdefault(key, stored)
    st.html(f'<span data-base-of="{_form_of(draft)}" data-base="{quote(base)}"></span>')
    return base


def forget(draft: str) -> None:
    """Drop a draft that has been saved or discarded, here and in the browser."""
    for key in [key for key in st.session_state if str(key).startswith(f"{draft} ")]:
        del st.session_state[key]
    for box in _boxes_to_restore(draft):
        del _handed_over()[box]
    _forgotten().append(_form_of(draft))


@st.fragment  # so that handing text over does not cut a run of the page short
def keep_drafts(store: Store) -> None:
    session = st.session_state.setdefault("drafts session", uuid4().hex)
    data = {
        "visitor": digest([store.name, store.user.name]),
        "session": session,
        "forgotten": _forgotten(),
    }
    mount = st.components.v2.component("drafts", js=_SCRIPT)
    # State, which is sent again with every run: a trigger is lost if the page changes while it waits.
    parcel = mount(key=_COMPONENT, data=data, on_parcel_change=lambda: None).parcel
    if parcel and parcel["session"] == session and parcel["time"] != st.session_state.get("drafts time"):
        st.session_state["drafts time"] = parcel["time"]
        _handed_over().update(
            {box: Typed(typed["text"], typed["base"]) for box, typed in parcel["boxes"].items()}
        )
        st.rerun()


def _form_of(draft: str) -> str:
    return draft.rsplit("-", 1)[0]


def _boxes_to_restore(draft: str) -> list[str]:
    return [box for box in _handed_over() if box.startswith(_form_of(draft))]


def _forgotten() -> list[str]:
    forms: list[str] = st.session_state.setdefault("forgotten drafts", [])
    return forms


def _handed_over() -> dict[str, Typed]:
    boxes: dict[str, Typed] = st.session_state.setdefault("drafts from the browser", {})
    return boxes
