"""The table of a failure mode's judges."""

import streamlit as st

from workbench.app.widgets.blocks import show_blocks
from workbench.reports.combined_judges import judge_table_blocks
from workbench.store.db.database import Store
from workbench.workflows.judges.dev_figures import DevResult
from workbench.workflows.judges.judge_table import USUAL_WIDTH, compare_judges


def show(store: Store, result: DevResult) -> None:
    table, inputs = st.container(), st.columns(3)
    points = inputs[0].number_input("Width of the audit's interval (points)", 1, 50, round(100 * USUAL_WIDTH))
    percent = inputs[1].number_input(
        "Failures expected in production (%)", 0.1, 99.9, None, 5.0, placeholder="As in dev"
    )
    judges = compare_judges(
        store, result.version.mode, width=points / 100, failure_rate=percent and percent / 100
    )
    with table:
        show_blocks(judge_table_blocks(judges))
