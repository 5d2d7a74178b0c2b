"""Removing a judge that was made by mistake."""

from workbench.core.errors import WorkbenchError
from workbench.store.db import deletion
from workbench.store.db.database import Store
from workbench.store.judges import judge_versions
from workbench.store.rates import audits, paired_audits
from workbench.workflows.judges.members import readers_of


def remove_judge(store: Store, judge: str) -> int:
    """Delete a judge with its verdicts and validations, and return how many versions it had.

    Its openings of the test split stay in the log, and the replies that were paid for stay in the cache.
    """
    store.user.require_owner("remove a judge")
    with store.write() as db:
        versions = judge_versions.history(db, judge_versions.named(db, judge).judge)
        ids = [version.id for version in versions]
        batch = audits.batch_guided_by(db, ids) or paired_audits.batch_guided_by(db, ids)
        if batch:
            raise WorkbenchError(f"The audit of {batch!r} follows the verdicts of {judge!r}, so it stays.")
        readers = [reader.judge for reader, _ in readers_of(db, judge)]
        if readers:
            raise WorkbenchError(f"{readers[0]!r} reads the verdicts of {judge!r}. Remove that judge first.")
        deletion.delete_versions(db, versions)
    return len(versions)
