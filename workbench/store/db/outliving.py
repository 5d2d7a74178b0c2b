"""Copies what people have seen of sealed or blind traces, from a project as it was before a restore."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, insert, select

from workbench.core.labels import Mode, Part
from workbench.store.data.traces import traces
from workbench.store.db.sql import Db, chunks, insert_rows
from workbench.store.judges import judge_versions, seal
from workbench.store.labelling import labels
from workbench.store.labelling.parts import parts
from workbench.store.labelling.sightings import finds, sightings
from workbench.store.labelling.splits import in_test, splits
from workbench.store.pairs import pair_seal, pair_splits
from workbench.store.pairs.comparisons import Comparison

_RETIRED = "Retired into dev, until a backup was restored"


def keep_parts_and_finds(before: Db, after: Db) -> None:
    """Keep each trace's part for a later split, and which traces a search has picked out."""
    insert_rows(after, parts, _of_known_traces(after, before.execute(select(parts)).all()))
    log_end = labels.last_id(after)
    found = select(finds.c.trace_key, finds.c.queue, finds.c.after_label)
    rows = _of_known_traces(after, before.execute(found).all())
    insert_rows(after, finds, [(key, queue, min(after_label, log_end)) for key, queue, after_label in rows])


def keep_sightings(before: Db, old: Mode, after: Db, restored: Mode) -> None:
    seen = select(*sightings.c["trace_key", "viewer"]).where(sightings.c.mode_id == old.id)
    rows = _of_known_traces(after, before.execute(seen).all())
    insert_rows(after, sightings, [(restored.id, key, viewer) for key, viewer in rows])


def keep_openings(before: Db, old: Mode, after: Db, restored: Mode, actor: str) -> int:
    """Add the openings that the restored log lacks, and count them.

    Those of a later test split go to the present one, which that split's traces will join.
    """
    old_ids = {(v.judge, v.fingerprint): v.id for v in judge_versions.every_version(before)}
    same_version = {
        old_ids[version.judge, version.fingerprint]: version.id
        for version in judge_versions.every_version(after)
        if (version.judge, version.fingerprint) in old_ids
    }
    logged = Counter(map(seal.identity, seal.rows_of(after, restored)))
    added = 0
    for row in seal.rows_of(before, old):
        logged[seal.identity(row)] -= 1
        if logged[seal.identity(row)] < 0:
            place = {"mode_id": restored.id, "test_round": min(row["test_round"], restored.test_round)}
            version = {"version_id": same_version.get(row["version_id"])}
            after.execute(insert(seal.openings).values({**row, **place, **version}))
            added += 1
    in_dev = select(splits.c.trace_key).where(splits.c.mode_id == old.id, splits.c.part == Part.DEV)
    tested = after.scalars(select(splits.c.trace_key).where(in_test(restored)))
    if set(before.scalars(in_dev)).intersection(tested):
        seal.record(after, restored, seal.Purpose.LABEL_EXPORT, actor, about=_RETIRED)
        added += 1
    return added


def keep_pair_openings(before: Db, old: Comparison, after: Db, restored: Comparison, actor: str) -> int:
    """Do the same for a comparison, and keep its questions' parts. A check's result goes with its labels."""
    openings = pair_seal.openings
    entries = select(*openings.c["purpose", "actor", "time"], openings.c.test_round).order_by(openings.c.id)
    logged = Counter(row[:3] for row in after.execute(entries.where(openings.c.comparison_id == restored.id)))
    added = 0
    for row in before.execute(entries.where(openings.c.comparison_id == old.id)):
        logged[row[:3]] -= 1
        if logged[row[:3]] < 0:
            place = {"comparison_id": restored.id, "test_round": min(row.test_round, restored.test_round)}
            after.execute(insert(openings).values(row._asdict() | place))
            added += 1
    old_parts = pair_splits.parts_of(before, old)
    tested = (
        question for question, part in pair_splits.parts_of(after, restored).items() if part is Part.TEST
    )
    if any(old_parts.get(question) is Part.DEV for question in tested):
        pair_seal.record(after, restored, _RETIRED, actor)
        added += 1
    pair_splits.assign(after, restored, old_parts)
    return added


def _of_known_traces(db: Db, rows: Sequence[Row[*tuple[Any, ...]]]) -> list[tuple[Any, ...]]:
    """Leave out the rows on traces that the restore removed."""
    known: set[int] = set()
    for keys in chunks(row.trace_key for row in rows):
        known.update(db.scalars(select(traces.c.key).where(traces.c.key.in_(keys))))
    return [tuple(row) for row in rows if row.trace_key in known]
