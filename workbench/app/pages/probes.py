"""Whether a judge is swayed by position, by length, or by who wrote the answer."""

from functools import partial
from typing import Any

import streamlit as st

from workbench.app.navigation import next_step
from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.numbers import number_box
from workbench.app.widgets.pickers import pick, stop_for
from workbench.app.widgets.run_panel import Run, run_panel
from workbench.app.widgets.text import literal
from workbench.core.estimate import Undefined
from workbench.judges.kinds import judge_for, pair_judge_for
from workbench.judges.protocol import Judge
from workbench.reports.probes import POSITION, example_blocks, probe_findings
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.store.pairs.comparisons import Comparison
from workbench.workflows.data.listing import list_judges
from workbench.workflows.pairs.listing import list_comparisons
from workbench.workflows.probes.probing import (
    MAX_LIMIT,
    USUAL_LIMIT,
    probes_of,
    quote_probes,
    run_probes,
    was_probed,
)
from workbench.workflows.runs.background import subject_of


def show(store: Store) -> None:
    st.write("Is the judge swayed by which answer comes first, by sheer length, or by who wrote the answer?")
    subjects: dict[str, Version | Comparison] = {}
    subjects |= {f"{version.judge} (pass/fail)": version for version in list_judges(store)}
    subjects |= {f"{comparison.name} (pairwise)": comparison for comparison in list_comparisons(store)}
    if not subjects:
        stop_for("There is no judge to probe yet.", "judge", "Make a judge")
    probed = (index for index, subject in enumerate(subjects.values()) if was_probed(store, subject))
    subject = pick("Judge to probe", subjects, next(probed, 0))
    judge: Judge[Any, Any]
    if isinstance(subject, Comparison):
        name, judge, items = subject.name, pair_judge_for(subject.judge), "pairs"
    else:
        name, judge, items = subject.judge, judge_for(subject.spec), "traces"
    pairwise = isinstance(subject, Comparison)
    key = subject_of(
        f"probe {items} {name}", judge.spec, f"comparison {name}" if pairwise else f"judge {name}"
    )
    with st.popover("Options", icon=":material/settings:"):
        limit = number_box(f"The most dev {items}", 1, MAX_LIMIT, USUAL_LIMIT, in_popover=True)
        family = st.text_input("The judge's model family", placeholder="From the model's name", key=key)
    settings: dict[str, Any] = {"name": name, "pairwise": pairwise, "limit": limit, "family": family}
    run = Run(key, judge, partial(run_probes, **settings), partial(quote_probes, **settings))
    probes = probes_of(store, name, pairwise=pairwise)
    if isinstance(probes, Undefined):
        run_panel(store, run, "Run the probes", icon=":material/science:")
        st.info(literal(probes.reason))
        return
    run_panel(store, run, "Probe again", is_primary=False, icon=":material/science:")
    for probe, blocks in probe_findings(probes).items():
        if pairwise or probe != POSITION:
            st.subheader(probe)
            show_blocks(blocks)
        examples = example_blocks(probes, probe)
        if examples:
            with st.expander(f"Examples ({len(examples)})"):
                show_blocks(examples)
    if not pairwise:
        next_step("report", "These probes are in the judge's report")
