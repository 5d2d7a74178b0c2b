"""Deleting a batch for privacy."""

from collections.abc import Mapping
from dataclasses import dataclass

from workbench.core.plain import counted
from workbench.judges.spec import JudgeSpec
from workbench.store.data import batches
from workbench.store.data.batches import Batch
from workbench.store.db import deletion
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions
from workbench.store.judges.judge_versions import Version
from workbench.workflows.rates.refuting import keep_refutations

_DEPENDANTS = {
    "labels": "Labels, with their reasons",
    "splits": "Places in train, dev or test",
    "outcomes": "Judges' verdicts",
    "replies": "Cached model replies",
    "scores": "Scores",
    "audit_draws": "Audit draws",
    "comparison_outputs": "Outputs in comparisons, with their matches",
}


@dataclass(frozen=True, slots=True)
class Deletion:
    batch: str
    traces: int
    kept: int  # because another batch holds them too
    kept_by: list[str]
    dependants: Mapping[str, int]
    judge_versions: list[str]  # whose prompts quote these traces as examples

    @property
    def rows(self) -> list[tuple[str, str]]:
        counts = {"Traces": self.traces} | {_DEPENDANTS[name]: n for name, n in self.dependants.items() if n}
        quoting = [("Judges that quote them as examples", name) for name in self.judge_versions]
        return [*((name, f"{n:,}") for name, n in counts.items()), *quoting]

    @property
    def what_stays(self) -> str:
        others = ", ".join(map(repr, self.kept_by))
        kept = f"Other batches keep {counted(self.kept, 'trace')} of this one. "
        shared = f"{kept}To erase those, delete {others} too. " if self.kept else ""
        return f"{shared}Validations that used these traces go stale. Backups and exports are not changed."


def plan_deletion(store: Store, batch: str) -> Deletion:
    """What `delete_batch` would remove. It changes nothing."""
    with store.read() as db:
        return _plan(db, batches.named(db, batch))


def delete_batch(store: Store, batch: str) -> Deletion:
    """Erase the traces that are only in this batch, with all that depends on them. It cannot be undone."""
    store.user.require_owner("delete a batch")
    with store.write() as db:
        found = batches.named(db, batch)
        plan = _plan(db, found)
        keep_refutations(db, found)
        deletion.delete_versions(db, _quoting(db, found))
        deletion.delete_batch(db, found)
    deletion.scrub(store.engine)
    return plan


def _plan(db: Db, batch: Batch) -> Deletion:
    rows = deletion.rows_about(db, batch)
    return Deletion(
        batch.name,
        traces=rows["members"],
        kept=batch.size - rows["members"],
        kept_by=deletion.keepers(db, batch) if batch.size > rows["members"] else [],
        dependants={name: rows[name] for name in _DEPENDANTS},
        judge_versions=[f"{version.judge}, version {version.number}" for version in _quoting(db, batch)],
    )


def _quoting(db: Db, batch: Batch) -> list[Version]:
    return [
        version
        for version in judge_versions.every_version(db)
        if deletion.takes_any(
            db, batch, [example.trace_id for example in JudgeSpec.of(version.spec).examples]
        )
    ]
