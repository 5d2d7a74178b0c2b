"""promptfoo results. A person's rating overwrites `success`, so verdicts come from the assertions."""

import re
from collections.abc import Iterator

from workbench.formats.label_values import Judgement, Origin
from workbench.formats.tables.column_names import ROLES, snake_case
from workbench.formats.tables.json_values import as_dict, as_text, dicts_in, first_of, parse_if_json, pick
from workbench.formats.tables.sources import Row, Source
from workbench.formats.traces.messages import Turn, is_chat, turns_of
from workbench.formats.traces.tools.flat import Record, flat_row

_SIGNED_THOUGHT = re.compile(r"\AThinking: .*?\nSignature: \S*\n\n", re.DOTALL)
_UNSIGNED_THOUGHT = "The output opens with the model's thinking (set showThinking to false in promptfoo)"


def _results(row: Record) -> list[Record]:
    return [row] if "promptIdx" in row else dicts_in(first_of(row, "results.results", "results"))


def recognises(record: Record) -> bool:
    return any({"prompt", "vars"} <= each.keys() or "promptIdx" in each for each in _results(record)[:1])


def records(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    return enumerate((result for _, row in rows for result in _results(row)), 1)


def flatten(result: Record) -> Record:
    variables = as_dict(first_of(result, "vars", "testCase.vars"))
    by_name = {snake_case(name): value for name, value in variables.items()}
    prompt = pick(result, "prompt.raw")
    asked = parse_if_json(prompt) if is_chat(prompt) else first_of(by_name, *ROLES["question"]) or prompt
    output = pick(result, "response.output")
    output = _SIGNED_THOUGHT.sub("", output) if isinstance(output, str) else output
    said = turns_of(output, "assistant") if isinstance(output, str) or is_chat(output) else []
    machine, scores = [], []
    grading = as_dict(result.get("gradingResult"))
    was_graded = grading and grading.get("reason") != "No assertions"  # which promptfoo calls a pass
    for check in dicts_in(grading.get("componentResults")) or ([grading] if was_graded else []):
        kind = as_text(first_of(check, "assertion.metric", "assertion.type")) or "assertion"
        verdict = None if check.get("pass") is None else "pass" if check["pass"] else "fail"
        if pick(check, "assertion.type") == "human":
            remark = as_text(first_of(check, "comment", "reason"))
            scores.append(("human", Judgement(verdict, Origin.PERSON, remark=remark)))
        else:
            machine.append(Judgement(verdict, Origin.MACHINE, remark=as_text(check.get("reason"))))
            scores.append((kind, machine[-1]))
    if machine:  # the first assertion that failed, else the first
        scores.append(("success", min(machine, key=lambda score: score.value != "fail")))
    return flat_row(
        result,
        turns_of(asked, "user") + (said or [Turn("assistant", as_text(output))]),
        scores=scores,
        problem=_UNSIGNED_THOUGHT if as_text(output).startswith("Thinking: ") else "",
        id=result.get("id"),
        model=first_of(result, "provider.id"),
        reference=first_of(by_name, *ROLES["reference"]),
        context=first_of(by_name, *ROLES["context"]),
    )
