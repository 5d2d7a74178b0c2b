"""Making a panel or a cascade of other judges, fitted on dev. Nothing here reads the test split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from workbench.calibration.confusion import Confusion, confusion
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Mode
from workbench.judges import fitting
from workbench.judges.fitting import Labelled
from workbench.judges.kinds import combined_judge_for, judge_for, kind_of
from workbench.judges.kinds.cascade import CASCADE_MODEL, count_asked_dear
from workbench.judges.kinds.combined import MAX_MEMBERS
from workbench.judges.kinds.panel import PANEL_MODEL
from workbench.judges.reader import reader_fingerprint
from workbench.judges.spec import JudgeSpec, Member
from workbench.store.db.database import Store
from workbench.store.judges import cross_validated, dev, judge_versions
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.store.runs import readers
from workbench.workflows.judges.examples import refuse_leaks
from workbench.workflows.judges.member_results import judge_dev, labelled_dev, require_labels
from workbench.workflows.judges.members import refuse_outdated_fit
from workbench.workflows.judges.versions import find_version, next_version, save_draft, save_version
from workbench.workflows.runs.verdict_work import VersionWork

_CURVE = [step / 10 for step in range(10)]


@dataclass(frozen=True, slots=True)
class CascadePoint:
    dear_share: float
    counts: Confusion


class Combination(NamedTuple):
    model: str
    judges: Sequence[str]
    dear_share: float | None


def asked_combination(
    store: Store, name: str, has_model: bool, given: Mapping[str, Any]
) -> Combination | None:
    """Read the settings of `add_judge`, which keep what they leave out. None for any other kind of judge."""
    lists = {PANEL_MODEL: given.get("panel"), CASCADE_MODEL: given.get("cascade")}
    named = {model: judges for model, judges in lists.items() if judges is not None}
    with store.read() as db:
        version = find_version(db, name)
    previous = JudgeSpec.of(version.spec) if version else None
    if not named and not has_model and previous and previous.members:
        named = {previous.model: [member.judge for member in previous.members]}
    if not named:
        return None
    if len(named) > 1:
        raise WorkbenchError("A judge is a panel or a cascade, not both. Add the panel first, as a member.")
    model, judges = named.popitem()
    stray = ["model"] * has_model + [key for key in given if key not in ("panel", "cascade", "dear_share")]
    if stray:
        raise WorkbenchError(f"A {kind_of(model).kind} has no {stray[0].replace('_', ' ')}. Leave that out.")
    kept_share = previous.dear_limit if previous and previous.model == model else None
    names = [judges] if isinstance(judges, str) else list(judges)
    return Combination(model, names, given.get("dear_share", kept_share))


def add_combined(store: Store, name: str, mode_name: str | None, combination: Combination) -> Version:
    """Fit a panel or a cascade of the judges' current versions, and save it."""
    model, judges, dear_share = combination
    _check_choice(name, model, judges, dear_share)
    versions = [next_version(store, judge) for judge in judges]
    with store.read() as db:
        previous = find_version(db, name)
        mode = modes.named(db, mode_name or (previous or versions[0]).mode)
        for version in versions:
            _check_member(name, mode, version)
        require_labels(mode, dev.rows(db, mode, versions[0]))
        members = [
            Member(judge=each.judge, version=each.number, spec=JudgeSpec.of(each.spec)) for each in versions
        ]
        spec = JudgeSpec(
            model=model, scope=mode.scope, criteria_version=mode.criteria.meaning, members=tuple(members)
        )
        refuse_leaks(db, mode, judge_for(spec).prompt_texts())
    judge_dev(store, judges)
    with store.read() as db:
        rows = labelled_dev(db, mode, spec)
    return _save_fit(store, name, mode, fitting.fitted(spec, rows, dear_share), rows)


def save_imported(store: Store, name: str, mode: Mode, spec: JudgeSpec) -> Version:
    """Save a file's panel or cascade. Cross-validation tells of it only if its numbers were fitted here."""
    try:
        with store.read() as db:
            rows = labelled_dev(db, mode, spec)
            twins = [
                each for each in judge_versions.every_version(db) if each.fingerprint == spec.fingerprint
            ]
            is_known_fit = any(cross_validated.has_any(db, twin) for twin in twins)
    except WorkbenchError:  # its members have no results on dev here
        return save_draft(store, name, mode, spec)
    if is_known_fit or fitting.fitted(spec, rows, spec.dear_limit) == spec:
        return _save_fit(store, name, mode, spec, rows)
    return save_draft(store, name, mode, spec)


def _save_fit(store: Store, name: str, mode: Mode, spec: JudgeSpec, rows: Sequence[Labelled]) -> Version:
    """Save it with its outcomes on dev, real and cross-validated."""
    unseen, judge = fitting.cross_validate(spec, rows, [spec.dear_limit])[0], judge_for(spec)
    real = {row.trace.id: judge.read(row.trace, ()) for row in rows}
    with store.write() as db:
        is_new = all(each.fingerprint != spec.fingerprint for each in judge_versions.history(db, name))
        version = save_version(db, name, mode, spec, store.user.name)
        work = VersionWork(store, version)
        if work.deleted(db, real):
            raise WorkbenchError("Some dev traces were deleted during the fit. Add the judge again.")
        cross_validated.save(db, version, unseen)
        if is_new:
            work.save(db, real)
            readers.save(db, str(work.results_name), reader_fingerprint())
    return version


def cascade_curve(store: Store, judge: str) -> list[CascadePoint]:
    """Give a cascade's cross-validated TPR and TNR on dev, as more and more traces go to its dear judge.

    The last point is the dear judge alone.
    """
    with store.read() as db:
        version = judge_versions.named(db, judge)
        spec = JudgeSpec.of(version.spec)
        if not spec.bands:
            raise WorkbenchError(f"{judge!r} is not a cascade.")
        rows = labelled_dev(db, modes.named(db, version.mode), spec)
    dear = combined_judge_for(spec).named[1]
    alone = confusion((row.label, dear.read(row.trace, ()).verdict, row.group) for row in rows)
    points = [
        CascadePoint(
            dear_share=(count_asked_dear(spec, outcomes.values()) or 0) / len(rows),
            counts=confusion((row.label, outcomes[row.trace.id].verdict, row.group) for row in rows),
        )
        for outcomes in fitting.cross_validate(spec, rows, _CURVE)
    ]
    return [*sorted(points, key=lambda point: point.dear_share), CascadePoint(1.0, alone)]


def reason_to_refit(store: Store, version: Version) -> str:
    """Say what has moved on since a panel or a cascade was fitted. The text is empty if nothing has."""
    spec = JudgeSpec.of(version.spec)
    with store.read() as db:
        mode = modes.named(db, version.mode)
        current = {other.judge: other.fingerprint for other in judge_versions.listed(db, mode)}
    if spec.criteria_version != mode.criteria.meaning:
        return f"It was fitted under an earlier definition of {mode.name!r}."
    changed = [
        repr(member.judge)
        for member in spec.members
        if member.judge in current and current[member.judge] != member.spec.fingerprint
    ]
    return f"It keeps an earlier version of {', '.join(changed)}." if changed else ""


def _check_choice(name: str, model: str, judges: Sequence[str], dear_share: float | None) -> None:
    if model == CASCADE_MODEL and len(judges) != 2:
        raise WorkbenchError("A cascade takes two judges: the cheap one, and then the dear one.")
    if not 2 <= len(judges) <= MAX_MEMBERS:
        raise WorkbenchError(f"A panel takes from 2 to {MAX_MEMBERS} judges.")
    if len({name.strip(), *judges}) <= len(judges):
        raise WorkbenchError(f"Name each member once, and give the {kind_of(model).kind} a name of its own.")
    if dear_share is not None and model == PANEL_MODEL:
        raise WorkbenchError("Only a cascade has a dear judge. Leave its share out.")
    if dear_share is not None and not 0 <= dear_share <= 1:
        raise WorkbenchError("The dear judge's share is a fraction from 0 to 1, such as 0.3.")


def _check_member(name: str, mode: Mode, version: Version) -> None:
    if name.strip() in JudgeSpec.of(version.spec).member_names:
        raise WorkbenchError(f"{name!r} is a member of {version.judge!r}, so it cannot also contain it.")
    if version.mode != mode.name:
        raise WorkbenchError(f"{version.judge!r} looks for {version.mode!r}, and not for {mode.name!r}.")
    refuse_outdated_fit(version, mode)
