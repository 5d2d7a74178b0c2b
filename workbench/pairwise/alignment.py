"""Joins systems' outputs question by question, and refuses whatever does not join."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.hashing import digest
from workbench.core.plain import counted
from workbench.core.traces import Trace


class Output(NamedTuple):
    """One system's answer to one question."""

    trace: Trace
    given_id: str  # empty where the file has none
    task_inputs: str = ""  # a hash of what else the task gave the system, such as flexeval's fields


def identity(output: Output) -> str:
    """The conversation without what the system wrote, with references and task inputs. Empty if none."""
    trace = output.trace
    parts = [trace.system.strip(), _asked(trace), _references(trace), output.task_inputs]
    return digest(parts, size=10) if any(parts) else ""


def align(systems: Mapping[str, Sequence[Output]], *, by_row_order: bool = False) -> dict[str, list[str]]:
    """For each system, the key of each of its outputs. Every system has the same keys, each once."""
    every_output = list(chain.from_iterable(systems.values()))
    by_content = all(map(identity, every_output))
    # Ids that no two systems share name the rows, as a tracing tool's do, and not the questions.
    ids = {name: [output.given_id for output in outputs] for name, outputs in systems.items()}
    shared = len(set().union(*ids.values())) < sum(len(set(given)) for given in ids.values())
    by_id = all(output.given_id for output in every_output) and (shared or not by_content)
    if by_id:
        keys = ids
    elif by_content:
        keys = {name: list(map(identity, outputs)) for name, outputs in systems.items()}
    else:
        _refuse_unidentified(systems, by_row_order)
        keys = {name: [f"row {row + 1}" for row in range(len(outputs))] for name, outputs in systems.items()}
    if by_row_order:  # it also tells apart the copies of a repeated question
        keys = {name: _numbered(keys[name]) for name in systems}
    keyed = {name: _by_key(name, keys[name], outputs) for name, outputs in systems.items()}
    first, *others = keyed
    for other in others:
        _refuse_unmatched(keyed, first, other, by_id)
        _refuse_unmatched(keyed, other, first, by_id)
    if by_id:
        _refuse_reused_ids(keyed)
    return keys


def _asked(trace: Trace) -> list[str]:
    turns = [*(turn.text for turn in trace.history if turn.role == "user"), trace.question]
    return [turn.strip() for turn in turns if turn.strip()]


def _references(trace: Trace) -> list[str]:
    return sorted(reference.strip() for reference in trace.references if reference.strip())


def _numbered(keys: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered = []
    for key in keys:
        seen[key] += 1
        numbered.append(key if seen[key] == 1 else f"{key} #{seen[key]}")
    return numbered


def _refuse_unidentified(systems: Mapping[str, Sequence[Output]], by_row_order: bool) -> None:
    for name, outputs in systems.items():
        if any(output.given_id or identity(output) for output in outputs):
            lacking, row = next(
                (other, row)
                for other, other_outputs in systems.items()
                for row, output in enumerate(other_outputs, 1)
                if not identity(output)
            )
            raise WorkbenchError(
                f"{name!r} says which question its rows answer, but row {row} of {lacking!r} has no question "
                "to join by. Give every row its question, or give every row of every file an id."
            )
    if not by_row_order:
        raise WorkbenchError(
            f"{', '.join(map(repr, systems))} have no id, question or reference to join their rows by. "
            "Add one or, if the rows are in the same order, join by row order (--by-row-order)."
        )


def _by_key(name: str, keys: Sequence[str], outputs: Sequence[Output]) -> dict[str, Output]:
    keyed: dict[str, Output] = {}
    for key, output in zip(keys, outputs, strict=True):
        if key in keyed:
            raise WorkbenchError(
                f"{name!r} answers {_named(key, output)} more than once, so it is not clear which answer to "
                "compare. Remove the repeat, or give each row an id of its own."
            )
        keyed[key] = output
    return keyed


def _refuse_unmatched(keyed: Mapping[str, Mapping[str, Output]], name: str, other: str, by_id: bool) -> None:
    missing = [(key, output) for key, output in keyed[name].items() if key not in keyed[other]]
    if not missing:
        return
    hint = "Give both the same questions."
    _, example = missing[0]
    if not by_id and any(_asked(example.trace) == _asked(output.trace) for output in keyed[other].values()):
        hint = "Its system prompt, references or task inputs differ: give the rows ids to join them anyway."
    shown = ", ".join(_named(key, output) for key, output in missing[:3])
    raise WorkbenchError(
        f"{other!r} has no answer to {counted(len(missing), 'question')} of {name!r}: {shown}. {hint}"
    )


def _refuse_reused_ids(keyed: Mapping[str, Mapping[str, Output]]) -> None:
    first_asked: dict[str, tuple[str, Trace]] = {}
    for name, outputs in keyed.items():
        for key, output in outputs.items():
            trace = output.trace
            if not _asked(trace):
                continue
            first, known = first_asked.setdefault(key, (name, trace))
            if _asked(known) != _asked(trace):
                raise WorkbenchError(
                    f"The id {key!r} is one question in {first!r} ({known.question[:80]!r}) and "
                    f"another in {name!r} ({trace.question[:80]!r}). Give a question one id in all files."
                )


def _named(key: str, output: Output) -> str:
    question = output.trace.question or output.trace.reference
    if output.given_id == key or not question:
        return repr(key)
    return repr(question[:80])
