"""LangSmith runs, experiments and dataset examples."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from workbench.formats.labels.values import Judgement
from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.json_values import as_dict, as_list, as_text, dicts_in, first_of
from workbench.formats.tables.sources import Row, Source
from workbench.formats.traces.tools.flat import Record
from workbench.formats.traces.tools.grouping import grouped, with_descendants
from workbench.formats.traces.tools.span_trees import Kind, Span, Tree, answer_of, instant, read_run

_EXAMPLES = "LangSmith examples: their outputs were read as the answers, but are often corrected references"
_ONLY_A_MEAN = "Several scores disagree and the file has only their mean, so none was read"
_OF_EXPERIMENTS = ("id", "inputs", "outputs", "reference_outputs", "run", "session_name", "repetition")
_READ_APART = {
    *("inputs", "outputs", "reference_outputs", "run", "child_runs"),
    *("extra", "feedback_stats", "events", "serialized", "session_id"),
}


def recognises(record: Record) -> bool:
    if record.keys() <= {"post", "patch"}:
        return any(map(recognises, dicts_in(record.get("post"))))
    record = _as_exported(record)
    telltale_keys = record.keys() & {"run_type", "dataset_id", "dotted_order"}
    return "inputs" in record and bool(telltale_keys or ("outputs" in record and as_dict(record["inputs"])))


def records(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    """Yield each root run with every run inside it under `child_runs`, however the file lays them out."""
    runs = ((number, run) for number, row in rows for run in _runs_in(row))
    for members in grouped(source, runs, _trace_id):
        for (number, root), inside in with_descendants(_with_updates(members), _id, _parent_id):
            if inside:
                root["child_runs"] = inside
            yield number, root


def is_step(run: Record) -> bool:
    """Tell whether a row is part of another run, or is empty."""
    return bool(_parent_id(run)) or not any(map(run.get, ("inputs", "outputs", "error", "child_runs")))


def flatten(record: Record) -> Record:
    run = as_dict(record.get("run")) or record  # a row of an experiment is an example, with its run inside
    metadata = as_dict(first_of(run, "extra.metadata", "metadata"))
    tree = Tree.under(replace(_span(record), model=_model(run)), list(map(_span, _descendants(record))))
    scores, has_mean = _feedback(as_dict(run.get("feedback_stats")))
    problem = ""
    if has_mean:
        problem = _ONLY_A_MEAN
    elif "dataset_id" in record:
        problem = _EXAMPLES
    # A run's own session_id is its project, which is no group.
    id_, group = record.get("id"), first_of(metadata, "thread_id", "session_id", "conversation_id")
    if record.keys() & {"run", "session_name"} and "run_type" not in record:
        id_, group = _id_in_experiment(record), record.get("id")
    others = {
        key: value for key, value in record.items() if key not in _READ_APART and "run_type" not in record
    }
    return others | read_run(tree, ("inputs", "outputs")).row(
        record,
        scores=scores,
        problem=problem,
        id=id_,
        group=run.get("reference_example_id") or group,
        timestamp=first_of(run, "start_time", "created_at"),
        reference=answer_of(Span(output=_outputs(record.get("reference_outputs")))),
        metadata=metadata,
    )


def _id_in_experiment(row: Record) -> str:
    """The row's own id is its example's, which every experiment and repetition shares."""
    parts = (as_text(row.get(key)) for key in ("id", "session_name", "repetition"))
    return as_text(first_of(row, "run.id")) or "/".join(filter(None, parts))


def _runs_in(row: Record) -> list[Record]:
    if row.keys() <= {"post", "patch"}:  # as the SDK sends them
        return dicts_in(row.get("post")) + dicts_in(row.get("patch"))
    return [_as_exported(row)]


def _as_exported(row: Record) -> Record:
    """Give an experiment's table its own headers again, where someone tidied them in a spreadsheet."""
    if "reference_outputs" not in map(snake_case, row):
        return row
    return {snake_case(name) if snake_case(name) in _OF_EXPERIMENTS else name: row[name] for name in row}


def _with_updates(rows: list[Row]) -> list[Row]:
    """Merge into each run the later row that gives its outputs."""
    merged: list[Row] = []
    by_id: dict[str, Record] = {}
    for number, run in rows:
        if _id(run) and _id(run) in by_id and not (run.get("inputs") and by_id[_id(run)].get("outputs")):
            by_id[_id(run)].update({key: value for key, value in run.items() if value})
        else:
            by_id[_id(run)] = dict(run)
            merged.append((number, by_id[_id(run)]))
    return merged


def _descendants(run: Record) -> list[Record]:
    children = dicts_in(run.get("child_runs"))
    family = children + [deeper for child in children for deeper in _descendants(child)]
    return list({_id(member) or id(member): member for member in family}.values())


def _span(run: Record) -> Span:
    kind = Kind.named(run.get("run_type"))
    return Span(
        id=_id(run),
        parent=_parent_id(run),
        kind=kind,
        name=as_text(run.get("name")),
        start=instant(run.get("start_time")),
        end=instant(first_of(run, "end_time", "start_time")),
        input=run.get("inputs"),
        output=run.get("outputs") if kind is Kind.TOOL else _outputs(run.get("outputs")),
        error=as_text(run.get("error")),
        model=_model(run),
    )


def _outputs(cell: Any) -> Any:
    values = list(as_dict(cell).values())
    if len(values) == 1 and isinstance(values[0], str):  # LangSmith needs a key for it, so any will do
        return {"output": values[0]}
    return cell or None


def _model(run: Record) -> str:
    metadata = as_dict(first_of(run, "extra.metadata", "metadata"))
    return as_text(first_of(metadata, "ls_model_name", "model", "model_name"))


def _feedback(all_stats: Record) -> tuple[list[tuple[str, Judgement]], bool]:
    """List the scores, and tell whether one was left out for being a mean of differing ones."""
    scores, has_mean = [], False
    for name, cell in all_stats.items():
        stats = as_dict(cell)
        average, counts = stats.get("avg"), as_dict(stats.get("values"))
        if average is not None and not _all_agree(stats):
            average, has_mean = None, True
        if counts and average is None:
            scores += [(name, Judgement(value)) for value in counts]
        else:
            scores.append((name, Judgement(average)))
    return scores, has_mean


def _all_agree(stats: Record) -> bool:
    if stats.get("n") == 1:
        return True
    if stats.get("stdev") is not None:
        return not stats["stdev"]
    return stats.get("avg") in (0, 1)  # the ends of the usual scale


def _id(run: Record) -> str:
    return as_text(run.get("id") or _lineage(run)[-1])


def _lineage(run: Record) -> list[str]:
    """List the ids from the root down to this run. Each part of the order is a time, a Z and an id."""
    return [part.partition("Z")[2] or part for part in as_text(run.get("dotted_order")).split(".")]


def _trace_id(run: Record) -> str:
    return as_text(run.get("trace_id") or _lineage(run)[0] or _parent_id(run) or _id(run))


def _parent_id(run: Record) -> str:
    ancestors = as_list(run.get("parent_run_ids")) or _lineage(run)[:-1]
    return as_text(run.get("parent_run_id") or next(reversed(ancestors), None))
