"""Releasing a version of a judge, and which version serves or speaks for a batch."""

from dataclasses import dataclass

from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Undefined
from workbench.core.unknown import SMALL_SHARE
from workbench.store.data.batches import Batch
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, outcomes, releases
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.releases import Release
from workbench.workflows.judges.staleness import current_validation


@dataclass(frozen=True, slots=True)
class Released:
    version: Version
    why_not_validated: str  # empty where a validation stands


def release_judge(store: Store, judge: str, version: int | None = None) -> Released:
    """Release the current version, or the one with this number, for batches, gates and `pinned_judge`.

    Later edits are drafts, which change none of those. A version with no validation can be released, since
    an audit needs none: `why_not_validated` then says so, and the gate fails.
    """
    with store.write() as db:
        wanted = judge_versions.named(db, judge, version)
        latest = releases.latest(db, judge)
        if latest is None or latest.is_deleted or latest.version != wanted.number:
            releases.add(db, wanted, store.user.name)
        validation = current_validation(db, wanted)
    return Released(wanted, validation.reason if isinstance(validation, Undefined) else "")


def list_releases(store: Store, judge: str) -> list[Release]:
    """List who released which version of the judge and when, oldest first."""
    with store.read() as db:
        return releases.log(db, judge_versions.named(db, judge).judge)


def released_version(db: Db, judge: str) -> Version | None:
    """Return None if the judge was never released. No draft takes the place of a deleted release."""
    latest = releases.latest(db, judge)
    if latest is None:
        return None
    if latest.is_deleted:
        raise WorkbenchError(
            f"The released version {latest.version} of {judge!r} was deleted with a batch that it quoted. "
            "Release another version."
        )
    return judge_versions.named(db, judge, latest.version)


def serving_version(db: Db, judge: str) -> Version:
    """Return the version that batch runs and gates use: the released one, or else the current one."""
    return released_version(db, judge) or judge_versions.named(db, judge)


def version_for_batch(db: Db, judge: str, batch: Batch) -> Version:
    """Return the version that speaks for a batch: the first in rank that has judged about as much as any.

    So a batch keeps the version that judged it until the serving one has judged it too. A run that was cut
    short, or whose replies were of no use, takes nothing away.
    """
    ranked = _ranked(db, judge)
    tallies = [outcomes.tally(db, version, batch) for version in ranked]
    verdicts = [tally.passed + tally.flagged for tally in tallies]
    close = [index for index, count in enumerate(verdicts) if count >= (1 - SMALL_SHARE) * max(verdicts)]
    return ranked[min(close, key=lambda index: tallies[index].unjudged)]


def _ranked(db: Db, judge: str) -> list[Version]:
    """List the versions: those released, the latest release first, then the current one, then the newest."""
    current = judge_versions.named(db, judge)
    by_number = {version.number: version for version in judge_versions.history(db, judge)}
    released = [release.version for release in releases.log(db, judge) if not release.is_deleted]
    numbers = [*reversed(released), current.number, *reversed(by_number)]
    return [by_number[number] for number in dict.fromkeys(numbers)]
