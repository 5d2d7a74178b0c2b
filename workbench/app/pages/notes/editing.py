"""One group's notes: move some to split it, change or delete one, and rename or merge the group."""

import streamlit as st

from workbench.app.pages.notes.widgets import changed, pick_group, show_note_form, show_noted_trace
from workbench.app.widgets.pickers import pick_page
from workbench.app.widgets.text import user_errors
from workbench.core.names import MAX_NAME_LENGTH
from workbench.core.notes import Note, NoteGroup
from workbench.core.plain import counted
from workbench.core.users import Role
from workbench.store.db.database import Store
from workbench.workflows.notes import grouping

_PAGE_SIZE = 100


def show(store: Store) -> None:
    groups = grouping.list_groups(store)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        group = pick_group(groups)
        others = [other.name for other in groups if other != group]
        if store.user.role is not Role.LABELLER:
            _show_rename(store, group)
            if others:
                _show_merge(store, group, others)
    chosen = _choose_notes(store, group)
    if chosen:
        _show_move(store, chosen, others)
    if len(chosen) == 1:
        _show_note(store, chosen[0])


def _show_rename(store: Store, group: NoteGroup) -> None:
    with st.popover("Rename", key=f"renaming {group.name}"), st.form(f"rename {group.name}", border=False):
        name = st.text_input("New name", group.name, max_chars=MAX_NAME_LENGTH)
        if st.form_submit_button("Save the name", type="primary"):
            with user_errors():
                renamed = grouping.rename_group(store, group.name, name)
                changed("Renamed the group.", renamed)


def _show_merge(store: Store, group: NoteGroup, others: list[str]) -> None:
    with st.popover("Merge", key=f"merging {group.name}"), st.form(f"merge {group.name}", border=False):
        into = st.selectbox("Move all its notes into", others)
        if st.form_submit_button("Merge the groups", type="primary"):
            with user_errors():
                merged = grouping.merge_groups(store, group.name, into)
                changed("Merged the groups.", merged)


def _choose_notes(store: Store, group: NoteGroup) -> list[Note]:
    page = grouping.list_notes(store, group=group.name, size=_PAGE_SIZE)
    hint = "Tick notes to move them, which splits the group. Tick one to see its trace."
    if page.withheld:
        whose = "by others" if store.user.role is Role.LABELLER else "on sealed test traces"
        hint += f" Not listed: {counted(page.withheld, 'note')} {whose}."
    st.caption(hint)
    above_the_pages = st.container()
    start = pick_page(page.total, _PAGE_SIZE)
    if start:
        page = grouping.list_notes(store, group=group.name, start=start, size=_PAGE_SIZE)
    rows = [{"Note": note.text, "Step": str(note.step or ""), "By": note.author} for note in page.notes]
    table = above_the_pages.dataframe(
        rows,
        key=f"notes {[note.id for note in page.notes]}",  # ticks are positions, so they go when the rows move
        on_select="rerun",
        hide_index=True,
        column_config={name: st.column_config.Column(width=60) for name in ("Step", "By")},
        height=min(38 + 35 * max(len(rows), 1), 353),
    )
    return [page.notes[at] for at in table["selection"]["rows"]]


def _show_move(store: Store, chosen: list[Note], others: list[str]) -> None:
    ids, how_many = [note.id for note in chosen], counted(len(chosen), "note")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        into = st.selectbox(
            "Move to", others, None, accept_new_options=True, placeholder="A group, or a new name"
        )
        move, ungroup = st.button(f"Move {how_many}", type="primary", disabled=not into), st.button("Ungroup")
    if move and into:
        changed(f"Moved {how_many} to “{grouping.group_notes(store, into, ids).name}”.")
    if ungroup:
        grouping.ungroup_notes(store, ids)
        changed(f"Sent {how_many} back to be sorted.")


def _show_note(store: Store, note: Note) -> None:
    words, trace = st.columns([2, 3], gap="medium")
    with words:
        show_note_form(store, note)
    with trace:
        show_noted_trace(store, note)
