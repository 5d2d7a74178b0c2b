"""promptfoo results. A person's rating overwrites `success`, so verdicts come from the assertions."""

from collections.abc import Iterator

from workbench.formats.json_values import as_dict, as_text, dicts_in, embedded, first_of, pick
from workbench.formats.judgements import Giver, Score
from workbench.formats.messages import Turn, is_chat, turns_of
from workbench.formats.names import ROLES, plain
from workbench.formats.sources import Row, Source
from workbench.formats.tools.flat import Record, flat_row


def _results(row: Record) -> list[Record]:
    return [row] if "promptIdx" in row else dicts_in(first_of(row, "results.results", "results"))


def wrote(record: Record) -> bool:
    return any({"prompt", "vars"} <= each.keys() or "promptIdx" in each for each in _results(record)[:1])


def records(source: Source, rows: Iterator[Row]) -> Iterator[Row]:
    return enumerate((result for _, row in rows for result in _results(row)), 1)


def flatten(result: Record) -> Record:
    variables = as_dict(first_of(result, "vars", "testCase.vars"))
    by_name = {plain(name): value for name, value in variables.items()}
    prompt = pick(result, "prompt.raw")
    asked = embedded(prompt) if is_chat(prompt) else first_of(by_name, *ROLES["question"]) or prompt
    output = pick(result, "response.output")
    said = turns_of(output, "assistant") if isinstance(output, str) or is_chat(output) else []
    machine, scores = [], []
    grading = as_dict(result.get("gradingResult"))
    for check in dicts_in(grading.get("componentResults")) or dicts_in(grading or None):
        kind = as_text(first_of(check, "assertion.metric", "assertion.type")) or "assertion"
        verdict = None if check.get("pass") is None else "pass" if check["pass"] else "fail"
        if pick(check, "assertion.type") == "human":
            remark = as_text(first_of(check, "comment", "reason"))
            scores.append(("human", Score(verdict, Giver.PERSON, remark=remark)))
        else:
            machine.append(Score(verdict, Giver.MACHINE, remark=as_text(check.get("reason"))))
            scores.append((kind, machine[-1]))
    if machine:  # the first assertion that failed, else the first
        scores.append(("success", min(machine, key=lambda score: score.value != "fail")))
    return flat_row(
        result,
        turns_of(asked, "user") + (said or [Turn("assistant", as_text(output))]),
        scores=scores,
        id=result.get("id"),
        model=first_of(result, "provider.id"),
        reference=first_of(by_name, *ROLES["reference"]),
        context=first_of(by_name, *ROLES["context"]),
    )
