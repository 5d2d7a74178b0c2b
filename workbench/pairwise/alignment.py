"""Joins systems' outputs question by question, and refuses whatever does not join."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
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
    outputs = [output for own in systems.values() for output in own]
    by_content = all(map(identity, outputs))
    # Ids that no two systems share name the rows, as a tracing tool's do, and not the questions.
    ids = [{output.given_id for output in own} for own in systems.values()]
    shared = len(set().union(*ids)) < sum(map(len, ids))
    by_id = all(output.given_id for output in outputs) and (shared or not by_content)
    if by_id or by_content:
        key: Callable[[Output], str] = (lambda output: output.given_id) if by_id else identity
        keys = {name: list(map(key, own)) for name, own in systems.items()}
        # Asked for, row order also tells apart the copies of a repeated question.
        keys = {name: _numbered(own) for name, own in keys.items()} if by_row_order else keys
    else:
        _refuse_unidentified(systems, by_row_order)
        keys = {name: [f"row {row}" for row in range(1, len(own) + 1)] for name, own in systems.items()}
    keyed = {name: _by_key(name, keys[name], own) for name, own in systems.items()}
    (first, firsts), *rest = keyed.items()
    for name, own in rest:
        _refuse_unmatched(first, firsts, name, own, by_id)
        _refuse_unmatched(name, own, first, firsts, by_id)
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
    for name, own in systems.items():
        if any(output.given_id or identity(output) for output in own):
            lacking, row = next(
                (other, row)
                for other, its in systems.items()
                for row, output in enumerate(its, 1)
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


def _by_key(name: str, keys: Sequence[str], own: Sequence[Output]) -> dict[str, Output]:
    found: dict[str, Output] = {}
    for key, output in zip(keys, own, strict=True):
        if key in found:
            raise WorkbenchError(
                f"{name!r} answers {_named(key, output)} more than once, so it is not clear which answer to "
                "compare. Remove the repeat, or give each row an id of its own."
            )
        found[key] = output
    return found


def _refuse_unmatched(
    name: str, own: Mapping[str, Output], other: str, others: Mapping[str, Output], by_id: bool
) -> None:
    if not (missing := [key for key in own if key not in others]):
        return
    hint = "Give both the same questions."
    if not by_id and _asked(own[missing[0]].trace) in [_asked(each.trace) for each in others.values()]:
        hint = "Its system prompt, references or task inputs differ: give the rows ids to join them anyway."
    shown = ", ".join(_named(key, own[key]) for key in missing[:3])
    raise WorkbenchError(
        f"{other!r} has no answer to {counted(len(missing), 'question')} of {name!r}: {shown}. {hint}"
    )


def _refuse_reused_ids(keyed: Mapping[str, Mapping[str, Output]]) -> None:
    first_asked: dict[str, tuple[str, Trace]] = {}
    for name, own in keyed.items():
        for key, (trace, *_) in own.items():
            if _asked(trace):
                first, known = first_asked.setdefault(key, (name, trace))
                if _asked(known) != _asked(trace):
                    raise WorkbenchError(
                        f"The id {key!r} is one question in {first!r} ({known.question[:80]!r}) and "
                        f"another in {name!r} ({trace.question[:80]!r}). Give a question one id in all files."
                    )


def _named(key: str, output: Output) -> str:
    question = output.trace.question or output.trace.reference
    return repr(key) if output.given_id == key or not question else repr(question[:80])
