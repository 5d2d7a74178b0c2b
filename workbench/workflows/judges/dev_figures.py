"""How a judge's versions do on dev. Nothing here reads the test split."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from workbench.calibration.confusion import Confusion, confusion
from workbench.calibration.step_agreement import MarkedFailure, StepAgreement, step_agreement
from workbench.core.errors import NotFoundError, WorkbenchError
from workbench.core.labels import Scope
from workbench.core.verdicts import NOT_RECORDED, Cause, NoVerdict, Verdict
from workbench.judges.description import what_changed
from workbench.judges.kinds import judge_for
from workbench.judges.kinds.cascade import count_asked_dear
from workbench.judges.spec import JudgeSpec
from workbench.judges.thresholds import threshold_of
from workbench.reports.dev_problems import DevProblem, Remedy, dev_problem
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import cross_validated, dev, judge_versions
from workbench.store.judges.dev import Case, DevRow
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.workflows.judges.releasing import ReleaseState


@dataclass(frozen=True, slots=True)
class DevResult:
    version: Version
    counts: Confusion
    causes: Mapping[Cause, int]  # why there was no verdict
    unjudged: int
    scope: Scope
    step_agreement: StepAgreement | None  # None where the failure mode is about answers
    has_scores: bool = False
    asked_dear: int | None = None  # the traces that a cascade put to its dear judge
    is_cross_validated: bool = False  # as a panel or a cascade is, if it was fitted in this project

    @property
    def has_threshold(self) -> bool:
        """Whether there is one to fit."""
        return self.has_scores or threshold_of(JudgeSpec.of(self.version.spec)) is not None

    @property
    def problem(self) -> DevProblem | None:
        remedy: Remedy = "threshold" if self.has_threshold else "change"
        if judge_for(self.version.spec).shown_names is not None:
            remedy = "tune"
        return dev_problem(self.counts, self.causes, remedy)

    @property
    def judged(self) -> int:
        return self.counts.failures + self.counts.passes + self.counts.no_verdict

    def as_json(self) -> dict[str, Any]:
        rest: dict[str, Any] = {
            "causes": self.causes,
            "unjudged": self.unjudged,
            "step_agreement": self.step_agreement,
        }
        rest |= {"same_verdict": self.counts.same_verdict}
        rest |= {"cross_validated": self.is_cross_validated, "asked_dear": self.asked_dear}
        return identity(self.version) | self.counts.as_json() | rest


def dev_results(store: Store, judge: str, version: int | None = None) -> DevResult:
    """Give TPR, TNR and the confusion matrix on dev, for the current version or the one with this number."""
    with store.read() as db:
        return dev_result(db, judge_versions.named(db, judge, version))


def judge_history(store: Store, judge: str) -> list[DevResult]:
    """List every version of a judge with its dev results, oldest first."""
    with store.read() as db:
        history = judge_versions.history(db, judge_versions.named(db, judge).judge)
        return [dev_result(db, version) for version in history]


def disagreements(
    store: Store,
    judge: str,
    version: int | None = None,
    *,
    only: str | None = None,
    offset: int = 0,
    limit: int | None = None,
) -> list[Case]:
    """List the dev traces on which the judge does not agree with the experts.

    Missed failures come first, then false alarms, then traces with no verdict. `only` is "missed",
    "false_alarm" or "no_verdict". With "other_step" it lists instead the failures that the judge caught, but
    at another step than the experts marked.
    """
    kinds: dict[str, list[int]] = {"missed": [], "false_alarm": [], "no_verdict": [], "other_step": []}
    if only is not None and only not in kinds:
        raise NotFoundError("kind of disagreement", only, kinds)
    with store.read() as db:
        wanted = judge_versions.named(db, judge, version)
        for row in dev_rows(db, wanted):
            outcome = row.outcome
            if outcome and isinstance(outcome.verdict, NoVerdict):
                kinds["no_verdict"].append(row.key)
            elif outcome and outcome.verdict is not row.label:
                kinds["missed" if row.label is Verdict.FAIL else "false_alarm"].append(row.key)
            elif outcome and outcome.step and row.marked_step not in (None, outcome.step):
                kinds["other_step"].append(row.key)
        keys = kinds[only] if only else [*kinds["missed"], *kinds["false_alarm"], *kinds["no_verdict"]]
        return dev_cases(db, wanted, keys[offset:][:limit])


def slice_columns(store: Store, judge: str) -> list[str]:
    """List the columns of the dev traces that results can be sliced by."""
    with store.read() as db:
        version = judge_versions.named(db, judge)
        return _columns(dev_cases(db, version, [row.key for row in dev_rows(db, version)]))


def slice_results(store: Store, judge: str, column: str, version: int | None = None) -> dict[str, Confusion]:
    """Give the dev results for each value of a metadata column, the commonest first."""
    with store.read() as db:
        wanted = judge_versions.named(db, judge, version)
        rows = dev_rows(db, wanted)
        cases = dev_cases(db, wanted, [row.key for row in rows])
    if column not in _columns(cases):
        raise NotFoundError("column in the dev traces", column, _columns(cases))
    slices = defaultdict(list)
    for row, case in zip(rows, cases, strict=True):
        value = _values(case).get(column)
        slices["(none)" if value in (None, "") else str(value)].append(row)
    if not any(row.outcome for row in rows):
        raise not_run(wanted)
    return {value: _confusion(slices[value]) for value in sorted(slices, key=lambda v: (-len(slices[v]), v))}


def dev_confusion(db: Db, version: Version) -> Confusion:
    return _confusion(dev_rows(db, version))


def dev_result(db: Db, version: Version, most: int | None = None) -> DevResult:
    """With `most`, the result is that of a fixed random sample of dev."""
    rows = dev_rows(db, version, most)
    outcomes = [row.outcome for row in rows if row.outcome]
    verdicts = [outcome.verdict for outcome in outcomes]
    causes = Counter(verdict.cause for verdict in verdicts if isinstance(verdict, NoVerdict))
    scope, steps = modes.named(db, version.mode).scope, None
    if scope is Scope.CONVERSATION:
        steps = step_agreement(
            [
                MarkedFailure(row.marked_step, row.outcome, row.cluster)
                for row in rows
                if row.marked_step and row.outcome
            ]
        )
    return DevResult(
        version,
        counts=_confusion(rows),
        causes=dict(causes),
        unjudged=len(rows) - len(outcomes),
        scope=scope,
        step_agreement=steps,
        has_scores=any(outcome.score is not None for outcome in outcomes),
        asked_dear=count_asked_dear(JudgeSpec.of(version.spec), outcomes),
        is_cross_validated=cross_validated.has_any(db, version),
    )


def dev_rows(db: Db, version: Version, most: int | None = None) -> list[DevRow]:
    rows = dev.rows(db, modes.named(db, version.mode), version, most)
    if not judge_for(version.spec).can_run:  # no run can fill its gaps
        return [row._replace(outcome=row.outcome or NOT_RECORDED) for row in rows]
    return rows


def dev_cases(db: Db, version: Version, keys: list[int]) -> list[Case]:
    return dev.cases(db, modes.named(db, version.mode), version, keys)


def identity(version: Version) -> dict[str, Any]:
    return {
        "judge": version.judge,
        "mode": version.mode,
        "model": version.spec["model"],
        "version": version.number,
        "fingerprint": version.fingerprint,
    }


def version_titles(history: Sequence[Version], state: ReleaseState) -> list[str]:
    """Make titles such as "3 (current): template, examples", naming what differs from the version before."""
    specs = [JudgeSpec.of(version.spec) for version in history]
    changes = ["the first", *(what_changed(old, new) for old, new in pairwise(specs))]
    marks = {state.current.id: " (draft)" if state.draft else " (current)"}
    if state.released:
        marks[state.released.id] = " (released)"
    return [
        f"{version.number}{marks.get(version.id, '')}: {change}"
        for version, change in zip(history, changes, strict=True)
    ]


def not_run(version: Version) -> WorkbenchError:
    return WorkbenchError(
        f"Version {version.number} of {version.judge!r} has no verdicts on dev. Run it on dev first."
    )


def _confusion(rows: Iterable[DevRow]) -> Confusion:
    return confusion((row.label, row.outcome.verdict, row.cluster) for row in rows if row.outcome)


def _values(case: Case) -> dict[str, Any]:
    built_in = {"model": case.trace.model, "group": case.trace.group}
    return {name: value for name, value in built_in.items() if value} | dict(case.trace.metadata)


def _columns(cases: Iterable[Case]) -> list[str]:
    return sorted({name for case in cases for name in _values(case)})
