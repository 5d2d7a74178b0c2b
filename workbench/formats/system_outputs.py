"""The outputs of the systems in a comparison, with whatever says which question each one answers."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.hashing import digest
from workbench.core.names import checked_name
from workbench.core.paths import File
from workbench.core.traces import Trace
from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.json_values import as_dict, as_text, first_of, listed
from workbench.formats.tables.sources import Source
from workbench.formats.tables.table import ORIGINAL, Table, value_at
from workbench.formats.traces.files import files_in
from workbench.formats.traces.reading import TraceReader
from workbench.formats.traces.row_ids import has_own_id
from workbench.formats.traces.tools.leaderboards import recognises_flexeval
from workbench.pairwise.alignment import Output, identity

Systems = Sequence[File | tuple[str, File]] | Mapping[str, File | Sequence[Trace]]
_Named = tuple[list[str], list[Output]]  # a system's possible names, best first
_NOT_INPUTS = ("messages", "id", "tool_calls", "tool_call_validation_result")


class ImportedOutputs(NamedTuple):
    name: str  # the one given to the system, if any
    batch: str
    traces: Sequence[Trace]


def read_systems(systems: Systems, batches: Sequence[ImportedOutputs] = ()) -> dict[str, list[Output]]:
    """Read each system's outputs, by the system's name.

    A name is the one given, as a key, in a pair or in `NAME=FILE`, else its source's model or name.
    A file, folder or batch in which several models answer the same questions holds a system for each.
    """
    named: list[_Named] = []
    for name, given in _entries(systems):
        if not isinstance(given, str | os.PathLike):
            named.append(([name], _as_outputs(given)))
            continue
        path = Path(given)
        outputs = [
            output for file, companions in files_in(path).items() for output in _read(file, companions)
        ]
        if name:
            named.append(([name], outputs))
        else:
            named += _by_model(outputs, path.stem, path.resolve().parent.name)
    for name, batch, traces in batches:
        if name:
            named.append(([name], _as_outputs(traces)))
        else:
            named += _by_model(_as_outputs(traces), batch)
    return _by_name(named)


def _as_outputs(traces: Sequence[Trace]) -> list[Output]:
    return [Output(trace, _given_id(trace)) for trace in traces]


def _by_model(outputs: list[Output], *source_names: str) -> list[_Named]:
    models = list(dict.fromkeys(output.trace.model for output in outputs))
    if len(models) > 1 and all(models) and _share_questions(outputs):
        return [([model], [output for output in outputs if output.trace.model == model]) for model in models]
    if len(models) == 1:
        source_names = (models[0], *source_names)
    return [([name for name in source_names if name], outputs)]


def _share_questions(outputs: list[Output]) -> bool:
    """Tell whether two models answer one question. An id may name the question, or only its row."""
    ids = {output.given_id or identity(output) for output in outputs}
    answered = {(identity(output), output.trace.model) for output in outputs}
    return len(ids) < len(outputs) or 2 * len({question for question, _ in answered}) <= len(answered)


def files_of(systems: Systems) -> list[File]:
    return [given for _, given in _entries(systems) if isinstance(given, str | os.PathLike)]


def _entries(systems: Systems) -> Iterator[tuple[str, File | Sequence[Trace]]]:
    if isinstance(systems, Mapping):
        yield from ((checked_name(name, "system"), given) for name, given in systems.items())
        return
    for file in [systems] if isinstance(systems, str | os.PathLike) else systems:
        if isinstance(file, tuple):
            yield file
        elif isinstance(file, str):
            yield name_and_source(file, os.path.exists)
        else:
            yield "", file


def name_and_source(text: str, exists: Callable[[str], bool]) -> tuple[str, str]:
    """Split `[NAME=]SOURCE`. Either may hold an equals sign, as in `temperature=0.7=new.jsonl`."""
    splits = [(text[:at], text[at + 1 :]) for at, sign in enumerate(text[:-1]) if sign == "="]
    for name, source in [("", text), *splits]:
        if exists(source):
            return name, source
    return splits[-1] if splits else ("", text)


def _by_name(named: Sequence[_Named]) -> dict[str, list[Output]]:
    uses = Counter(name for names, _ in named for name in set(names))
    systems = {}
    for names, outputs in named:
        unique = [name for name in names if uses[name] == 1]
        if not unique:
            raise WorkbenchError(
                f"Two systems would be named {names[0]!r}. Give each its own name (NAME=FILE)."
            )
        if not outputs:
            raise WorkbenchError(f"{unique[0]!r} has no outputs.")
        systems[checked_name(unique[0], "system")] = list(map(_answered, outputs))
    return systems


def _answered(output: Output) -> Output:
    """Replace a missing answer with the closing tool calls, or with "", which loses to any answer."""
    trace = output.trace
    if trace.answer is not None:
        return output
    calls = list(takewhile(lambda step: step.role == "tool_call", reversed(trace.tools)))
    return output._replace(trace=trace._replace(answer="\n".join(step.text for step in reversed(calls))))


def _read(path: Path, companions: list[Path]) -> list[Output]:
    reader = TraceReader(Source(path, companions=companions), {})
    original = reader.table.head[0].cells.get(ORIGINAL, {})
    if recognises_flexeval(original) and not _has_question(original):
        roles = {"answer": "lm_output", "reference": "references", "id": "id"}
        return [_answer_alone(row.cells, roles) for row in Table.load(path)]
    if "answer" in reader.roles and not reader.has_traces:
        return [_answer_alone(row.cells, reader.roles) for row in Table.load(path)]
    reader.require_traces()
    outputs = [Output(trace, _given_id(trace), _task_inputs(row)) for _, row, trace in reader]
    # A question's own id is what systems share, where it tells one system's rows apart.
    group_is_question_id = snake_case(reader.roles.get("group", "")) in ("question_id", "id")
    groups = {(output.trace.model, output.trace.group) for output in outputs if output.trace.group}
    if group_is_question_id and len(groups) == len(outputs):
        return [output._replace(given_id=output.trace.group) for output in outputs]
    return outputs


def _has_question(record: Mapping[str, Any]) -> bool:
    inputs = as_dict(first_of(record, "extra_info", "task_inputs"))
    return bool(record.get("lm_prompt") or any(value for name, value in inputs.items() if name != "id"))


def _answer_alone(row: Mapping[str, Any], roles: Mapping[str, str]) -> Output:
    cells = {role: value_at(row, column) for role, column in roles.items()}
    references = tuple(filter(None, map(as_text, listed(cells.get("reference")))))
    trace = Trace(
        "", "", as_text(cells["answer"]) or None, references, model=as_text(cells.get("model")).strip()
    )
    return Output(trace, as_text(cells.get("id", cells.get("group"))).strip())


def _given_id(trace: Trace) -> str:
    """Return the id that a file gave. One that was made here says nothing of the question."""
    if has_own_id(trace):
        return trace.id
    return ""


def _task_inputs(row: Mapping[str, Any]) -> str:
    inputs = as_dict(first_of(row.get(ORIGINAL, {}), "extra_info", "task_inputs"))
    given = {
        name: as_text(value)
        for name, value in inputs.items()
        if name not in _NOT_INPUTS and value is not None
    }
    if given:
        return digest(given, size=8)
    return ""
