"""What a template can see of a trace."""

from typing import Any

from workbench.core.traces import Trace

TRACE_FIELDS = (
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
_MESSAGE_FIELDS = ("role", "text")
LISTS = {
    "references": (),
    "context": (),
    "history": _MESSAGE_FIELDS,
    "tools": _MESSAGE_FIELDS,
    "examples": (*TRACE_FIELDS, "verdict", "reason"),
}


def view(trace: Trace) -> dict[str, Any]:
    """A prompt holds only those of these that its template names."""
    return {field: getattr(trace, field) for field in TRACE_FIELDS}
