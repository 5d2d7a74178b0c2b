"""Systems' outputs, joined by question and kept as traces."""

from collections.abc import Collection, Mapping, Sequence

from workbench.core.errors import WorkbenchError
from workbench.core.hashing import digest
from workbench.core.traces import Trace
from workbench.formats.system_outputs import ImportedOutputs, name_and_source
from workbench.pairwise.alignment import Output, align
from workbench.store.data import batches, exports, traces
from workbench.store.db.database import Store
from workbench.store.db.sql import Db, chunks
from workbench.store.pairs import comparisons
from workbench.store.pairs.comparisons import Comparison

MOST_FROM_A_BATCH = 200_000


def joined(
    stored: Mapping[str, Mapping[str, Output]], new: Mapping[str, Sequence[Output]], by_row_order: bool
) -> dict[str, dict[str, Output]]:
    """Return each system's outputs that are not stored yet, by question. Stored questions keep their keys."""
    everything = {system: list(outputs.values()) for system, outputs in stored.items()} | dict(new)
    if len(everything) < 2:
        only = f", and has only {next(iter(everything))!r}" if everything else ""
        raise WorkbenchError(
            f"A comparison needs the outputs of at least two systems{only}. Add a file or a batch."
        )
    keys = align(everything, by_row_order=by_row_order)
    # A file given again may add questions, but every stored answer must still be in it.
    known: dict[str, str] = {}
    for system, outputs in stored.items():
        waiting: dict[tuple[str, str, str], list[str]] = {}
        for key, output in zip(keys[system], everything[system], strict=True):
            waiting.setdefault(_content(output), []).append(key)
        for question, output in outputs.items():
            if not waiting.get(_content(output)):
                raise WorkbenchError(
                    f"{system!r} is already in this comparison, with another answer to "
                    f"{(output.trace.question or question)[:80]!r}. Add the new outputs under another name "
                    "(NAME=FILE), or start another comparison."
                )
            known[waiting[_content(output)].pop(0)] = question
    added: dict[str, dict[str, Output]] = {system: {} for system in everything}
    for system in everything:
        for key, output in zip(keys[system], everything[system], strict=True):
            question = known.get(key, key)
            if question not in stored.get(system, ()):
                added[system][question] = output
    return added


def _content(output: Output) -> tuple[str, str, str]:
    return output.given_id, output.task_inputs, output.trace.content_hash


def imported_outputs(store: Store, given: str | tuple[str, str]) -> ImportedOutputs:
    """Read a batch, which `NAME=BATCH` or a pair may give a system's name."""
    with store.read() as db:
        if isinstance(given, str):
            given = name_and_source(given, {batch.name for batch in batches.listed(db)}.__contains__)
        name, batch = given
        source = batches.named(db, batch)
        if source.size > MOST_FROM_A_BATCH:
            raise WorkbenchError(
                f"{batch!r} has {source.size:,} traces, and a comparison takes a batch of at most "
                f"{MOST_FROM_A_BATCH:,}. Import a sample of its questions as another batch."
            )
        return ImportedOutputs(name, batch, list(exports.all_traces(db, source)))


def keep_outputs(db: Db, comparison: Comparison, by_system: Mapping[str, Mapping[str, Output]]) -> None:
    """Store each system's outputs as a batch. An answer that is stored keeps its labels, split and seal."""
    given = (output.trace for outputs in by_system.values() for output in outputs.values())
    stored = traces.by_content(db, given)
    for system, outputs in by_system.items():
        kept = {}
        for question, output in outputs.items():
            trace = output.trace._replace(id="", model=output.trace.model or system)
            same_text, others = stored.get(trace.content_hash, ()), by_system.keys() - {system}
            alike = (known for known in same_text if _stands_for(known, output.trace, others))
            # Systems share their questions' ids, so a new trace gets an id of its own.
            unique = digest([comparison.name, system, question, trace.content_hash], size=6)
            new = trace._replace(id=f"{output.given_id or 'output'}-{unique}")
            kept[question] = output._replace(trace=next(alike, new))
        for chunk in chunks(output.trace for output in kept.values()):
            added = traces.add(db, chunk)
            batch = batches.ensure(db, comparisons.batch_name(comparison, system))
            batches.join(db, batch, (trace.id for trace in added.new), (trace.id for trace in added.known))
        comparisons.add_outputs(db, comparison, system, kept)


def _stands_for(stored: Trace, given: Trace, other_systems: Collection[str]) -> bool:
    """Whether the stored trace has all that was given with the answer, which a judge may go by."""
    return (
        (stored.model == given.model if given.model else stored.model not in other_systems)
        and given.group in ("", stored.group)
        and all(stored.metadata.get(name) == value for name, value in given.metadata.items())
    )
