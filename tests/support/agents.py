"""A small labelled and split project of agent runs, most of which end without an answer."""

import json

from tests.support.projects import add_traces, assign_parts
from workbench.core.labels import Choice, Label, Part, Queue
from workbench.core.traces import Message, Trace
from workbench.store.labelling import labels

MODE = "wrong refund"
SIZES = {Part.TRAIN: 4, Part.DEV: 12, Part.TEST: 8}


def run_of(part, n):
    """Odd runs fail: they refund 500 in step 5. Every fourth run ends with an answer."""
    tools = (
        Message("assistant", "Let me look."),
        Message("tool_call", f'find_order({{"id": "{part}{n}"}})'),
        Message("tool_result", f"Order {part}r{n} was delivered in good shape a while ago."),
        Message("tool_call", f'refund({{"amount": {500 if n % 2 else 5}}})'),
        Message("tool_result", "ok"),
    )
    answer = None if n % 4 else "It is refunded."
    return Trace(f"{part}-{n}", f"Refund {part}q{n}", answer, system="Refund at most 50.", tools=tools)


def fill(project):
    """The experts mark step 5, but step 3 in dev-1 and no step in dev-3."""
    mode = project.add_mode(MODE, "Refunds more than the policy allows.", scope="conversation")
    placed = [(run_of(part, n), part, n) for part, size in SIZES.items() for n in range(size)]
    add_traces(project, "runs", [trace for trace, _, _ in placed])
    entries = []
    for trace, _, n in placed:
        choice, step = Choice.PASS, None
        if n % 2:
            choice, step = Choice.FAIL, {"dev-1": 3, "dev-3": None}.get(trace.id, 5)
        entries.append(Label(trace.id, "expert", choice, 1, Queue.IMPORT, "See the amount.", step=step))
    with project.write() as db:
        labels.append(db, mode, entries)
        assign_parts(db, MODE, {trace.id: part for trace, part, _ in placed})
    return project


def finds_large_refunds(call):
    """A reply for MockModel."""
    if '"amount": 500' in call.prompt.rpartition("<conversation>")[2]:
        return json.dumps({"critique": "It refunds 500.", "verdict": "Fail", "first_wrong_step": 5})
    return json.dumps({"critique": "Within the policy.", "verdict": "Pass", "first_wrong_step": 0})
