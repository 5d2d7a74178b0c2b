"""What a template can see of a trace."""

from typing import Any

from workbench.core.steps import steps_of
from workbench.core.traces import Trace

_AS_STORED = (
    "question",
    "answer",
    "reference",
    "references",
    "history",
    "system",
    "tools",
    "context",
    "metadata",
)
STEP_LISTS = ("steps", "lead_up", "closing")  # all steps, those before the answer, and those after it
TRACE_FIELDS = (*_AS_STORED, *STEP_LISTS)
_MESSAGE_FIELDS = ("role", "text")
LISTS: dict[str, tuple[str, ...]] = {
    "references": (),
    "context": (),
    "history": _MESSAGE_FIELDS,
    "tools": _MESSAGE_FIELDS,
    **dict.fromkeys(STEP_LISTS, ("number", "role", "text", "calls")),
    "calls": (),
    "examples": (*TRACE_FIELDS, "verdict", "reason", "step"),
}


def view(trace: Trace) -> dict[str, Any]:
    """A prompt holds only those of these that its template names."""
    steps = tuple(steps_of(trace))
    closing_from = len(steps) - len(trace.closing)
    lead_up = steps if trace.answer is None else steps[: closing_from - 1]
    values = {field: getattr(trace, field) for field in _AS_STORED}
    return values | {"steps": steps, "lead_up": lead_up, "closing": steps[closing_from:]}
