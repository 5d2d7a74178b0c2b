"""Deleting a batch for privacy."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import gettempdir

from workbench.core.plain import counted
from workbench.judges.spec import JudgeSpec
from workbench.store.data import batches
from workbench.store.data.batches import Batch
from workbench.store.db import deletion, quotations, unfinished
from workbench.store.db.database import Store
from workbench.store.db.quotations import Quotations
from workbench.store.db.sql import Db
from workbench.store.db.upgrade import backups_in
from workbench.store.judges import judge_versions
from workbench.store.judges.judge_versions import Version
from workbench.workflows.admin.backups import backups_near
from workbench.workflows.rates.refuting import keep_refutations
from workbench.workflows.runs.verdict_work import VersionWork

_DEPENDANTS = {
    "labels": "Labels, with their reasons",
    "notes": "Notes",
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
    comparisons: list[str]  # whose judges lose examples, and so have to judge again
    other_preferences: int  # of judges that were, or may have been, shown these traces as examples
    other_replies: int  # not stored under these traces, but able to quote them
    backups: list[str]  # in the project's folder and the working directory; these stay

    @property
    def rows(self) -> list[tuple[str, str]]:
        counts = {_DEPENDANTS[table]: count for table, count in self.dependants.items()}
        counts["Other cached replies that may quote them"] = self.other_replies
        counts["Pairwise verdicts that may quote them"] = self.other_preferences
        return [
            ("Traces", f"{self.traces:,}"),
            *((name, f"{count:,}") for name, count in counts.items() if count),
            *(
                ("Judges that quote them as examples, with their verdicts", name)
                for name in self.judge_versions
            ),
            *(("Examples in the judge of a comparison", name) for name in self.comparisons),
        ]

    @property
    def what_stays(self) -> str:
        sentences = []
        if self.kept:
            sentences.append(f"Other batches keep {counted(self.kept, 'trace')} of this one.")
            sentences.append(f"To erase those, delete {', '.join(map(repr, self.kept_by))} too.")
        sentences.append("Validations that used these traces go stale. Backups and exports are not changed.")
        if self.backups:
            sentences.append(f"These backups may still hold its text: {', '.join(self.backups)}.")
        return " ".join(sentences)


def plan_deletion(store: Store, batch: str) -> Deletion:
    """Say what `delete_batch` would remove. It changes nothing."""
    with store.read() as db:
        doomed = batches.named(db, batch)
        versions = _quoting(db, doomed)
        return _plan(store, db, doomed, versions, _quotations(store, db, doomed, versions))


def delete_batch(store: Store, batch: str) -> Deletion:
    """Erase the traces that are only in this batch, with all that may quote them. It cannot be undone."""
    store.user.require_owner("delete a batch")
    with store.write() as db:
        doomed = batches.named(db, batch)
        versions = _quoting(db, doomed)
        quoted = _quotations(store, db, doomed, versions)
        plan = _plan(store, db, doomed, versions, quoted)
        keep_refutations(db, doomed)
        quotations.erase(db, quoted)
        deletion.delete_versions(db, versions)
        deletion.delete_batch(db, doomed)
    _clear_unfinished(store)
    deletion.scrub(store.engine)
    return plan


def _quotations(store: Store, db: Db, batch: Batch, quoting: list[Version]) -> Quotations:
    """Find what may quote the batch. The replies behind other judges' verdicts cannot, so they stay."""
    quoted = deletion.quotations_of(db, batch, quoting)
    for version in judge_versions.every_version(db):
        if quoted.requests and version not in quoting:
            quoted.requests.difference_update(VersionWork(store, version).first_requests())
    return quoted


def _plan(store: Store, db: Db, batch: Batch, versions: list[Version], quoted: Quotations) -> Deletion:
    rows = deletion.rows_about(db, batch)
    kept = batch.size - rows["members"]
    return Deletion(
        batch.name,
        traces=rows["members"],
        kept=kept,
        kept_by=deletion.keepers(db, batch) if kept else [],
        dependants={table: rows[table] for table in _DEPENDANTS},
        judge_versions=[f"{version.judge}, version {version.number}" for version in versions],
        comparisons=[change.comparison.name for change in quoted.comparisons if change.loses_examples],
        other_preferences=quoted.preferences,
        other_replies=len(quoted.requests),
        backups=[folder.name for folder in backups_near(store)],
    )


def _clear_unfinished(store: Store) -> None:
    """Remove what killed imports, uploads, backups and restores left in and beside the project."""
    unfinished.clear_elsewhere([Path(gettempdir()), *backups_in(Path.cwd())])
    if store.folder:
        unfinished.clear_project(store.folder)
        for backup in backups_in(store.folder):
            unfinished.clear_project(backup)
        unfinished.clear_elsewhere(store.folder.parent.glob("*"))


def _quoting(db: Db, batch: Batch) -> list[Version]:
    return [
        version
        for version in judge_versions.every_version(db)
        if deletion.takes_any(
            db, batch, [example.trace_id for example in JudgeSpec.of(version.spec).all_examples]
        )
    ]
