"""Saving an edited judge, and saying what came of it."""

from typing import Any

from workbench.app.address import remember
from workbench.app.pages.judges.fields import tell_if_key_cleared
from workbench.app.widgets.edits import Edit
from workbench.app.widgets.notices import announce
from workbench.judges.spec import JudgeSpec
from workbench.reports.releases import saved_sentence
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.judges.versions import current_version, last_number


def save(store: Store, edit: Edit[Version], changes: dict[str, Any]) -> bool:
    """Save the judge's next version and lead to its results. Return False if nothing has changed."""
    name = edit.base.judge
    before, last = current_version(store, name), last_number(store, name)
    saved = add_judge(store, name, **changes)
    if saved.id == before.id:
        return False
    edit.close()
    remember("Tab", "Results")
    announce(saved_sentence(saved.number, last))
    tell_if_key_cleared(JudgeSpec.of(before.spec), JudgeSpec.of(saved.spec))
    return True
