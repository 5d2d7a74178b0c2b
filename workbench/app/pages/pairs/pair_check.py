"""How well a comparison's judge agrees with the experts, and the win rates by their standard."""

from functools import partial
from typing import Any

import streamlit as st

from workbench.app.address import in_url
from workbench.app.navigation import next_step
from workbench.app.pages.pairs.pair_widgets import (
    codes_field,
    pick_comparison,
    show_match,
)
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.long_writes import write_to_the_end
from workbench.app.widgets.notices import announce
from workbench.app.widgets.pickers import choose_row, stop_for
from workbench.app.widgets.run_panel import Run, run_panel
from workbench.app.widgets.text import literal, user_errors
from workbench.app.widgets.uploads import as_files
from workbench.core.estimate import Undefined
from workbench.core.plain import counted
from workbench.formats.exports import file_name
from workbench.judges.kinds import pair_judge_for
from workbench.pairwise.check import PairCheck
from workbench.reports.document import Table
from workbench.reports.html import as_html
from workbench.reports.pair_check import pair_check_document, pair_check_sections
from workbench.store.db.database import Store
from workbench.store.pairs.comparisons import Comparison
from workbench.workflows.pairs.pair_checking import (
    MAX_RUNS,
    check_in_background,
    plan_pair_check,
    standing_pair_check,
)
from workbench.workflows.pairs.pair_label_files import import_pair_labels, pair_labels_as_csv
from workbench.workflows.pairs.pair_labelling import (
    PairSplit,
    pair_split_status,
    retire_test_pairs,
    split_pairs,
)
from workbench.workflows.probes.probing import probes_of
from workbench.workflows.runs.background import subject_of


def show(store: Store) -> None:
    st.write("A leaderboard is only as good as its judge. Hold the judge against your experts' choices.")
    comparison = pick_comparison(store)
    split = pair_split_status(store, comparison.name)
    placed = split.train + split.dev + split.test
    if not placed + split.waiting:
        _import(store, comparison)
        stop_for("No pair has a label yet. About 100 give a first check.", "label_pairs", "Label pairs")
    if split.waiting and st.button(f"Split {counted(split.waiting, 'newly labelled pair')}", type="primary"):
        split_pairs(store, comparison.name)
        st.rerun()
    if not placed:
        st.caption(
            "Train gives the judge examples, dev is for tuning it, and test stays sealed until the end."
        )
        return
    st.caption(
        f"Labelled pairs: {split.train:,} in train, {split.dev:,} in dev, {split.test:,} sealed in test."
    )
    parts = {"dev": "Dev: tune the judge", "test": "Test: the figures to quote"}
    part = st.segmented_control(
        "Part",
        parts,
        format_func=parts.__getitem__,
        required=True,
        label_visibility="collapsed",
        **in_url("Part", list(parts), "dev"),
    )
    with st.container(), user_errors():
        if part == "test":
            _test(store, comparison, split)
        else:
            _dev(store, comparison)
    _import(store, comparison)
    st.download_button(
        "Labels, as CSV",
        partial(pair_labels_as_csv, store, comparison.name),
        file_name(".csv", comparison.name, "pair labels"),
        help="They include test, so this is logged as an opening.",
        on_click="ignore",
        icon=":material/download:",
    )
    next_step("label_pairs", "Label more pairs")


def _dev(store: Store, comparison: Comparison) -> None:
    check = standing_pair_check(store, comparison.name, "dev")
    if isinstance(check, Undefined):
        st.info(literal(check.reason))
        return
    _run(store, comparison, "dev", "Judge dev")
    _show(check)
    if check.disagreements:
        st.subheader("Where the judge and the experts differ")
        cases = check.disagreements
        choices = [case.match._replace(score_a=case.experts).result for case in cases]
        rows = [
            {"Question": case.match.question[:120], "Judge": case.match.result, "Experts": choice}
            for case, choice in zip(cases, choices, strict=True)
        ]
        row = choose_row(rows)
        show_match(
            cases[row].match, [("The experts' choice", "\n\n".join([choices[row], *cases[row].reasons]))]
        )
        next_step("compare", "Change the judge's prompt or examples")


def _test(store: Store, comparison: Comparison, split: PairSplit) -> None:
    check = standing_pair_check(store, comparison.name)
    if isinstance(check, Undefined):
        st.info(literal(f"{check.reason} Open test when you have finished tuning: every opening is logged."))
        _run(store, comparison, "test", "Open test")
    else:
        _show(check)
        report = as_html(pair_check_document(check, probes_of(store, comparison.name, pairwise=True)))
        name = file_name(".html", comparison.name, "pair judge")
        st.download_button("Report", report, name, on_click="ignore", icon=":material/download:")
        _run(store, comparison, "test", "Open test again")
    if split.test_openings:
        with st.expander(f"Test was opened {counted(len(split.test_openings), 'time')}"):
            rows = [(opening.purpose, opening.actor, opening.time) for opening in split.test_openings]
            show_blocks([Table(("For", "By", "When"), rows)])
            is_sure = st.checkbox("Move every test pair into dev for good, to start a fresh test split")
            if is_sure and st.button("Retire test"):
                retire_test_pairs(store, comparison.name)
                st.rerun()


def _show(check: PairCheck) -> None:
    first, *rest = pair_check_sections(check)
    show_blocks(first.blocks)
    for section in rest:
        st.subheader(section.title)
        show_blocks(section.blocks)


def _run(store: Store, comparison: Comparison, on: str, verb: str) -> None:
    runs = st.selectbox(
        "Runs", range(1, MAX_RUNS + 1), key=f"runs {on}", width=140, help="Several show bias and variance."
    )
    judge = pair_judge_for(comparison.judge)
    target: dict[str, Any] = {"comparison": comparison.name, "on": on, "runs": runs}
    subject = subject_of(
        f"pair check {comparison.id} {comparison.name} {on}", judge.spec, f"comparison {comparison.name}"
    )
    run = Run(subject, judge, partial(check_in_background, **target), partial(plan_pair_check, **target))
    run_panel(store, run, verb, retries=True, is_primary=False)


def _import(store: Store, comparison: Comparison) -> None:
    with (
        st.expander("Import experts' labels from a file"),
        st.form("pair labels", border=False),
        user_errors(),
    ):
        upload = st.file_uploader("A table with question_id, model_a, model_b, winner and labeller")
        winners = codes_field()
        drawn = st.checkbox("These pairs were drawn at random, so they can correct the win rates")
        if st.form_submit_button("Import") and upload:

            def work() -> str:
                with as_files([upload]) as (path,):
                    added = import_pair_labels(
                        store, path, comparison.name, random_sample=drawn, winners=winners
                    )
                return f"Added {counted(added, 'label')} to {comparison.name}."

            announce(write_to_the_end(store, f"Importing the labels in {upload.name}", work))
            st.rerun()
