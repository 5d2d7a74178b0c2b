"""Split: deal the labelled traces into train, dev and test."""

import streamlit as st

from workbench.app.navigation import next_step
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.numbers import button_below, number_box
from workbench.app.widgets.pickers import pick_mode, stop_for
from workbench.core.labels import Part
from workbench.core.plain import counted
from workbench.reports import split as words
from workbench.reports.document import Caution
from workbench.store.db.database import Store
from workbench.workflows.labelling.splitting import SplitStatus, split, split_status


def show(store: Store) -> None:
    st.write(
        "A judge must be measured on traces that it was not tuned on, so the labelled traces are dealt into "
        "three parts. Each keeps its part for life, in every failure mode, together with those of the same "
        "conversation or question."
    )
    mode = pick_mode(store).name
    status = split_status(store, mode)
    has_table = status.placed or status.held_out or status.retired
    if not has_table and not status.waiting:
        stop_for("No trace has a label for this failure mode yet.", "label", "Label some traces")
    short = any(status.test_needs.values())
    few = words.few_groups_sentence(status.test_groups, status.counts[Part.TEST])
    wants_labels = bool(short or few or status.lacking)
    if status.waiting and wants_labels:
        _offer_split(store, mode, status, is_needed=True)
    if has_table:
        show_blocks([words.counts_table(status.counts)])
        needs = f"{words.needs_sentence(status.test_needs, status.hunted_in_test)} {few}"
        if short or few:
            st.warning(needs)
        else:
            st.success(needs)
        cautions = [
            *words.not_blind_sentences(status.not_blind_in_test),
            *words.lacking_sentences(status.lacking),
            *words.open_elsewhere_sentences(status.open_elsewhere),
            *words.sealed_elsewhere_sentences(status.sealed_elsewhere),
        ]
        show_blocks(map(Caution, cautions))
        if status.retired:
            st.caption(words.retired_sentence(status.retired))
        if status.held_out:
            st.caption(words.held_out_sentence(status.held_out))
        if wants_labels:
            next_step("label", "Label more traces")
        next_step("judge", "Tune a judge on dev")
    if status.waiting and not wants_labels:
        _offer_split(store, mode, status, is_needed=False)


def _offer_split(store: Store, mode: str, status: SplitStatus, *, is_needed: bool) -> None:
    with st.container(border=True):
        st.write(f"Not in a part yet: **{counted(status.waiting, 'labelled trace')}**.")
        if not status.placed:
            st.caption(
                f"A good test takes about {status.shares.labels_wanted} failures and as many passes in all. "
                "You can split fewer now, and add to the split later."
            )
        if not is_needed:
            st.caption(
                "The split is large enough without them, and those of an audit count there already. "
                "Adding them gives more to tune on, and narrower ranges at the next validation."
            )
        hint = "A trace that has a part in another failure mode keeps it, whatever these say."
        label = "Add them to the split" if status.placed else "Split them"
        with button_below(label, type="primary" if is_needed else "secondary") as is_pressed:
            with st.expander("Shares and seed"), st.container(horizontal=True):
                train = number_box("Train, %", 0.0, 100.0, status.shares.train * 100, step=2.5)
                test = number_box("Test, %", 0.0, 100.0, status.shares.test * 100, step=2.5)
                dev = 100 - train - test
                st.text_input("Dev, % (the rest)", f"{dev:g}", disabled=True)
                seed = number_box("Seed", 0, None, status.seed)
                st.caption(hint)
            if is_pressed:
                split(store, mode, seed=seed, shares=(train / 100, dev / 100, test / 100))
                st.rerun()
