"""How a panel or a cascade finds its members in the project, and the verdicts that were imported for them."""

from collections.abc import Sequence

from workbench.core.errors import WorkbenchError
from workbench.core.hashing import trace_key
from workbench.core.labels import Mode
from workbench.core.traces import Trace
from workbench.judges.kinds import judge_for
from workbench.judges.kinds.combined import not_imported, with_outcomes
from workbench.judges.spec import JudgeSpec, Member
from workbench.store.data import traces
from workbench.store.db.sql import Db, chunks
from workbench.store.judges import judge_versions, members, outcomes
from workbench.store.judges.judge_versions import Version


def version_of(db: Db, member: Member) -> Version | None:
    """Return None if the member was removed, or came in a file."""
    fingerprint = member.spec.fingerprint
    history = judge_versions.history(db, member.judge)
    return next((version for version in history if version.fingerprint == fingerprint), None)


def refuse_outdated_fit(version: Version, mode: Mode) -> None:
    """Other judges take up a new definition by themselves. A fit needs the new labels first."""
    spec = JudgeSpec.of(version.spec)
    if spec.members and spec.criteria_version != mode.criteria.meaning:
        raise WorkbenchError(
            f"Version {version.number} of {version.judge!r} was fitted under an earlier definition of "
            f"{mode.name!r}. Once dev is relabelled, fit it again."
        )


def recorded_versions(db: Db, spec: JudgeSpec) -> list[Version]:
    recorded = [member for member in spec.plain_members if not judge_for(member.spec).can_run]
    return list(filter(None, (version_of(db, member) for member in recorded)))


def with_imported_verdicts(
    db: Db, recorded: Sequence[Version], given: Sequence[Trace], *, are_stored: bool
) -> list[Trace]:
    """Attach the outcomes of these versions. A trace that only shares a stored one's id gets none."""
    keys = [trace_key(trace.id) for trace in given]
    found = {version.fingerprint: members.outcomes_by_key(db, version, keys) for version in recorded}
    stored = {} if are_stored or not recorded else traces.by_id(db, [trace.id for trace in given])
    attached: list[Trace] = []
    for key, trace in zip(keys, given, strict=True):
        known = {}
        if are_stored or (trace.id in stored and stored[trace.id].content_hash == trace.content_hash):
            known = {fingerprint: by_key[key] for fingerprint, by_key in found.items() if key in by_key}
        attached.append(with_outcomes(trace, known))
    return attached


def readers_of(db: Db, judge: str) -> list[tuple[Version, Version]]:
    """List the versions that read this judge's imported verdicts, each with the version that it reads."""
    return [
        (version, member)
        for version in judge_versions.every_version(db)
        for member in recorded_versions(db, JudgeSpec.of(version.spec))
        if member.judge == judge
    ]


def reopen_waiting(db: Db, judge: str) -> None:
    """After an import for this judge, let the next run judge the traces that waited for it."""
    for version, member in readers_of(db, judge):
        for keys in chunks(members.no_longer_waiting(db, version, member, not_imported(judge).detail)):
            outcomes.forget(db, version, keys)
