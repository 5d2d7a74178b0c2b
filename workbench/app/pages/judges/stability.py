"""Repeating the dev run, to see how often verdicts flip."""

from functools import partial

import streamlit as st

from workbench.app.pages.judges.results import has_run
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.run_panel import Run, run_panel, show_job_under_way
from workbench.core.estimate import Estimate, Undefined
from workbench.judges.kinds import judge_for
from workbench.reports.dev_figures import flips_sentence
from workbench.reports.document import Headline, Verbatim
from workbench.store.db.database import Store
from workbench.workflows.judges.dev_figures import DevResult
from workbench.workflows.judges.repeating import MAX_REPEATS, quote_repeat, repeat_run, stored_repeats
from workbench.workflows.runs.background import job_status, subject_of


def show(store: Store, result: DevResult) -> None:
    name, judge = result.version.judge, judge_for(result.version.spec)
    subject = subject_of(f"repeat {name}", judge.spec, f"judge {name}")
    if show_job_under_way(store, subject) or not has_run(result):
        return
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
    stored_runs = min(stored_repeats(store, name), MAX_REPEATS - 1)
    times = stored_runs + st.selectbox("Extra runs", range(1, MAX_REPEATS - stored_runs + 1), width=160)
    workflow, plan = (
        partial(repeat_run, judge=name, times=times),
        partial(quote_repeat, judge=name, times=times),
    )
    run_panel(store, Run(subject, judge, workflow, plan), "Repeat the dev run")
