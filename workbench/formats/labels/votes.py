"""What people said about one row: its labels, put together with its wrong steps and failure categories."""

from collections.abc import Callable
from typing import Any, NamedTuple

from workbench.core.labels import Choice
from workbench.formats.labels.categories import Categories, by_labeller
from workbench.formats.labels.steps import Mark, first_mark_of, marks_in
from workbench.formats.tables.json_values import cell_text
from workbench.formats.tables.sources import BadRowError

_NO_STEP = ("0", "-1")  # as files write it beside a Pass
_UNSAID = "The row does not say which failure modes the trace has, so it got no label"
_UNMARKED = "Several failure modes share the row's steps, so none was marked"


class Vote(NamedTuple):
    choice: Choice
    labeller: str = ""  # where the cell itself says
    remark: str = ""
    mark: Mark | None = None
    mode: str = ""  # where a list of categories gave it


def with_steps(votes: list[Vote], steps: Any) -> list[Vote]:
    """Give each Fail the first wrong step. A wrong step with no label beside it is a Fail."""
    first = min(_marks(steps, votes), default=None)
    if first and not votes:
        return [Vote(Choice.FAIL, mark=first)]
    return [vote._replace(mark=first) if vote.choice is Choice.FAIL else vote for vote in votes]


def by_category(
    overall: list[Vote], listing: Any, steps: Any, categories: Categories, note: Callable[[str], None]
) -> list[Vote]:
    """Turn a list of categories into a vote on each failure mode. `overall` are about the whole trace."""
    votes, marks = [], _marks(steps, overall)
    for labeller, cell in by_labeller(listing).items():
        own = {vote.choice for vote in overall if labeller in ("", vote.labeller)}
        if len(own) > 1:
            raise BadRowError("its labels differ, and it has one list of categories for them all.")
        choices = categories.choices(cell, Choice.FAIL if marks else next(iter(own), None))
        if not choices:
            note(_UNSAID)
        listed = [categories.mode_of(name) for name in categories.names_in(cell) or ()]
        for mode, choice in choices.items():
            mark = first_mark_of(mode, marks, listed)
            if marks and choice is Choice.FAIL and not mark:
                note(_UNMARKED)
            votes.append(Vote(choice, labeller, mark=mark, mode=mode))
    return votes


def _marks(steps: Any, votes: list[Vote]) -> list[Mark]:
    if not votes or any(vote.choice is Choice.FAIL for vote in votes):
        return marks_in(steps)
    if cell_text(steps) not in _NO_STEP and marks_in(steps):
        raise BadRowError("it marks a wrong step, but its label is not Fail.")
    return []
