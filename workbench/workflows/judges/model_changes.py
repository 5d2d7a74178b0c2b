"""Validating a judge anew once its provider answers as another model.

The test split is asked once for each new model id. Validating again finds those replies stored, and a reply
from the model that gave the stored verdict is ignored, so nobody can redraw a result. The stored verdicts
stay, because the batches that hold those traces were judged by the earlier model.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from workbench.calibration.validation import Validation
from workbench.core.hashing import digest
from workbench.core.traces import Trace
from workbench.core.unknown import SMALL_SHARE
from workbench.core.verdicts import Outcome, models_in
from workbench.judges.spec import JudgeSpec
from workbench.models.budget import Cap
from workbench.models.options import RunOptions
from workbench.store.data import scopes
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.runs import pending
from workbench.workflows.judges.members import version_of
from workbench.workflows.judges.staleness import latest_validation
from workbench.workflows.runs.judging import Progress
from workbench.workflows.runs.run import run
from workbench.workflows.runs.sealed_runs import failed_calls, unfinished
from workbench.workflows.runs.verdict_work import VerdictWork
from workbench.workflows.runs.work import ListedWork, Task


def models_met(db: Db, version: Version) -> set[str]:
    """Name every model that has answered for this version."""
    met, validation = set(models_in(pending.models_of(db, version))), latest_validation(db, version)
    if isinstance(validation, Validation):
        met.update(validation.models, validation.known_models, validation.pinned_models)
    return met


def new_models(db: Db, version: Version) -> set[str]:
    """Name the models that have begun to answer since the version's last validation."""
    validation = latest_validation(db, version)
    if not isinstance(validation, Validation):
        return set()
    return models_met(db, version).difference(validation.models, validation.known_models)


def with_unasked_members(db: Db, version: Version, answered: Iterable[str]) -> tuple[str, ...]:
    """Add to the models that answered on test those of a cascade's members that no test trace reached.

    Otherwise the first trace that reaches one would look like a change of model, which no validation mends.
    """
    models = set(models_in(answered))
    members = filter(None, (version_of(db, member) for member in JudgeSpec.of(version.spec).plain_members))
    of_members = [set(models_in(pending.models_of(db, member))) for member in members]
    if all(any(model in own for own in of_members) for model in models):  # or else it is unclear who answered
        models = models.union(*(own for own in of_members if own.isdisjoint(models)))
    return tuple(sorted(models))


class ModelChange:
    """Make it before the test split is judged: verdicts that come after are by today's model anyway."""

    def __init__(self, test: VerdictWork) -> None:
        self._test = test
        with test.store.read() as db:
            self._judged_by = pending.models_by_trace(db, test.version, test.scope)

    def repeat(self) -> int:
        """The number under which the fresh replies are stored, or 0 while the model has not changed."""
        version = self._test.version
        if not (self._judged_by and self._test.judge.endpoints):
            return 0
        with self._test.store.read() as db:
            met, previous = models_met(db, version), latest_validation(db, version)
            known, repeat = set(with_unasked_members(db, version, self._judged_by.values())), 0
        if isinstance(previous, Validation):
            known, repeat = {*previous.models, *previous.known_models}, previous.repeat
        return repeat if met <= known else int(digest(sorted(met), size=4), 16)

    def work(self, repeat: int) -> ListedWork[str, Trace, Outcome]:
        test, tasks = self._test, []
        if repeat:
            size = test.counts().total
            with test.store.read() as db:
                traces = scopes.sample(db, test.scope, size)
            tasks = [Task(trace.id, trace, repeat) for trace in traces if trace.id in self._judged_by]
        return ListedWork(test.store, test.judge, tasks)

    def fresh_outcomes(
        self, repeat: int, options: RunOptions, progress: Progress | None, cap: Cap
    ) -> Mapping[str, Outcome]:
        """Ask again, and return by trace id what another model said than before."""
        if not repeat:
            return {}
        work = self.work(repeat)
        report = run(work, replace(options, retry=True), progress, cap)
        if report.stopped or failed_calls(work) > SMALL_SHARE * report.after.total:
            raise unfinished(work, report)
        return {id_: fresh for id_, fresh in work.results.items() if fresh.model != self._judged_by[id_]}
