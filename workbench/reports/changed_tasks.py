"""The tasks that broke or were fixed, with both answers side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from workbench.core.plain import counted
from workbench.core.traces import Trace
from workbench.core.verdicts import Outcome
from workbench.reports.document import Block, Paragraph, Section, Table
from workbench.reports.traces import excerpt, verdict_in_words

Change = Literal["broke", "fixed"]
TITLES: dict[Change, str] = {"broke": "Tasks that broke", "fixed": "Tasks that were fixed"}
_LONGEST_CELL = 400  # characters


@dataclass(frozen=True, slots=True)
class JudgedAnswer:
    """One batch's answer to a task. Of several trials, it is one that shows the change."""

    trace: Trace
    outcome: Outcome
    trials: int
    trials_passed: int

    @property
    def verdict_text(self) -> str:
        verdict = verdict_in_words(self.outcome, withheld=False)
        if self.trials == 1:
            return verdict
        return f"{verdict} ({self.trials_passed:,} of {self.trials:,} trials passed)"

    def as_json(self) -> dict[str, Any]:
        said = {"verdict": self.outcome.verdict, "critique": self.outcome.critique}
        trials = {"trials": self.trials, "trials_passed": self.trials_passed}
        return {"id": self.trace.id, "answer": self.trace.answer} | said | trials


@dataclass(frozen=True, slots=True)
class ChangedTask:
    id: str  # empty where the files gave none
    question: str
    before: JudgedAnswer
    after: JudgedAnswer


@dataclass(frozen=True, slots=True)
class ChangedTasks:
    """A page of the tasks that changed one way."""

    change: Change
    batch: str
    baseline: str
    tasks: Sequence[ChangedTask]
    total: int  # on all pages
    withheld: int  # not in the total: they have a sealed test trace, or a draw that an audit waits for


def count_sentence(page: ChangedTasks) -> str:
    sentence = f"Showing {len(page.tasks):,} of {counted(page.total + page.withheld, 'task')}."
    if page.withheld:
        sentence += (
            f" Left out are {page.withheld:,} in a sealed test split, or waiting for an audit's label."
        )
    return sentence


def changed_tasks_section(page: ChangedTasks) -> Section:
    blocks: list[Block] = [Paragraph(count_sentence(page))]
    for task in page.tasks:
        sides = (task.before, task.after)
        rows = [
            ("Question", *(side.trace.question for side in sides)),
            ("Answer", *(side.trace.answer or "(none)" for side in sides)),
            ("Verdict", *(side.verdict_text for side in sides)),
            ("Critique", *(side.outcome.critique for side in sides)),
        ]
        cells = [[excerpt(cell, _LONGEST_CELL) for cell in row] for row in rows if any(row[1:])]
        blocks.append(Table((task.id or "Task", page.baseline, page.batch), cells, is_quoted=True))
    return Section(TITLES[page.change], blocks)
