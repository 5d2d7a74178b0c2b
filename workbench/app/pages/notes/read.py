"""Read: go through traces in random order, and note what is wrong in one's own words."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import streamlit as st

from workbench.app.label_screen import (
    Answer,
    Instructions,
    Item,
    Meter,
    Option,
    Question,
    Task,
    labelling_screen,
    trace_item,
)
from workbench.app.navigation import next_step
from workbench.app.widgets.markup import markdown_html
from workbench.app.widgets.pickers import narrow_to_batch, stop_for
from workbench.core.labels import Scope
from workbench.core.notes import FoundBy, Reading, Remark
from workbench.core.users import Role
from workbench.store.db.database import Store
from workbench.workflows.data.listing import list_batches
from workbench.workflows.labelling.leases import ClientState
from workbench.workflows.notes import reading
from workbench.workflows.notes.noting import save_readings

_GUIDE = """\
Read the conversation as its user would.

If something went wrong, write a **note** on the first thing that did, in your own words. Say what happened; \
the notes are sorted into groups later. You may mark the step where it happened.

If nothing went wrong, mark the trace as **fine**.
"""
_NOTE = Option(
    Remark.NOTE,
    "Note",
    ("enter", "2"),
    "bad",
    needs_reason=True,
    prompt="What went wrong? Write it here, then press Enter",
    step_mark="The note is about this step",
    takes_typing=True,
)
_QUESTION = Question(
    "Did anything go wrong?",
    markdown_html(_GUIDE),
    (Option(Remark.FINE, "Fine", ("p", "1"), "good"), _NOTE),
    is_about_whole=True,
)


def show(store: Store) -> None:
    top = st.container(horizontal=True, vertical_alignment="bottom")
    batches = [batch.name for batch in list_batches(store)]
    if not batches and store.user.role is Role.LABELLER:
        st.info("There is nothing to read yet. Whoever invited you is still setting up.")
        return
    if not batches:
        stop_for("There are no traces yet.", "data", "Import traces")
    with top:
        batch = narrow_to_batch(batches)
        next_step("notes", "Group the notes")
    labelling_screen(
        store,
        kind="notes",
        selection=[batch],
        instructions=partial(_instructions, store),
        next_items=partial(_items, store, batch),
        save=partial(_save, store),
    )


def _instructions(store: Store) -> Instructions:
    progress = reading.reading_progress(store)
    meters = [
        Meter("You have read", progress.own),
        Meter("Read in all", progress.read),
        Meter("Notes", progress.notes),
    ]
    when_empty = "There is nothing for you to read just now. New traces appear by themselves."
    return Instructions([_QUESTION], meters, when_empty, noun="note")


def _items(store: Store, batch: str | None, client: ClientState) -> Iterator[Item]:
    for trace in reading.next_items(store, client, batch):
        yield trace_item(trace, Scope.CONVERSATION, [Task()])


def _save(store: Store, answers: list[Answer]) -> dict[str, str]:
    refused, readings = {}, []
    for answer in answers:
        if answer.choice in set(Remark):
            remark = Remark(answer.choice)
            said = Reading(answer.id, remark, FoundBy.RANDOM, answer.reason, answer.step, answer.uid)
            readings.append(replace(said, replaces=answer.replaces))
        else:
            refused[answer.uid] = "That is not one of the choices."
    return refused | save_readings(store, readings)
