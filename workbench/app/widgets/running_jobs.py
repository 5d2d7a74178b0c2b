"""The jobs under way, in the sidebar of every page, each with a link to where it can be cancelled."""

import streamlit as st

from workbench.app.address import here
from workbench.app.navigation import link_to
from workbench.app.widgets.text import literal
from workbench.core.users import Role
from workbench.store.db.database import Store
from workbench.store.runs.jobs import Job, Origin, State
from workbench.workflows.runs.background import active_jobs, job_status

_WHO_JUDGES = ("judge", "judge-to-probe", "comparison", "scorer")  # the URL's parameters


def origin_here(action: str) -> Origin:
    """Describe a job that this page is about to start."""
    place = here()
    choices = {parameter: name for parameter, name in place.choices.items() if name}
    title = ": ".join([*(choices[key] for key in _WHO_JUDGES if key in choices), action])
    return Origin(title=title, view=place.view, parameters=st.query_params.to_dict() | choices)


def show_running_jobs(store: Store) -> None:
    with st.container():  # always there, so that the links below keep their state
        if store.user.role is Role.LABELLER:
            return
        subjects = [job.subject for job in active_jobs(store)]
        if subjects:
            _watch(store, subjects)


@st.fragment(run_every=2)
def _watch(store: Store, subjects: list[str]) -> None:
    """Only this reruns, even when a job ends, so that typing and labelling go on."""
    for subject in subjects:
        job = job_status(store, subject)
        if job and job.origin:
            with st.container(border=True, gap="xsmall", key=f"running-job-{job.id}"):
                _show_job(job, job.origin)


def _show_job(job: Job, origin: Origin) -> None:
    link_to(
        origin["view"], literal(origin["title"]), "pending" if job.active else "flag", origin["parameters"]
    )
    if not job.active:
        st.caption(_ending(job))
    elif job.total:
        st.progress(min(1.0, job.done / job.total), f":small[{job.done:,} of {job.total:,}]")
    else:
        st.progress(0.0, ":small[Under way]")


def _ending(job: Job) -> str:
    if job.state is State.FINISHED:
        return "It has ended. Open it for the result."
    return f"{job.state.value.capitalize()}."
