"""Tuning as a background job, whose result so far a page can draw."""

from functools import partial
from typing import Unpack

from pydantic import TypeAdapter

from workbench.judges.spec import JudgeSpec
from workbench.reports.tuning import Tuning
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.store.runs.jobs import Job, Origin
from workbench.workflows.judges.tuning.options import TuneKeywords
from workbench.workflows.judges.tuning.tune import tune_judge
from workbench.workflows.runs.background import (
    latest_job_under,
    save_result_so_far,
    series_of,
    start_job,
    subject_of,
)
from workbench.workflows.runs.judging import Progress

_STORED_TUNING = TypeAdapter(Tuning)


def tuning_subject(version: Version, *, asks_its_model: bool = False) -> str:
    """Prices that are stated for a tuning may be those of its writer, so a job keeps them apart."""
    name, spec = version.judge, JudgeSpec.of(version.spec)
    return subject_of(f"tune {name}", spec, f"judge {name}", asks_its_model=asks_its_model)


def start_tuning(
    store: Store, version: Version, *, origin: Origin | None = None, **options: Unpack[TuneKeywords]
) -> None:
    subject = tuning_subject(version)
    start_job(store, subject, _tune, version.judge, subject, origin=origin, **options)


def latest_tuning(store: Store, version: Version) -> tuple[Job | None, Tuning | None]:
    """The judge's latest tuning job, of whichever version, with its result or its result so far."""
    job = latest_job_under(store, series_of(tuning_subject(version)).of_work)
    if not (job and job.result):
        return job, None
    return job, _STORED_TUNING.validate_python(job.result)


def _tune(
    store: Store, judge: str, subject: str, progress: Progress, **options: Unpack[TuneKeywords]
) -> Tuning:
    on_step = partial(save_result_so_far, store, subject)
    return tune_judge(store, judge, progress=progress, on_step=on_step, **options)
