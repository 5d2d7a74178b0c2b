"""The errors meant for users."""

from collections.abc import Iterable


class WorkbenchError(ValueError):
    """Something the user can put right. The message says where the problem is and what to do next."""


class IncompleteRunError(WorkbenchError):
    """Some calls are still to be made. What was judged is kept, and trying again goes on from there."""


class NotFoundError(WorkbenchError):
    def __init__(self, kind: str, name: str, known: Iterable[str]) -> None:
        choices = ", ".join(map(repr, known))
        hint = f"Choose from: {choices}." if choices else "There are none yet."
        super().__init__(f"There is no {kind} named {name!r}. {hint}")
