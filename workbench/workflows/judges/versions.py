"""Choosing the version of a judge to use, and saving it."""

from dataclasses import replace

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Criteria, Mode
from workbench.core.names import checked_name
from workbench.judges.kinds import judge_for
from workbench.judges.spec import JudgeSpec
from workbench.judges.thresholds import threshold_of, without_threshold
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import dev, judge_versions, outcomes
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.workflows.judges.examples import relabelled
from workbench.workflows.judges.members import reopen_waiting


def save_draft(store: Store, name: str, mode: Mode, spec: JudgeSpec) -> Version:
    with store.write() as db:
        previous = find_version(db, name)
        version = save_version(db, name, mode, spec, store.user.name)
        if previous and previous.id != version.id:
            _carry_over(db, mode, previous, version)
        return version


def current_version(store: Store, name: str) -> Version:
    with store.read() as db:
        return judge_versions.named(db, name)


def last_number(store: Store, name: str) -> int:
    """Return the number of the judge's newest version, or 0 if there is no such judge."""
    with store.read() as db:
        return max((version.number for version in judge_versions.history(db, name)), default=0)


def next_version(store: Store, name: str) -> Version:
    """Return the version that a run would use, without storing it.

    It is the current one, unless that has a prompt and the meaning of its criteria has changed.
    """
    with store.read() as db:
        version = judge_versions.named(db, name)
        mode, spec = modes.named(db, version.mode), JudgeSpec.of(version.spec)
        if not is_outdated(spec, mode):
            return version
        spec = under_new_meaning(db, mode, _as_last_under(db, name, mode.criteria, spec))
        history = judge_versions.history(db, name)
    unsaved = replace(
        version,
        id=0,
        number=history[-1].number + 1,
        fingerprint=spec.fingerprint,
        spec=spec.model_dump(mode="json"),
    )
    return next((earlier for earlier in history if earlier.fingerprint == spec.fingerprint), unsaved)


def version_to_run(store: Store, name: str) -> Version:
    """Store `next_version` as the current one, and return it."""
    version = next_version(store, name)
    if version == current_version(store, name):
        return version
    with store.write() as db:
        mode = modes.named(db, version.mode)
        return save_version(db, name, mode, JudgeSpec.of(version.spec), store.user.name)


def restore_judge(store: Store, name: str, number: int) -> Version:
    """Go back to an earlier version, with its verdicts and validation. Later versions stay in the history."""
    with store.write() as db:
        version = judge_versions.named(db, name, number)
        mode = modes.named(db, version.mode)
        judge_versions.save(db, name, mode, version.fingerprint, version.spec, store.user.name)
    return version_to_run(store, name)


def save_version(db: Db, name: str, mode: Mode, spec: JudgeSpec, author: str) -> Version:
    previous = find_version(db, name)
    if previous and judge_for(previous.spec).can_run != judge_for(spec).can_run:
        raise WorkbenchError(
            f"The name {name!r} is taken by another kind of judge. Imported verdicts are never mixed "
            "with others: choose another name."
        )
    return judge_versions.save(
        db, checked_name(name, "judge"), mode, spec.fingerprint, spec.model_dump(mode="json"), author
    )


def recorded_version(db: Db, name: str, mode: Mode, author: str) -> Version:
    """Make or find the version that holds verdicts and scores as they were imported under this name.

    A threshold that was fitted to them stays the current version.
    """
    spec = JudgeSpec(model=f"recorded:{checked_name(name, 'judge')}")
    current = find_version(db, name)
    version = save_version(db, name, mode, spec, author)
    if current and without_threshold(JudgeSpec.of(current.spec)) == spec:
        save_version(db, name, mode, JudgeSpec.of(current.spec), author)
    return version


def pass_on_scores(db: Db, source: Version) -> None:
    """Give a version's imported scores to those with another threshold, since no run can ask for them."""
    plain = without_threshold(JudgeSpec.of(source.spec))
    for version in judge_versions.history(db, source.judge):
        spec = JudgeSpec.of(version.spec)
        threshold = threshold_of(spec)
        if threshold and version.id != source.id and without_threshold(spec) == plain:
            new = outcomes.not_copied(db, source, version)
            outcomes.save_by_key(db, version, ((key, threshold.applied(outcome)) for key, outcome in new))
    reopen_waiting(db, source.judge)


def is_outdated(spec: JudgeSpec, mode: Mode) -> bool:
    return judge_for(spec).has_prompt and spec.criteria_version != mode.criteria.meaning


def find_version(db: Db, name: str) -> Version | None:
    name = checked_name(name, "judge")
    return next((version for version in judge_versions.listed(db) if version.judge == name), None)


def with_criteria(spec: JudgeSpec, criteria: Criteria) -> JudgeSpec:
    return spec.changed(
        criteria_version=criteria.meaning, definition=criteria.definition, exclusions=criteria.exclusions
    )


def _as_last_under(db: Db, name: str, criteria: Criteria, spec: JudgeSpec) -> JudgeSpec:
    """Criteria that come back bring back the examples that the same judge had under them."""
    wanted = with_criteria(spec, criteria).changed(criteria_version=0, examples=())
    earlier = (JudgeSpec.of(version.spec) for version in reversed(judge_versions.history(db, name)))
    return next((old for old in earlier if old.changed(criteria_version=0, examples=()) == wanted), spec)


def under_new_meaning(db: Db, mode: Mode, spec: JudgeSpec) -> JudgeSpec:
    return with_criteria(spec, mode.criteria).changed(examples=relabelled(db, mode, spec.examples))


def _carry_over(db: Db, mode: Mode, before: Version, version: Version) -> None:
    """A new threshold reads the same numbers, so its dev results need no run."""
    old, new = JudgeSpec.of(before.spec), JudgeSpec.of(version.spec)
    threshold = threshold_of(new)
    if not threshold or without_threshold(old) != without_threshold(new):
        return
    if not judge_for(new).can_run:
        pass_on_scores(db, before)
        return
    rows = dev.rows(db, mode, before)
    outcomes.save_by_key(
        db, version, ((row.key, threshold.applied(row.outcome)) for row in rows if row.outcome)
    )
