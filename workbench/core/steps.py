"""A trace's numbered steps, as the expert, the judge and a label's mark all count them."""

from typing import Literal, NamedTuple

from workbench.core.traces import Attachment, Message, Trace


class Step(NamedTuple):
    """One message of a chat API: an assistant's text and the calls that it made with it are one step."""

    number: int  # from 1, and the system prompt counts
    role: Literal["system", "user", "assistant", "tool_result", "tool_error"]
    text: str
    calls: tuple[str, ...] = ()  # each as `name(arguments)`
    attachments: tuple[Attachment, ...] = ()


def steps_of(trace: Trace) -> list[Step]:
    steps = [Step(1, "system", trace.system)] if trace.system else []
    for index, message in enumerate(trace.messages):
        attachments = tuple(attached for attached in trace.attachments if attached.message == index)
        _add(steps, message, attachments)
    return steps


def _add(steps: list[Step], message: Message, attachments: tuple[Attachment, ...]) -> None:
    if message.role != "tool_call":
        steps.append(Step(len(steps) + 1, message.role, message.text, attachments=attachments))
        return
    if not steps or steps[-1].role != "assistant":
        steps.append(Step(len(steps) + 1, "assistant", ""))
    last = steps[-1]
    steps[-1] = last._replace(calls=(*last.calls, message.text), attachments=last.attachments + attachments)
