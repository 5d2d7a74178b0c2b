"""Label: choose a queue, and work through it on the keyboard screen."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby

import streamlit as st

from workbench.app.label_screen import (
    Answer,
    Instructions,
    Item,
    Meter,
    Option,
    Prefill,
    Question,
    Task,
    labelling_screen,
    trace_item,
)
from workbench.app.navigation import next_step
from workbench.app.pages.labelling.empty_queue import why_empty
from workbench.app.widgets.chat import FIRST_WRONG_STEP, criteria_html, votes_html
from workbench.app.widgets.pickers import narrow_to_batch, pick, pick_judge, pick_mode, stop_for
from workbench.app.widgets.search import prepare_search
from workbench.core.labels import Choice, Label, Mode, Queue, Scope
from workbench.core.search import MAX_SEARCH_LENGTH
from workbench.core.users import Role
from workbench.store.db.database import Store
from workbench.workflows.data.listing import list_batches, list_modes
from workbench.workflows.labelling.label_session import LabelSession, Offer, Source
from workbench.workflows.labelling.labelling import Submission, save_labels
from workbench.workflows.labelling.leases import ClientState
from workbench.workflows.labelling.queues import labelling_progress, request_flagged
from workbench.workflows.labelling.splitting import label_goal

_QUEUES = {
    "Next up": Source.NEXT,
    "Random": Source.RANDOM,
    "Audit": Source.AUDIT,
    "Relabel": Source.RELABEL,
    "Text search": Source.SEARCH,
    "Similar to known failures": Source.SIMILAR,
    "Flagged by a judge": Source.FLAGGED,
    "Skipped": Source.SKIPPED,
    "Adjudication": Source.ADJUDICATION,
}
_FLAGS_PER_REQUEST = 30
_RULING = '<div class="ruling">Your choice is final. It overrules these votes:</div>'
_NOTED = (
    "<div>A reader's note stands below. <b>Fail</b> takes it as your reason, and <b>Pass</b> drops it.</div>"
)


def show(store: Store) -> None:
    top = st.container(horizontal=True, vertical_alignment="bottom")
    expert = store.user.role is Role.LABELLER
    batches = [batch.name for batch in list_batches(store)]
    if expert and not batches:
        st.info("There is nothing to label yet. Whoever invited you is still setting up.")
        return
    if not batches:
        stop_for("There are no traces yet.", "data", "Import traces")
    if not list_modes(store):
        st.info("There is no failure mode yet. Reading traces is how to find them.")
        next_step("read", "Read traces, and note what is wrong")
        next_step("modes", "Or describe a failure mode that you know")
        return
    with top:
        mode = pick_mode(store, insist=True)
        queues = {name: queue for name, queue in _QUEUES.items() if queue.open_to(store.user)}
        source = pick("Queue", queues, follows=False)
        also = _also(store, mode, source)
        if not expert:
            _show_goal(store, mode.name)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        batch, text, judge = _narrowing(store, mode, source, batches)
        if source in (Source.SEARCH, Source.SIMILAR, Source.FLAGGED) and not expert:
            # In this row, since a line of its own would push the answer out of a small window.
            st.caption("Hunted labels tune the judge. A pass rate needs Random labels too.", width=260)
    if source is Source.SEARCH and not text.strip():
        st.info("Type a word or phrase that failures tend to contain, and press Enter.")
        return
    if source is Source.SEARCH:
        prepare_search(store)
    selection = (mode.name, source, batch, text, judge, also)
    if st.session_state.get("label selection") != selection:
        st.session_state["label session"] = LabelSession(store, *selection)
        st.session_state["label selection"] = selection
    session: LabelSession = st.session_state["label session"]
    labelling_screen(
        store,
        kind="labels",
        selection=selection,
        instructions=partial(_instructions, session),
        next_items=partial(_items, session),
        save=partial(_save, store),
    )


def _show_goal(store: Store, mode: str) -> None:
    """Until the first split, show how many labels to aim for, or the way on once there are enough."""
    goal = label_goal(store, mode)
    if goal.is_split:
        return
    if goal.reached:
        next_step("split", "Enough labels? Split them")
    else:
        st.caption(goal.in_words, width=190)


def _narrowing(
    store: Store, mode: Mode, source: Source, batches: list[str]
) -> tuple[str | None, str, str | None]:
    """Ask for the batch, search text and judge, where the queue takes them."""
    batch, text, judge = None, "", None
    if source is Source.SEARCH:
        text = st.text_input("Containing", max_chars=MAX_SEARCH_LENGTH, key="containing", bind="query-params")
    if source is Source.FLAGGED:
        judge = pick_judge(store, mode).judge
    if source in (Source.RANDOM, Source.SEARCH, Source.SIMILAR, Source.FLAGGED):
        batch = narrow_to_batch(batches)
    hint = "They come up unmarked in everyone's Next up. They help to tune the judge, but not to measure it."
    if judge and st.button(f"Send {_FLAGS_PER_REQUEST} to the experts", help=hint):
        sent = request_flagged(store, judge, count=_FLAGS_PER_REQUEST, batch=batch)
        st.toast(f"{sent} flagged traces are now in Next up.")
    return batch, text, judge


def _also(store: Store, mode: Mode, source: Source) -> list[str]:
    """Ask which other failure modes to label in the same reading."""
    others = [other.name for other in list_modes(store) if other.id != mode.id]
    if not others or source is Source.ADJUDICATION:
        return []
    hint = "You read each trace once, and answer for one failure mode after another."
    return st.multiselect(
        "Also label", others, key="also", bind="query-params", placeholder="No other mode", help=hint
    )


def _instructions(session: LabelSession) -> Instructions:
    """The counts are those of the first failure mode."""
    progress = labelling_progress(session.store, session.mode)
    meters = [
        Meter("Your labels", progress.own),
        Meter("Labelled in all", progress.labelled, progress.traces),
    ]
    if progress.audit_drawn:
        meters[1] = Meter("Audit", progress.audit_labelled, progress.audit_drawn)
    waiting = {
        "To confirm": progress.to_confirm,
        "To relabel": progress.to_relabel,
        "Skipped": progress.skipped,
        "Conflicts": progress.conflicts,
    }
    meters += [Meter(label, count) for label, count in waiting.items() if count]
    questions = [_question(mode) for mode in session.current_modes()]
    return Instructions(questions, meters, why_empty(session, progress))


def _question(mode: Mode) -> Question:
    fail = Option(
        Choice.FAIL,
        "Fail",
        ("f", "2"),
        "bad",
        needs_reason=mode.reason_on_fail,
        prompt="Why Fail? One sentence, then Enter",
        step_mark=FIRST_WRONG_STEP,
    )
    options = (Option(Choice.PASS, "Pass", ("p", "1"), "good"), fail)
    criteria, is_about_whole = mode.criteria, mode.scope is Scope.CONVERSATION
    guide = criteria_html(criteria, mode.scope)
    return Question(mode.name, guide, options, criteria.version, criteria.meaning, is_about_whole)


def _items(session: LabelSession, client: ClientState) -> Iterator[Item]:
    offers = session.next_items(client)
    if not offers:
        return
    modes = session.current_modes()
    names = [mode.name for mode in modes]
    scope = Scope.CONVERSATION
    if any(mode.scope is Scope.ANSWER for mode in modes):
        scope = Scope.ANSWER
    for trace, of_trace in groupby(offers, lambda offer: offer.trace):
        yield trace_item(trace, scope, [_task(names.index(offer.mode), offer) for offer in of_trace])


def _task(question: int, offer: Offer) -> Task:
    facts = (offer.mode, offer.queue, str(offer.log_end))
    if offer.draft:
        return Task(question, facts, _NOTED, Prefill(Choice.FAIL, offer.draft.reason, offer.draft.step))
    if offer.votes:
        return Task(question, facts, _RULING + votes_html(offer.votes))
    return Task(question, facts)


def _save(store: Store, answers: list[Answer]) -> dict[str, str]:
    refused, submissions = {}, []
    for answer in answers:
        mode, queue, log_end = answer.facts
        if answer.choice in set(Choice):
            choice, name = Choice(answer.choice), store.user.name
            label = Label(answer.id, name, choice, answer.version, Queue(queue), answer.reason, answer.uid)
            marked = replace(label, step=answer.step)
            submissions.append(Submission(mode, marked, int(log_end), answer.replaces))
        else:
            refused[answer.uid] = "That is not one of the choices."
    return refused | save_labels(store, submissions)
