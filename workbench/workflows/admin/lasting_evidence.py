"""What outlives a restore. It takes work back, but cannot undo what people saw or what an audit showed.

`before` reads the project as it was, and `after` writes to it once it holds the backup.
"""

from collections.abc import Iterator
from dataclasses import replace

from workbench.calibration.audit_state import Audit
from workbench.calibration.paired_audit import PairedAudit
from workbench.core.labels import Mode
from workbench.core.plain import counted
from workbench.store.data import batches
from workbench.store.data.batches import Batch
from workbench.store.db import outliving
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, validations, worn_tests
from workbench.store.labelling import modes
from workbench.store.pairs import comparisons
from workbench.store.rates import audits, lost_audits, paired_audits
from workbench.store.rates.paired_audits import Sides
from workbench.workflows.rates.refuting import is_test_refuted, refutation_of, refuted_versions, validated_on


def keep_evidence(before: Db, after: Db, actor: str) -> list[str]:
    """Carry the evidence over, and say in sentences what that has added to the backup."""
    if _origins(before).isdisjoint(_origins(after)):  # another project, whose names and ids mean other things
        return []
    outliving.keep_parts_and_finds(before, after)
    same_modes, sentences = _same_modes(before, after), []
    for old, restored in same_modes:
        outliving.keep_sightings(before, old, after, restored)
        sentences += _logged(outliving.keep_openings(before, old, after, restored, actor), restored.name)
        sentences += _keep_audits(before, old, after, restored)
    made_since = [mode for mode in _modes(before) if all(mode != old for old, _ in same_modes)]
    removed_since = [mode for mode in _modes(after) if all(mode != restored for _, restored in same_modes)]
    _keep_worn_tests(before, made_since, after, removed_since)
    compared = {comparison.name: comparison for comparison in comparisons.listed(before)}
    for comparison in comparisons.listed(after):
        if comparison.name in compared:
            added = outliving.keep_pair_openings(before, compared[comparison.name], after, comparison, actor)
            sentences += _logged(added, comparison.name)
    return sentences


def _origins(db: Db) -> set[tuple[str, str]]:
    """Give the marks by which a project knows its own backups: when its batches and criteria were made."""
    criteria = (version for mode in _modes(db) for version in modes.history(db, mode.id))
    made = {(version.definition, version.time) for version in criteria}
    return made | {(batch.name, batch.time) for batch in batches.listed(db)}


def _modes(db: Db) -> list[Mode]:
    return [modes.named(db, name) for name in modes.names(db)]


def _same_modes(before: Db, after: Db) -> list[tuple[Mode, Mode]]:
    """Pair the failure modes by name. A former name serves too, so a renamed or merged mode is found."""
    names = dict.fromkeys([*modes.names(after), *modes.names(before)])
    pairs = ((modes.find(before, name), modes.find(after, name)) for name in names)
    return list(dict.fromkeys((old, restored) for old, restored in pairs if old and restored))


def _keep_audits(before: Db, old: Mode, after: Db, restored: Mode) -> Iterator[str]:
    """Compare them under the last shared criteria, since an audit counts the labels of one meaning."""
    shared = set(modes.history(before, old.id)).intersection(modes.history(after, restored.id))
    if shared:
        criteria = max(shared, key=lambda criteria: criteria.version)
        old, restored = replace(old, criteria=criteria), replace(restored, criteria=criteria)
    yield from _keep_refutations(before, old, after, restored)
    yield from _mark_lost_audits(before, old, after, restored)


def _logged(added: int, name: str) -> list[str]:
    if not added:
        return []
    return [f"The log of the test split of {name!r} keeps {counted(added, 'opening')} that the backup lacks."]


def _keep_refutations(before: Db, old: Mode, after: Db, restored: Mode) -> Iterator[str]:
    for old_round in range(1, old.test_round + 1):
        test_round = min(old_round, restored.test_round)
        refuted = refuted_versions(before, old, old_round)
        refuted |= _refuted_in_backup(before, old, after, restored, old_round)
        if not (refuted or validations.is_refuted_for_good(before, old, old_round)):
            continue
        is_known = refuted <= refuted_versions(after, restored, test_round)
        if not (is_known and is_test_refuted(after, restored, test_round)):
            validations.refute_for_good(after, restored, test_round)
            yield (
                f"An audit showed that the test split of {restored.name!r} misleads about its judges, and it "
                "stays refuted. Audit each batch, or retire the test split and validate on a new one."
            )


def _refuted_in_backup(
    before: Db, old: Mode, after: Db, restored: Mode, test_round: int
) -> set[tuple[str, str]]:
    """Hold the backup's validations against the project's audits, since they may have gone stale there."""
    versions = {(v.judge, v.fingerprint): v for v in judge_versions.every_version(before)}
    validated = {(v.judge, v.fingerprint): result for v, result in validated_on(after, restored, test_round)}
    both = versions.keys() & validated.keys()
    return {name for name in both if refutation_of(before, old, versions[name], validated[name])}


def _mark_lost_audits(before: Db, old: Mode, after: Db, restored: Mode) -> Iterator[str]:
    restored_batches = {batch.name: batch for batch in batches.listed(after)}
    for old_sides in _audited(before, old):
        audit = _audit_of(before, old, old_sides)
        labels = max(lost_audits.labels_in(audit), lost_audits.labels_owed(before, old, *old_sides, audit))
        if not labels:
            continue
        if not all(batch.name in restored_batches for batch in old_sides):
            yield (
                f"For {restored.name!r}, the audit of {_subject(*old_sides)} goes with its batch. "
                "If you import that again, audit it again."
            )
            continue
        sides = Sides(*(restored_batches[batch.name] for batch in old_sides)).as_stored
        if not lost_audits.is_made_up_by(_audit_of(after, restored, sides), labels):
            lost_audits.save(after, restored, *sides, labels)
            yield (
                f"For {restored.name!r}, {_subject(*sides)} has no figure until it is audited again, with "
                f"{counted(labels, 'label')}."
            )


def _audited(db: Db, mode: Mode) -> list[Sides]:
    """List what has an audit, or has lost one. A batch's own audit has that batch on both sides."""
    listed = batches.listed(db)
    by_id, by_name = {batch.id: batch for batch in listed}, {batch.name: batch for batch in listed}
    sides = [Sides(batch, batch) for batch, _ in audits.of_mode(db, mode)]
    sides += [Sides(by_name[batch], by_name[baseline]) for batch, baseline in paired_audits.names(db, mode)]
    sides += [Sides(by_id[batch], by_id[baseline]) for batch, baseline in lost_audits.of_mode(db, mode)]
    return list(dict.fromkeys(sides))


def _audit_of(db: Db, mode: Mode, sides: Sides) -> Audit | PairedAudit | None:
    if sides.batch == sides.baseline:
        return audits.current(db, mode, sides.batch)
    return paired_audits.current(db, mode, sides)


def _subject(batch: Batch, baseline: Batch) -> str:
    if batch == baseline:
        return f"the pass rate of {batch.name!r}"
    return f"the change from {baseline.name!r} to {batch.name!r}"


def _keep_worn_tests(before: Db, made_since: list[Mode], after: Db, removed_since: list[Mode]) -> None:
    """Treat a mode that the backup lacks as removed. One that comes back takes up what its removal left."""
    worn = worn_tests.listed(before)
    for mode in made_since:
        is_refuted = is_test_refuted(before, mode, mode.test_round)
        worn.append(worn_tests.of_mode(before, mode, is_refuted=is_refuted))
    known = worn_tests.listed(after)
    added = {worn_tests.save(after, test) for test in worn if test.openings and test not in known}
    for mode in removed_since:
        worn_tests.take_on(after, mode, worn_tests.used_by(after, mode) & added)
