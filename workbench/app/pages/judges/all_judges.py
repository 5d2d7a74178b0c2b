"""The table of a failure mode's judges."""

import streamlit as st

from workbench.app.widgets.blocks import show_blocks
from workbench.app.widgets.numbers import number_box, optional_number_box
from workbench.reports.combined_judges import judge_table_blocks
from workbench.store.db.database import Store
from workbench.workflows.judges.dev_figures import DevResult
from workbench.workflows.judges.judge_table import USUAL_WIDTH, compare_judges


def show(store: Store, result: DevResult) -> None:
    table, inputs = st.container(), st.columns(3)
    with inputs[0]:
        points = number_box(
            "Width of the audit's interval (points)", 1, 50, round(100 * USUAL_WIDTH), parameter="width"
        )
    with inputs[1]:
        percent = optional_number_box(
            "Failures expected in production (%)",
            0.1,
            99.9,
            step=5,
            placeholder="As in dev",
            parameter="failures",
        )
    judges = compare_judges(
        store, result.version.mode, width=points / 100, failure_rate=percent and percent / 100
    )
    with table:
        show_blocks(judge_table_blocks(judges))
