"""The columns of our own exports. Each can be imported again."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from workbench.core.labels import Label, Mode, Queue, Scope
from workbench.core.steps import Step, steps_of
from workbench.core.traces import Attachment, Message, Trace
from workbench.core.verdicts import Outcome, Verdict
from workbench.formats.traces.comparison import CUT
from workbench.formats.writing import CELL_SIZE, write_rows

TRACES = (
    "id",
    "question",
    "answer",
    "references",
    "system_prompt",
    "history",
    "tool_steps",
    "context",
    "group",
    "model",
    "time",
    "metadata",
    "closing_turns",
    "message_attachments",
)
LABELS = ("id", "label", "labeller", "reason", "criteria_version", "queue", "time", "step", "mode")
VERDICTS = (
    "id",
    "judge",
    "version",
    "verdict",
    "no_verdict",
    "critique",
    "fail_probability",
    "judge_model",
    "judge_step",
    "judge_score",
)
SPLIT = ("id", "part")
SHEET = (
    "id",
    "earlier_turns",
    "question",
    "answer",
    "label",
    "reason",
    "good_answer",
    "sources",
    "criteria_version",
    "queue",  # it comes back with the labels, and says how their traces were picked
    "mode",  # and which failure mode they are about
)
_RUN_CELLS = ("numbered_steps", "continued_1", "continued_2", "continued_3")  # a long run outgrows one cell
CONVERSATION_SHEET = (
    "id",
    *_RUN_CELLS,
    "label",
    "reason",
    "step",
    "good_answer",
    "sources",
    "criteria_version",
    "queue",
    "mode",
)
FOR_THE_READER = {*_RUN_CELLS, "earlier_turns", "good_answer", "sources"}  # they only show the stored trace
_SHEETS = {Scope.ANSWER: SHEET, Scope.CONVERSATION: CONVERSATION_SHEET}
_CELL_ROOM = CELL_SIZE // 2


def file_name(suffix: str, *about: str | None) -> str:
    """Name a download after what it holds, in characters that every system allows."""
    words = (re.sub(r"\W+", "-", part[:40]).strip("-") for part in about if part)
    return "-".join(filter(None, words)) + suffix


def trace_row(trace: Trace) -> tuple[Any, ...]:
    history, steps, closing = map(_as_objects, (trace.history, trace.tools, trace.closing))
    said = (trace.id, trace.question, trace.answer, trace.references, trace.system, history, steps)
    details = (trace.context, trace.group, trace.model, trace.time, dict(trace.metadata))
    return *said, *details, closing, [attached._asdict() for attached in trace.attachments]


def _as_objects(messages: Iterable[Message]) -> list[dict[str, str]]:
    return [{"role": message.role, "content": message.text} for message in messages]


def label_row(label: Label, mode: Mode) -> tuple[Any, ...]:
    given = (label.trace_id, label.choice.value, label.labeller, label.reason)
    return *given, label.criteria_version, label.queue.value, label.time, label.step, mode.name


def verdict_row(trace_id: str, judge: str, version: int, outcome: Outcome) -> tuple[Any, ...]:
    verdict = outcome.verdict
    result = (verdict.value, None) if isinstance(verdict, Verdict) else (None, verdict.cause.value)
    details = (outcome.critique, outcome.fail_probability, outcome.model, outcome.step, outcome.score)
    return trace_id, judge, version, *result, *details


def write_sheet(out: Path, mode: Mode, traces: Iterable[Trace], queue: Queue) -> int:
    """Write a sheet to label offline, and return its number of rows."""
    rows = (_sheet_row(trace, mode, queue) for trace in traces)
    return write_rows(out, _SHEETS[mode.scope], rows, guide=_sheet_guide(mode))


def _sheet_row(trace: Trace, mode: Mode, queue: Queue) -> tuple[Any, ...]:
    """Give a labeller what they need to decide, and no verdict, label, part or model."""
    cells = _conversation_cells(trace) if mode.scope is Scope.CONVERSATION else _answer_cells(trace)
    return trace.id, *map(_cut_to_fit, cells), mode.criteria.version, queue.value, mode.name


def _answer_cells(trace: Trace) -> tuple[str, ...]:
    earlier: list[tuple[str, str]] = list(trace.history)
    if trace.system:
        earlier.insert(0, ("system", trace.system))
    closing = _script(("after the answer", message.text) for message in trace.closing)
    attached = map(_attachment_line, trace.attachments)
    sources = "\n\n".join(filter(None, (_script(trace.tools), *trace.context, closing, *attached)))
    return _script(earlier), trace.question, trace.answer or "", "", "", trace.reference, sources


def _conversation_cells(trace: Trace) -> tuple[str, ...]:
    rest, parts = "\n\n".join(map(_step_text, steps_of(trace))), []
    for _ in _RUN_CELLS[1:]:
        parts.append(rest[: _CELL_ROOM - 1])
        rest = rest[_CELL_ROOM - 1 :]
    return *parts, rest, "", "", "", trace.reference, "\n\n".join(trace.context)


def _step_text(step: Step) -> str:
    heading = _script([(f"step {step.number}, {step.role}", step.text)])
    calls = (f"Tool call: {call}" for call in step.calls)
    return "\n".join((heading, *calls, *map(_attachment_line, step.attachments)))


def _attachment_line(attached: Attachment) -> str:
    return f"Attached, and not shown here: {attached.name or attached.media_type}"


def _cut_to_fit(text: str) -> str:
    if len(text) < _CELL_ROOM:
        return text
    return text[: _CELL_ROOM - len(CUT)] + CUT


def _sheet_guide(mode: Mode) -> list[str]:
    judged, marking = "An answer", []
    if mode.scope is Scope.CONVERSATION:
        judged = "A conversation"
        marking = ["Judge every step. With a Fail, you may put the number of the first wrong one under step."]
    return [
        f"Failure mode: {mode.name}",
        f"{judged} fails when: {mode.criteria.definition}"[:CELL_SIZE],
        f"What does not count: {mode.criteria.exclusions or '(nothing listed)'}"[:CELL_SIZE],
        "In the Data sheet, put Pass or Fail under label, and one sentence under reason. Leave the label "
        "empty to skip a row. You may sort and delete rows, but leave the other cells as they are.",
        *marking,
    ]


def _script(turns: Iterable[Message | tuple[str, str]]) -> str:
    return "\n\n".join(f"{role.replace('_', ' ').capitalize()}: {text}" for role, text in turns)
