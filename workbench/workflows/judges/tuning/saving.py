"""Keeping the winner of a search, unless what it was chosen by has changed meanwhile."""

from workbench.core.labels import Part
from workbench.judges import settings
from workbench.judges.kinds import judge_for
from workbench.judges.spec import JudgeSpec
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import splits
from workbench.workflows.judges.examples import refuse_leaks
from workbench.workflows.judges.tuning.search import Search
from workbench.workflows.judges.versions import next_version, save_draft
from workbench.workflows.runs.run import read_stored_replies
from workbench.workflows.runs.running import work_on_part


def why_outdated(store: Store, search: Search, winner: JudgeSpec) -> str | None:
    """New labels do no harm, but a changed one may undo the gain, or make an example wrong."""
    if JudgeSpec.of(next_version(store, search.version.judge).spec) != search.current:
        return "The judge or its definition was changed during the search."
    relied_on = {(item.trace.id, item.label) for item in search.checking}
    new_examples = (example for example in winner.examples if example not in search.current.examples)
    relied_on.update((example.trace_id, example.verdict) for example in new_examples)
    with store.read() as db:
        labelled = [
            item for part in (Part.TRAIN, Part.DEV) for item in splits.labelled(db, search.mode, part)
        ]
    if not relied_on <= {(item.trace.id, item.verdict) for item in labelled}:
        return "Labels that the result rests on were changed or deleted during the search."
    return None


def save_winner(store: Store, search: Search, spec: JudgeSpec) -> Version:
    """Make the winner the current version, with the dev results that the search has paid for."""
    winner = judge_for(spec)
    settings.check(winner)
    with store.read() as db:
        refuse_leaks(db, search.mode, winner.prompt_texts())
    version = save_draft(store, search.version.judge, search.mode, spec)
    if winner.can_run:
        for stored in (search.version, version):
            read_stored_replies(work_on_part(store, stored, Part.DEV))
    return version
