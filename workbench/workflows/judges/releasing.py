"""Releasing a version of a judge, and which version serves or speaks for a batch."""

from collections.abc import Sequence
from dataclasses import dataclass

from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Undefined
from workbench.core.releases import Release
from workbench.core.unknown import SMALL_SHARE
from workbench.store.data.batches import Batch
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, outcomes, releases, validations
from workbench.store.judges.judge_versions import Version
from workbench.workflows.judges.staleness import current_validation


@dataclass(frozen=True, slots=True)
class Released:
    version: Version
    why_not_validated: str  # empty where a validation stands


@dataclass(frozen=True, slots=True)
class ReleaseState:
    current: Version
    latest: Release | None
    released: Version | None  # None before any release, and where the latest one's version is deleted

    @property
    def draft(self) -> Version | None:
        return self.current if self.latest and self.current != self.released else None


def release_judge(store: Store, judge: str, version: int | None = None) -> Released:
    """Release the current version, or the one with this number, for batches, gates and `pinned_judge`.

    Later edits are drafts, which change none of those. A version with no validation can be released, since
    an audit needs none: `why_not_validated` then says so, and the gate fails.
    """
    with store.write() as db:
        wanted = judge_versions.named(db, judge, version)
        if release_state_in(db, judge).released != wanted:
            releases.add(db, wanted, store.user.name)
        validation = current_validation(db, wanted)
    return Released(wanted, validation.reason if isinstance(validation, Undefined) else "")


def list_releases(store: Store, judge: str) -> list[Release]:
    """List who released which version of the judge and when, oldest first."""
    with store.read() as db:
        return releases.log(db, judge_versions.named(db, judge).judge)


def is_validated(store: Store, version: Version) -> bool:
    with store.read() as db:
        return not isinstance(current_validation(db, version), Undefined)


def has_judged(store: Store, version: Version) -> bool:
    with store.read() as db:
        return outcomes.has_any(db, version)


def leading_version(store: Store, judges: Sequence[Version]) -> Version:
    """Choose among a failure mode's judges, the released ones first: the last validated, else the newest."""
    with store.read() as db:
        states = [release_state_in(db, current.judge) for current in judges]
        candidates = [state.released for state in states if state.released] or judges
        return validations.last_validated(db, candidates) or candidates[-1]


def release_state(store: Store, judge: str) -> ReleaseState:
    with store.read() as db:
        return release_state_in(db, judge)


def release_state_in(db: Db, judge: str) -> ReleaseState:
    latest, released = releases.latest(db, judge), None
    if latest and not latest.is_deleted:
        released = judge_versions.named(db, judge, latest.version)
    return ReleaseState(judge_versions.named(db, judge), latest, released)


def released_version(db: Db, judge: str) -> Version | None:
    """Return None if the judge was never released. No draft takes the place of a deleted release."""
    state = release_state_in(db, judge)
    if state.latest and state.latest.is_deleted:
        raise WorkbenchError(
            f"The released version {state.latest.version} of {judge!r} was deleted with a batch that it "
            "quoted. Release another version."
        )
    return state.released


def serving_version(db: Db, judge: str) -> Version:
    """Return the version that batch runs and gates use: the released one, or else the current one."""
    return released_version(db, judge) or judge_versions.named(db, judge)


def version_for_batch(db: Db, judge: str, batch: Batch | None, number: int | None = None) -> Version:
    """Return the version that speaks for a batch, or for the traces at large, unless `number` names one."""
    return version_for_batches(db, judge, [batch] if batch else [], number)


def version_for_batches(db: Db, judge: str, batches: Sequence[Batch], number: int | None = None) -> Version:
    """Return the first version in rank that has about as many verdicts on these batches as any.

    So a batch keeps the version that judged it until the serving one has judged it too. A run that was cut
    short, or whose replies were of no use, takes nothing away.
    """
    if number is not None:
        return judge_versions.named(db, judge, number)
    ranked = _ranked(db, judge)
    tallies = {version.id: [outcomes.tally(db, version, batch) for batch in batches] for version in ranked}

    def verdicts(version: Version) -> int:
        return sum(tally.passed + tally.flagged for tally in tallies[version.id])

    def unjudged(version: Version) -> int:
        return sum(tally.unjudged for tally in tallies[version.id])

    enough = (1 - SMALL_SHARE) * max(map(verdicts, ranked))
    return min((version for version in ranked if verdicts(version) >= enough), key=unjudged)


def _ranked(db: Db, judge: str) -> list[Version]:
    """List the versions: those released, the latest release first, then the current one, then the newest."""
    current = judge_versions.named(db, judge)
    by_number = {version.number: version for version in judge_versions.history(db, judge)}
    released = [release.version for release in releases.log(db, judge) if not release.is_deleted]
    numbers = [*reversed(released), current.number, *reversed(by_number)]
    return [by_number[number] for number in dict.fromkeys(numbers)]
