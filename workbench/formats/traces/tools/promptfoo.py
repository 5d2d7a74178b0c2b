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
    if "promptIdx" in row:
        return [row]
    return dicts_in(first_of(row, "results.results", "results"))


def recognises(record: Record) -> bool:
    return any(
        {"prompt", "vars"} <= result.keys() or "promptIdx" in result for result in _results(record)[:1]
    )


def records(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    return enumerate((result for _, row in rows for result in _results(row)), 1)


def _score(check: Record) -> tuple[str, Judgement]:
    verdict = None
    if check.get("pass") is not None:
        verdict = "pass" if check["pass"] else "fail"
    if pick(check, "assertion.type") == "human":
        return "human", Judgement(
            verdict, Origin.PERSON, remark=as_text(first_of(check, "comment", "reason"))
        )
    name = as_text(first_of(check, "assertion.metric", "assertion.type")) or "assertion"
    return name, Judgement(verdict, Origin.MACHINE, remark=as_text(check.get("reason")))


def flatten(result: Record) -> Record:
    variables = as_dict(first_of(result, "vars", "testCase.vars"))
    by_name = {snake_case(name): value for name, value in variables.items()}
    prompt = pick(result, "prompt.raw")
    asked = first_of(by_name, *ROLES["question"]) or prompt
    if is_chat(prompt):
        asked = parse_if_json(prompt)
    output = pick(result, "response.output")
    if isinstance(output, str):
        output = _SIGNED_THOUGHT.sub("", output)
    said = []
    if isinstance(output, str) or is_chat(output):
        said = turns_of(output, "assistant")
    grading = as_dict(result.get("gradingResult"))
    checks = dicts_in(grading.get("componentResults"))
    if grading and not checks and grading.get("reason") != "No assertions":  # which promptfoo calls a pass
        checks = [grading]
    scores = list(map(_score, checks))
    machine = [score for _, score in scores if score.origin is Origin.MACHINE]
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
