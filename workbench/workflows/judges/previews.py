"""The exact prompt that a judge would get, and what of a trace it leaves out."""

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part
from workbench.core.traces import Trace
from workbench.judges.kinds import judge_for
from workbench.judges.spec import JudgeSpec
from workbench.prompts.examples import usable_examples
from workbench.prompts.parts import PARTS, parts_in
from workbench.store.db.database import Store
from workbench.store.judges import judge_versions
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes, splits
from workbench.workflows.judges.versions import next_version

STAND_IN = Trace("example", "(the last user turn)", "(the final answer)", ("(the reference)",))


def preview_prompt(
    store: Store, judge: str, trace: str | Trace | None = None, version: int | None = None
) -> str:
    """Return the exact prompt for a Trace, for a train or dev trace by id, or by default for a dev trace."""
    if version is None:
        wanted = next_version(store, judge)
    else:
        with store.read() as db:
            wanted = judge_versions.named(db, judge, version)
    if not isinstance(trace, Trace):
        matching = [known for known in traces_to_preview(store, wanted.mode) if trace in (None, known.id)]
        if not matching:
            raise WorkbenchError(
                f"{trace!r} is not a train or dev trace that a model can judge. Choose one that is."
            )
        trace = matching[0]
    return prompt_of(JudgeSpec.of(wanted.spec), trace)


def traces_to_preview(store: Store, mode: str) -> list[Trace]:
    """List the traces of dev, then those of train. Before any split there is only a stand-in."""
    with store.read() as db:
        failure_mode = modes.named(db, mode)
        labelled = [
            *splits.labelled(db, failure_mode, Part.DEV),
            *splits.labelled(db, failure_mode, Part.TRAIN),
        ]
    return [item.trace for item in usable_examples(labelled, failure_mode.scope)] or [STAND_IN]


def unseen_parts(store: Store, version: Version) -> list[str]:
    """List the parts, such as "history", that train and dev traces have and the prompt leaves out."""
    judge = judge_for(version.spec)
    shown = parts_in(judge.spec.template)
    if judge.shown_names is None or shown == list(PARTS):
        return []
    traces = traces_to_preview(store, version.mode)
    return [part for part in PARTS if part not in shown and any(getattr(trace, part) for trace in traces)]


def prompt_of(spec: JudgeSpec, trace: Trace) -> str:
    judge = judge_for(spec)
    if not judge.has_prompt:
        raise WorkbenchError(f"A {judge.kind} judge has no prompt.")
    calls = judge.calls(trace, ())
    if not calls:
        reason = judge.no_verdict_in(judge.read(trace, ()))
        assert reason is not None
        raise WorkbenchError(f"{trace.id!r} gets no prompt. {reason.detail}")
    return calls[0].request.prompt
