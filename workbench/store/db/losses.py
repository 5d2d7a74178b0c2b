"""Counts the work that a project holds and a backup of it lacks."""

from collections import Counter

from sqlalchemy import inspect, select

from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import versions
from workbench.store.judges.validations import validations
from workbench.store.labelling.labels import labels
from workbench.store.notes.notes import notes
from workbench.store.pairs import pair_labels
from workbench.store.rates.all_mode_audits import all_mode_audits
from workbench.store.rates.audits import audits
from workbench.store.rates.paired_audits import paired_audits

# The columns that tell rows apart. Each has been there since its table, so a backup of any format has it.
_WORK = [
    ("label", [labels.c.uid]),
    ("pair label", [pair_labels.labels.c.uid]),
    ("note", [notes.c.trace_key, notes.c.text]),
    ("judge version", [versions.c.fingerprint, versions.c.time]),
    ("validation", [validations.c.id, validations.c.version_id]),
    ("audit", [audits.c.mode_id, audits.c.batch_id]),
    ("audit", [paired_audits.c.mode_id, paired_audits.c.batch_id, paired_audits.c.baseline_id]),
    ("audit", [all_mode_audits.c.batch_id]),
]


def lost_work(project: Db, backup: Db) -> Counter[str]:
    lost: Counter[str] = Counter()
    for noun, columns in _WORK:
        rows = Counter(project.execute(select(*columns)))
        if inspect(backup).has_table(columns[0].table.name):
            rows -= Counter(backup.execute(select(*columns)))
        lost[noun] += rows.total()
    return lost
