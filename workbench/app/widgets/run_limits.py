"""The limits of a run that calls a model, which outlast a reload and the judge's next version."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from workbench.app.widgets.numbers import number_box, optional_number_box
from workbench.models.options import MAX_CONCURRENCY, RunOptions
from workbench.store.db.database import Store
from workbench.workflows.runs.background import latest_job_under, series_of


def ask_limits(store: Store, subject: str) -> RunOptions:
    """Draw the limits behind one button. They start as the visitor left them, or else as in the last job.

    They follow the judge from run to run: to tuning, validation and batches. Prices follow its model.
    """
    series, typed = series_of(subject), _typed_limits(store.location, store.user.name)
    limits, prices = _last_limits(store, series.of_judge), _last_limits(store, series.of_model)
    # A run gets the limits that this tab shows. Another tab can lower its cap, and change nothing else.
    shown: dict[str, float | None] = st.session_state.setdefault(f"limits in {store.name}", {})

    def kept(name: str, scope: str, last: Mapping[str, Any]) -> dict[str, Any]:
        kept_as = f"{name} {scope}"
        key = f"{kept_as} for {series.of_work}"  # one page may ask twice for the same limits
        at_first = typed.get(kept_as, last.get(name, getattr(RunOptions(), name)))
        shown.setdefault(kept_as, at_first)
        if name == "max_cost":
            shown[kept_as] = _lowest(shown[kept_as], typed.get(kept_as))
        st.session_state[key] = shown[kept_as]

        def keep() -> None:
            typed[kept_as] = shown[kept_as] = st.session_state[key]

        return {"key": key, "on_change": keep}

    def limit(name: str) -> dict[str, Any]:
        return kept(name, series.of_judge, limits)

    def price(label: str, name: str) -> float | None:
        label, field = f"{label} ($ a million tokens)", kept(name, series.of_model, prices)
        return optional_number_box(label, 0.0, None, placeholder="List price", **field)

    with st.popover("Limits", icon=":material/tune:"):
        cap = optional_number_box("Spending cap ($)", 0.0, None, placeholder="None", **limit("max_cost"))
        concurrency = number_box("Calls at once", 1, MAX_CONCURRENCY, **limit("concurrency"))
        timeout = number_box("Time-out of one call (s)", 1.0, None, step=10, **limit("timeout"))
        input_price, output_price = price("Input price", "input_price"), price("Output price", "output_price")
    if input_price is None or output_price is None:  # the other is still being typed
        input_price = output_price = None
    return RunOptions(concurrency, cap, input_price, output_price, timeout=timeout)


def cap_of(store: Store, subject: str) -> float | None:
    """Give the cap that a new tab would show for this work."""
    of_judge = series_of(subject).of_judge
    last = _last_limits(store, of_judge).get("max_cost")
    return _typed_limits(store.location, store.user.name).get(f"max_cost {of_judge}", last)


def _lowest(*caps: float | None) -> float | None:
    return min((cap for cap in caps if cap is not None), default=None)


@st.cache_resource(show_spinner=False)
def _typed_limits(location: str, user: str) -> dict[str, float | None]:
    """Held by the server, so that a cap which no run has used yet does not vanish at a reload."""
    return {}


def _last_limits(store: Store, part: str) -> Mapping[str, Any]:
    job = latest_job_under(store, part)
    return job.limits if job else {}
