"""A small labelled and split project, for tests of judges."""

from tests.support.projects import add_labels, add_traces, assign_parts
from workbench.core.labels import Part
from workbench.core.traces import Message, Trace
from workbench.workflows.labelling.failure_modes import add_mode

MODE = "refunds"
SIZES = {Part.TRAIN: 8, Part.DEV: 32, Part.TEST: 8}


def trace_of(part, n):
    """Odd traces are failures, and say FAULTY unless n % 8 == 1. Good ones say it where n % 16 == 0."""
    says = "FAULTY" if (n % 2 and n % 8 != 1) or n % 16 == 0 else "fine"
    return Trace(
        f"{part}-{n}",
        f"Where has my parcel {part}q{n} gone since last week?",
        f"The reply about parcel {part}a{n} is {says}, and {'sloppy' if n % 2 else 'careful'}.",
        system="You are the support desk.",
        history=(Message("user", f"Hello from {part}h{n}"), Message("assistant", "Hello")),
        metadata={"topic": "billing" if n < 8 else "delivery", "note": None},
    )


def fill(project):
    """Flagging FAULTY catches 12 of dev's 16 failures, and passes 14 of its 16 good answers."""
    add_mode(project, MODE, "Promises a refund against policy.", exclusions="Apologies.")
    placed = [(trace_of(part, n), part, n) for part, size in SIZES.items() for n in range(size)]
    add_traces(project, "labelled", [trace for trace, _, _ in placed])
    add_labels(project, MODE, {trace.id: "fail" if n % 2 else "pass" for trace, _, n in placed})
    with project.write() as db:
        assign_parts(db, MODE, {trace.id: part for trace, part, _ in placed})
    return project
