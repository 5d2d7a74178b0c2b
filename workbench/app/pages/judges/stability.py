"""Repeating the dev run, to see how often verdicts flip."""

from functools import partial

import streamlit as st

from workbench.app.pages.judges.results import has_run
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.run_panel import Run, run_panel
from workbench.core.estimate import Estimate, Undefined
from workbench.judges.kinds import judge_for
from workbench.reports.dev_figures import flips_sentence
from workbench.reports.document import Headline, Verbatim
from workbench.store.db.database import Store
from workbench.workflows.judges.dev_figures import DevResult
from workbench.workflows.judges.repeating import MAX_REPEATS, quote_repeat, repeat_run
from workbench.workflows.runs.background import job_status


def show(store: Store, result: DevResult) -> None:
    if not has_run(result):
        return
    judge, subject = result.version.judge, f"repeat {result.version.id} {result.version.fingerprint}"
    st.caption(
        "A model can answer the same prompt differently. A change that moves fewer traces than flip is noise."
    )
    job = job_status(store, subject)
    if job and job.result:
        flipped, stored = job.result["flipped"], job.result["flip_rate"]
        rate = Undefined(stored["undefined"]) if "undefined" in stored else Estimate(**stored)
        show_blocks(
            [Headline(flips_sentence(job.result["runs"], rate, len(flipped), job.result["left_out"]))]
        )
        if flipped:
            show_blocks([Verbatim(", ".join(flipped))])
    times = st.number_input("Extra runs", 1, MAX_REPEATS, width=160)
    workflow, plan = (
        partial(repeat_run, judge=judge, times=times),
        partial(quote_repeat, judge=judge, times=times),
    )
    run_panel(store, Run(subject, judge_for(result.version.spec), workflow, plan), "Repeat the dev run")
