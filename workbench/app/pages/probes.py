"""Whether a judge is swayed by position, by length, or by who wrote the answer."""

from dataclasses import asdict
from typing import Any

import streamlit as st

from workbench.app.navigation import next_step
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.pickers import pick, stop_for
from workbench.app.widgets.run_panel import run_options, show_job
from workbench.app.widgets.text import literal, user_errors
from workbench.core.estimate import Undefined
from workbench.judges.kinds import judge_for, pair_judge_for
from workbench.models.options import RunOptions
from workbench.reports.probes import POSITION, example_blocks, probe_findings
from workbench.reports.runs import calls_sentence
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.store.pairs.comparisons import Comparison
from workbench.workflows.data.listing import list_judges
from workbench.workflows.pairs.comparisons import list_comparisons
from workbench.workflows.probes.probing import (
    MAX_LIMIT,
    USUAL_LIMIT,
    probes_of,
    quote_probes,
    run_probes,
    was_probed,
)
from workbench.workflows.runs.background import start_job


def show(store: Store) -> None:
    st.title("Bias probes")
    st.write("Is the judge swayed by which answer comes first, by sheer length, or by who wrote the answer?")
    subjects: dict[str, Version | Comparison] = {
        f"{each.judge} (pass/fail)": each for each in list_judges(store)
    }
    subjects |= {f"{each.name} (pairwise)": each for each in list_comparisons(store)}
    if not subjects:
        stop_for("There is no judge to probe yet.", "judge", "Make a judge")
    probed = (at for at, each in enumerate(subjects.values()) if was_probed(store, each))
    subject = pick("Judge to probe", subjects, next(probed, 0))
    pairwise = isinstance(subject, Comparison)
    name = subject.name if isinstance(subject, Comparison) else subject.judge
    found = probes_of(store, name, pairwise=pairwise)
    with user_errors():
        _run(store, subject, name, probed=not isinstance(found, Undefined))
    if isinstance(found, Undefined):
        st.info(literal(found.reason))
        return
    for probe, blocks in probe_findings(found).items():
        if pairwise or probe != POSITION:
            st.subheader(probe)
            show_blocks(blocks)
        if examples := example_blocks(found, probe):
            with st.expander(f"Examples ({len(examples)})"):
                show_blocks(examples)
    if not pairwise:
        next_step("report", "These probes are in the judge's report")


def _run(store: Store, subject: Version | Comparison, name: str, *, probed: bool) -> None:
    pairwise = isinstance(subject, Comparison)
    judge = pair_judge_for(subject.judge) if isinstance(subject, Comparison) else judge_for(subject.spec)
    key = f"probe {'comparison' if pairwise else 'judge'} {subject.id} {subject.fingerprint}"
    job = show_job(store, key)
    if job and job.active:
        return
    if job and job.result and job.result["problem"]:
        st.warning(literal(job.result["problem"]), icon=":material/warning:")
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Probe again" if probed else "Run the probes"
        start = st.button(label, type="secondary" if probed else "primary", icon=":material/science:")
        with st.popover("Options", icon=":material/settings:"):
            limit = st.number_input(
                f"The most dev {'pairs' if pairwise else 'traces'}", 1, MAX_LIMIT, USUAL_LIMIT
            )
            family = st.text_input("The judge's model family", placeholder="From the model's name", key=key)
        options = run_options(key) if judge.endpoints else RunOptions()
        settings: dict[str, Any] = asdict(options) | {"pairwise": pairwise, "limit": limit, "family": family}
        if judge.endpoints:
            quote = quote_probes(store, name, **settings)
            st.caption(literal(calls_sentence(quote.calls, quote.cost)))
    if start:
        if judge.is_instant:
            run_probes(store, name, **settings)
        else:
            start_job(store, key, run_probes, name, **settings)
        st.rerun()
