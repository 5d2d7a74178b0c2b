"""The columns of our own exports. Each can be imported again."""

from collections.abc import Iterable
from typing import Any

from workbench.core.labels import Label, Mode, Queue
from workbench.core.traces import Message, Trace
from workbench.core.verdicts import Outcome, Verdict
from workbench.formats.traces.comparison import CUT
from workbench.formats.writing import CELL_SIZE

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
LABELS = ("id", "label", "labeller", "reason", "criteria_version", "queue", "time", "step")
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
)


def trace_row(trace: Trace) -> tuple[Any, ...]:
    history, steps, closing = map(_as_objects, (trace.history, trace.tools, trace.closing))
    said = (trace.id, trace.question, trace.answer, trace.references, trace.system, history, steps)
    details = (trace.context, trace.group, trace.model, trace.time, dict(trace.metadata))
    return *said, *details, closing, [attached._asdict() for attached in trace.attachments]


def _as_objects(messages: Iterable[Message]) -> list[dict[str, str]]:
    return [{"role": message.role, "content": message.text} for message in messages]


def label_row(label: Label) -> tuple[Any, ...]:
    given = (label.trace_id, label.choice.value, label.labeller, label.reason)
    return *given, label.criteria_version, label.queue.value, label.time, label.step


def verdict_row(trace_id: str, judge: str, version: int, outcome: Outcome) -> tuple[Any, ...]:
    verdict = outcome.verdict
    result = (verdict.value, None) if isinstance(verdict, Verdict) else (None, verdict.cause.value)
    details = (outcome.critique, outcome.fail_probability, outcome.model, outcome.step)
    return trace_id, judge, version, *result, *details


def sheet_row(trace: Trace, mode: Mode, queue: Queue) -> tuple[Any, ...]:
    """Give a labeller what they need to decide, and no verdict, label, part or model."""
    earlier: list[tuple[str, str]] = list(trace.history)
    if trace.system:
        earlier.insert(0, ("system", trace.system))
    sources = "\n\n".join(filter(None, (_script(trace.tools), *trace.context)))
    texts = (_script(earlier), trace.question, trace.answer or "", "", "", trace.reference, sources)
    return trace.id, *map(_cut_to_fit, texts), mode.criteria.version, queue.value


def _cut_to_fit(text: str) -> str:
    room = CELL_SIZE // 2
    if len(text) < room:
        return text
    return text[: room - len(CUT)] + CUT


def sheet_guide(mode: Mode) -> list[str]:
    return [
        f"Failure mode: {mode.name}",
        f"An answer fails when: {mode.criteria.definition}"[:CELL_SIZE],
        f"What does not count: {mode.criteria.exclusions or '(nothing listed)'}"[:CELL_SIZE],
        "In the Data sheet, put Pass or Fail under label, and one sentence under reason. Leave the label "
        "empty to skip a row. You may sort and delete rows, but leave the other cells as they are.",
    ]


def _script(turns: Iterable[Message | tuple[str, str]]) -> str:
    return "\n\n".join(f"{role.replace('_', ' ').capitalize()}: {text}" for role, text in turns)
