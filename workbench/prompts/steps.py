"""How a prompt shows a numbered step. Stored judge versions print their steps this way, so it is fixed."""

from collections.abc import Callable

from workbench.core.steps import Step

STEP_TAGS = "</step></call>"  # for `escaper`, which finds a template's tags by their ends


def step_text(step: Step, escape: Callable[[str], str]) -> str:
    """`escape` must cover STEP_TAGS, so that no text can pose as a step or a call."""
    lines = [f'<step number="{step.number}" role="{step.role}">']
    if step.text:
        lines.append(escape(step.text))
    lines += [f"<call>{escape(call)}</call>" for call in step.calls]
    return "\n".join([*lines, "</step>"])
