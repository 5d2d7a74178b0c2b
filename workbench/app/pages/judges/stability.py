"""Repeating the dev run, to see how often verdicts flip."""

from dataclasses import asdict

import streamlit as st

from workbench.app.pages.judges.results import has_run
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.run_panel import run_options, show_job
from workbench.app.widgets.text import literal
from workbench.core.estimate import Estimate, Undefined
from workbench.reports.document import Headline, Verbatim
from workbench.reports.runs import calls_sentence
from workbench.reports.tuning import flips_sentence
from workbench.store.db.database import Store
from workbench.workflows.judges.repeating import MAX_REPEATS, quote_repeat, repeat_run
from workbench.workflows.judges.tuning import DevResult
from workbench.workflows.runs.background import start_job


def show(store: Store, result: DevResult) -> None:
    if not has_run(result):
        return
    judge, subject = result.version.judge, f"repeat {result.version.id} {result.version.fingerprint}"
    st.caption(
        "A model can answer the same prompt differently. A change that moves fewer traces than flip is noise."
    )
    job = show_job(store, subject)
    if job and job.active:
        return
    if job and (found := job.result):
        given = found["flip_rate"]
        rate = Undefined(given["undefined"]) if "undefined" in given else Estimate(**given)
        show_blocks([Headline(flips_sentence(found["runs"], rate, len(found["flipped"]), found["left_out"]))])
        if found["flipped"]:
            show_blocks([Verbatim(", ".join(found["flipped"]))])
    with st.container(horizontal=True, vertical_alignment="bottom"):
        times = st.number_input("Extra runs", 1, MAX_REPEATS, width=160)
        start = st.button("Repeat the dev run", type="primary")
        options = asdict(run_options(subject))
    price = quote_repeat(store, judge, times, **options)
    st.caption(literal(calls_sentence(price.calls, price.cost)))
    if start:
        start_job(store, subject, repeat_run, judge, times, **options)
        st.rerun()
