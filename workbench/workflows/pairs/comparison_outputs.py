"""Systems' outputs, joined by question and kept as traces."""

from collections.abc import Collection, Mapping, Sequence

from workbench.core.errors import WorkbenchError
from workbench.core.hashing import digest
from workbench.core.traces import Trace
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
    """Each system's outputs that are not stored yet, by question. Stored questions keep their keys."""
    everything = {system: list(own.values()) for system, own in stored.items()} | dict(new)
    if len(everything) < 2:
        found = f", and has only {next(iter(everything))!r}" if everything else ""
        raise WorkbenchError(
            f"A comparison needs the outputs of at least two systems{found}. Add a file or a batch."
        )
    keys = align(everything, by_row_order=by_row_order)
    # A file given again may add questions, but every stored answer must still be in it.
    known: dict[str, str] = {}
    for system, own in stored.items():
        waiting: dict[tuple[str, str, str], list[str]] = {}
        for key, output in zip(keys[system], everything[system], strict=True):
            waiting.setdefault(_content(output), []).append(key)
        for question, output in own.items():
            if not waiting.get(_content(output)):
                raise WorkbenchError(
                    f"{system!r} is already in this comparison, with another answer to "
                    f"{(output.trace.question or question)[:80]!r}. Add the new outputs under another name, "
                    "as in NAME=FILE, or start another comparison."
                )
            known[waiting[_content(output)].pop(0)] = question
    return {
        system: {
            question: output
            for key, output in zip(keys[system], own, strict=True)
            if (question := known.get(key, key)) not in stored.get(system, ())
        }
        for system, own in everything.items()
    }


def _content(output: Output) -> tuple[str, str, str]:
    return output.given_id, output.task_inputs, output.trace.content_hash


def traces_of(store: Store, batch: str) -> list[Trace]:
    with store.read() as db:
        found = batches.named(db, batch)
        if found.size > MOST_FROM_A_BATCH:
            raise WorkbenchError(
                f"{batch!r} has {found.size:,} traces, and a comparison takes a batch of at most "
                f"{MOST_FROM_A_BATCH:,}. Import a sample of its questions as another batch."
            )
        return list(exports.all_traces(db, found))


def keep_outputs(db: Db, comparison: Comparison, by_system: Mapping[str, Mapping[str, Output]]) -> None:
    """Each system's become a batch. An answer that is stored already keeps its labels, split and seal."""
    stored = traces.by_content(db, (each.trace for own in by_system.values() for each in own.values()))
    for system, own in by_system.items():
        kept = {}
        for question, output in own.items():
            trace = output.trace._replace(id="", model=output.trace.model or system)
            alike = (
                each
                for each in stored.get(trace.content_hash, ())
                if _stands_for(each, output.trace, by_system.keys() - {system})
            )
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
