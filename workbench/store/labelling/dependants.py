"""Counts what depends on a failure mode."""

from dataclasses import dataclass

from sqlalchemy import func, select, union

from workbench.core.labels import Choice, Mode, Queue
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, seal
from workbench.store.judges.validations import validations
from workbench.store.labelling import queues
from workbench.store.labelling.labels import labels, requests
from workbench.store.labelling.splits import splits
from workbench.store.notes import confirming
from workbench.store.notes.groups import groups
from workbench.store.rates import audits, paired_audits

_ANYONE = ""  # no labeller has this name, so no skip hides a trace


@dataclass(frozen=True, slots=True)
class Dependants:
    mode: str
    labelled: int  # traces, under any version of the criteria
    placed: int
    queued: int
    test_openings: int
    judges: list[str]
    validations: int
    audits: list[str]  # their batches
    note_groups: list[str]

    @property
    def rows(self) -> list[tuple[str, str]]:
        counts = {
            "Labelled traces": self.labelled,
            "Traces in train, dev or test": self.placed,
            "Traces that wait in a queue": self.queued,
            "Openings of the test split": self.test_openings,
            "Validations": self.validations,
        }
        names = {
            "Judges, with their verdicts": self.judges,
            "Audits of the batches": self.audits,
            "Groups of notes": self.note_groups,
        }
        rows = [(title, f"{count:,}") for title, count in counts.items() if count]
        rows += [(title, ", ".join(listed)) for title, listed in names.items() if listed]
        return rows or [("Nothing", "")]


def of(db: Db, mode: Mode) -> Dependants:
    votes = (labels.c.mode_id == mode.id, labels.c.choice.in_([Choice.PASS, Choice.FAIL]))
    placed = select(splits.c.trace_key).where(splits.c.mode_id == mode.id, splits.c.part.is_not(None))
    versions = [version.id for version in judge_versions.every_version(db) if version.mode == mode.name]
    audited = [batch.name for batch, _ in audits.of_mode(db, mode)]
    audited += [f"{batch} against {baseline}" for batch, baseline in paired_audits.names(db, mode)]
    return Dependants(
        mode.name,
        labelled=queues.length(db, select(labels.c.trace_key).where(*votes).distinct()),
        placed=queues.length(db, placed),
        queued=_queued(db, mode),
        test_openings=len(seal.log(db, mode)),
        judges=[version.judge for version in judge_versions.listed(db, mode)],
        validations=queues.length(db, select(validations.c.id).where(validations.c.version_id.in_(versions))),
        audits=audited,
        note_groups=list(
            db.scalars(select(groups.c.name).where(groups.c.mode_id == mode.id).order_by(groups.c.id))
        ),
    )


def _queued(db: Db, mode: Mode) -> int:
    asked = db.scalars(select(requests.c.queue).where(requests.c.mode_id == mode.id).distinct())
    waiting = [queues.requested(mode, _ANYONE, Queue(queue)) for queue in asked]
    waiting += [queues.to_relabel(mode), confirming.to_confirm(mode, _ANYONE)]
    keys = (query.with_only_columns(query.selected_columns[0]).order_by(None) for query in waiting)
    return db.execute(select(func.count()).select_from(union(*keys).subquery())).scalar_one()
