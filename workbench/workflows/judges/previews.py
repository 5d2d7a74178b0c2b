"""The exact prompt that a judge would get, and what of a trace it leaves out."""

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part
from workbench.core.traces import Trace
from workbench.core.verdicts import NoVerdict, Outcome
from workbench.judges.passfail import renderer_for, request_for
from workbench.judges.spec import JudgeSpec
from workbench.prompts.templates import PARTS
from workbench.store.db.database import Store
from workbench.store.judges import judge_versions
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes, splits
from workbench.workflows.judges.editing import current_version

STAND_IN = Trace("example", "(the last user turn)", "(the final answer)", ("(the reference)",))


def preview_prompt(
    store: Store, judge: str, trace: str | Trace | None = None, version: int | None = None
) -> str:
    """The exact prompt for a Trace, for a train or dev trace by id, or by default for a dev trace."""
    found = current_version(store, judge)
    with store.read() as db:
        found = found if version is None else judge_versions.named(db, judge, version)
    if not isinstance(trace, Trace):
        known = traces_to_preview(store, found.mode)
        if not (matching := [each for each in known if trace in (None, each.id)]):
            raise WorkbenchError(f"{trace!r} is not a train or dev trace with an answer. Choose one that is.")
        trace = matching[0]
    return prompt_of(JudgeSpec.of(found.spec), trace)


def traces_to_preview(store: Store, mode: str) -> list[Trace]:
    """Those of dev, then those of train; before any split, a stand-in."""
    with store.read() as db:
        found = modes.named(db, mode)
        labelled = [*splits.labelled(db, found, Part.DEV), *splits.labelled(db, found, Part.TRAIN)]
    return [item.trace for item in labelled if item.trace.answer is not None] or [STAND_IN]


def unseen_parts(store: Store, version: Version) -> list[str]:
    """The parts, such as "history", that train and dev traces have and this version's prompt leaves out."""
    spec = JudgeSpec.of(version.spec)
    if spec.kind != "model" or spec.rubric:
        return []
    traces, named = traces_to_preview(store, version.mode), renderer_for(spec).names
    return [part for part in PARTS if part not in named and any(getattr(trace, part) for trace in traces)]


def prompt_of(spec: JudgeSpec, trace: Trace) -> str:
    if spec.kind != "model":
        raise WorkbenchError(f"A {spec.kind} judge has no prompt.")
    request = request_for(spec, trace)
    if isinstance(request, Outcome):
        detail = request.verdict.detail if isinstance(request.verdict, NoVerdict) else ""
        raise WorkbenchError(f"{trace.id!r} gets no prompt. {detail}")
    return request.prompt
