"""LangSmith runs and dataset examples."""

from workbench.formats.label_values import Judgement
from workbench.formats.tables.json_values import as_dict, as_text, first_of, pick
from workbench.formats.traces.messages import exchange
from workbench.formats.traces.tools.flat import Record, flat_row

_EXAMPLES = "LangSmith examples: their outputs were read as the answers, but are often corrected references"


def recognises(record: Record) -> bool:
    telltale_keys = record.keys() & {"run_type", "dataset_id", "dotted_order"}
    return "inputs" in record and bool(telltale_keys or ("outputs" in record and as_dict(record["inputs"])))


def is_child(record: Record) -> bool:
    parent = record.get("parent_run_id") or record.get("parent_run_ids") not in (None, "", [], "[]")
    return bool(parent) or "." in as_text(record.get("dotted_order"))


def flatten(record: Record) -> Record:
    metadata = as_dict(first_of(record, "extra.metadata", "metadata"))
    scores = []
    problem = _EXAMPLES if "dataset_id" in record else ""
    for name, stats in as_dict(record.get("feedback_stats")).items():
        average, counts = pick(stats, "avg"), as_dict(pick(stats, "values"))
        if isinstance(average, float) and 0 < average < 1 and pick(stats, "n") != 1:
            problem = "Several scores disagree and the file has only their mean, so none was read"
            average = None
        if counts and average is None:
            scores += [(name, Judgement(value)) for value in counts]
        else:
            scores.append((name, Judgement(average)))
    taken = ("inputs", "outputs", "extra", "feedback_stats", "events", "serialized", "session_id")
    others = {key: value for key, value in record.items() if key not in taken and "run_type" not in record}
    returned = record.get("outputs")
    outputs = list(as_dict(returned).values())
    if len(outputs) == 1 and isinstance(outputs[0], str):  # LangSmith needs a key for it, so any will do
        returned = {"output": outputs[0]}
    return others | flat_row(
        record,
        exchange(record.get("inputs"), returned),
        scores=scores,
        problem=problem,
        id=record.get("id"),
        # A run's own session_id is its project, which is no group.
        group=first_of(metadata, "thread_id", "session_id", "conversation_id"),
        model=metadata.get("ls_model_name"),
        timestamp=first_of(record, "start_time", "created_at"),
        context=first_of(record, "inputs.context", "outputs.context", "outputs.documents"),
        metadata=metadata,
    )
