"""promptfoo results. A person's rating overwrites `success`, so verdicts come from the assertions."""

import re
from collections.abc import Iterator
from typing import Any

from workbench.formats.labels.values import Judgement, Origin
from workbench.formats.tables.column_names import ROLES, snake_case
from workbench.formats.tables.json_values import (
    as_dict,
    as_list,
    as_text,
    dicts_in,
    first_of,
    parse_if_json,
    pick,
)
from workbench.formats.tables.sources import Row, Source
from workbench.formats.traces.messages import Turn, is_chat, turns_of
from workbench.formats.traces.tools.flat import Record, flat_row

_SIGNED_THOUGHT = re.compile(r"\AThinking: .*?\nSignature: \S*\n\n", re.DOTALL)
_READ_VARIABLES = {*ROLES["question"], *ROLES["reference"], *ROLES["context"]}
_PROVIDER_ERROR = 2  # a `failureReason`; 1 is a failed assertion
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
    reply = _reply(as_dict(result.get("response")))
    return flat_row(
        result,
        _prompt(pick(result, "prompt.raw"), first_of(by_name, *ROLES["question"])) + reply,
        scores=_scores(as_dict(result.get("gradingResult"))),
        problem=_problem(result, reply),
        id=result.get("id"),
        model=first_of(result, "provider.id"),
        reference=first_of(by_name, *ROLES["reference"]),
        context=first_of(by_name, *ROLES["context"]),
        metadata={
            name: value for name, value in variables.items() if snake_case(name) not in _READ_VARIABLES
        },
    )


def _prompt(prompt: Any, question: Any) -> list[Turn]:
    """Read what the model was sent. A template around the question is kept as the system prompt."""
    if is_chat(prompt):
        return turns_of(parse_if_json(prompt), "user")
    if question is None:
        return turns_of(prompt, "user")
    if is_chat(question):
        question = as_list(question)
    asked = turns_of(question, "user")
    if as_text(prompt).strip() in ("", as_text(question).strip()):
        return asked
    return [Turn("system", as_text(prompt)), *asked]


def _reply(response: Record) -> list[Turn]:
    output = response.get("output")
    if isinstance(output, str):
        output = _SIGNED_THOUGHT.sub("", output)
    elif pick(output, "0.function.name"):  # with no text, the output is the calls
        output = {"role": "assistant", "tool_calls": output}
    elif not is_chat(output) and not pick(output, "tool_calls"):
        output = as_text(output)
    reply = turns_of(output, "assistant") or [Turn("assistant", "")]
    if response.get("finishReason") == "length":
        reply.append(Turn("cut", ""))
    return reply


def _problem(result: Record, reply: list[Turn]) -> str:
    if pick(result, "response.error") or result.get("failureReason") == _PROVIDER_ERROR:
        return "The provider returned an error"
    if reply[0].text.startswith("Thinking: "):
        return _UNSIGNED_THOUGHT
    return ""


def _scores(grading: Record) -> list[tuple[str, Judgement]]:
    checks = dicts_in(grading.get("componentResults"))
    if grading and not checks and grading.get("reason") != "No assertions":  # which promptfoo calls a pass
        checks = [grading]
    scores = list(map(_score, checks))
    machine = [score for _, score in scores if score.origin is Origin.MACHINE]
    if machine:  # the first assertion that failed, else the first
        scores.append(("success", min(machine, key=lambda score: score.value != "fail")))
    return scores
