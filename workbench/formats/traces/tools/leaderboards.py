"""flexeval's outputs, and AlpacaEval's outputs and annotations."""

from workbench.formats.labels.values import Judgement, Origin
from workbench.formats.tables.json_values import as_dict, as_text, first_of
from workbench.formats.traces.messages import Turn, turns_of
from workbench.formats.traces.tools.flat import Record, flat_row


def recognises_flexeval(record: Record) -> bool:
    return "lm_output" in record and bool(record.keys() & {"extra_info", "task_inputs", "lm_prompt"})


def flatten_flexeval(record: Record) -> Record:
    inputs = as_dict(first_of(record, "extra_info", "task_inputs"))
    asked = turns_of(inputs.get("messages") or record.get("lm_prompt") or inputs, "user")
    reply = {"role": "assistant", "content": record.get("lm_output"), "tool_calls": inputs.get("tool_calls")}
    metrics = {name: value for name, value in record.items() if isinstance(value, int | float | None)}
    return flat_row(
        record,
        asked + turns_of(reply | {"finish_reason": record.get("finish_reason")}, "assistant"),
        scores=[
            (name, Judgement(value, Origin.MACHINE, remark=as_text(record.get(f"{name}_output"))))
            for name, value in metrics.items()
            if name != "id"
        ],
        id=record.get("id") or inputs.get("id"),
        references=record.get("references"),
        metadata={name: value for name, value in inputs.items() if name not in ("messages", "id")},
    )


def recognises_alpaca(record: Record) -> bool:
    """Plain model outputs are an ordinary table, unless an `input` completes the instruction."""
    keys = record.keys()
    return {"instruction", "output_2"} <= keys or (
        {"instruction", "input"} <= keys and bool(keys & {"output", "response"})
    )


def flatten_alpaca(record: Record) -> Record:
    """Of an annotated pair, the candidate's answer is the trace."""
    question = "\n\n".join(filter(None, (as_text(record.get(key)) for key in ("instruction", "input"))))
    answer = as_text(first_of(record, "output_2", "output", "response"))
    taken = ("instruction", "input", "output", "response")
    left_out = (*taken, "output_1", "output_2", "generator_1", "raw_completion")
    return {name: value for name, value in record.items() if name not in left_out} | flat_row(
        record, [Turn("user", question), *turns_of(answer, "assistant")], model=record.get("generator_2")
    )
