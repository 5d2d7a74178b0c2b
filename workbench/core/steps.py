"""A trace's numbered steps, as the expert, the judge and a label's mark all count them."""

import json
import re
from collections import deque
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from workbench.core.traces import Attachment, Message, Trace

_ERROR_TEXT = re.compile(
    r"\s*(?:(?:(?i:error|exception)|[\w.]*[a-z](?:Error|Exception))\s*(?::|\Z)"
    r"|(?i:error (?:executing|calling|running|invoking|code)|an error occurred)\b"
    r"|Traceback \(most recent call last\))"
)


class Step(NamedTuple):
    """One message of a chat API: an assistant's text and the calls that it made with it are one step."""

    number: int  # from 1, and the system prompt counts
    role: Literal["system", "user", "assistant", "tool_result", "tool_error"]
    text: str
    calls: tuple[str, ...] = ()  # each as `name(arguments)`
    attachments: tuple[Attachment, ...] = ()

    @property
    def is_error(self) -> bool:
        """Whether it is a result that its tool marked as an error, or that reads as one."""
        if self.role != "tool_result":
            return self.role == "tool_error"
        return bool(_ERROR_TEXT.match(self.text)) or _reports_error(_parsed(self.text))


class ToolCall(NamedTuple):
    step: int  # the number of the step that made the call
    name: str
    arguments: Any  # parsed where they are JSON, which usually gives a dict, and else their text
    text: str  # `name(arguments)`, as the step holds it
    result: Step | None = None  # None where the trace holds none

    @property
    def failed(self) -> bool:
        return self.result is not None and self.result.is_error


def steps_of(trace: Trace) -> list[Step]:
    steps = [Step(1, "system", trace.system)] if trace.system else []
    for index, message in enumerate(trace.messages):
        attachments = tuple(attached for attached in trace.attachments if attached.message == index)
        _add(steps, message, attachments)
    return steps


def tool_calls(steps: Iterable[Step]) -> list[ToolCall]:
    """Pair each call with its result. Results follow the step that made the calls, in the calls' order."""
    calls: list[ToolCall] = []
    waiting: deque[int] = deque()
    for step in steps:
        if step.calls:
            waiting = deque(range(len(calls), len(calls) + len(step.calls)))
            calls += [_call(step.number, text) for text in step.calls]
        elif step.role in ("tool_result", "tool_error") and waiting:
            index = waiting.popleft()
            calls[index] = calls[index]._replace(result=step)
    return calls


def _add(steps: list[Step], message: Message, attachments: tuple[Attachment, ...]) -> None:
    if message.role != "tool_call":
        steps.append(Step(len(steps) + 1, message.role, message.text, attachments=attachments))
        return
    if not steps or steps[-1].role != "assistant":
        steps.append(Step(len(steps) + 1, "assistant", ""))
    last = steps[-1]
    steps[-1] = last._replace(calls=(*last.calls, message.text), attachments=last.attachments + attachments)


def _call(step: int, text: str) -> ToolCall:
    name, _, rest = text.partition("(")
    return ToolCall(step, name.strip(), _parsed(rest.removesuffix(")") or "{}"), text)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _reports_error(result: Any) -> bool:
    if not isinstance(result, dict):
        return False
    is_marked = any(result.get(key) for key in ("error", "is_error", "isError"))
    return is_marked or result.get("status") == "error"
