"""Who is using a project."""

from dataclasses import dataclass
from enum import StrEnum

from workbench.core.errors import WorkbenchError


class Role(StrEnum):
    OWNER = "owner"
    ENGINEER = "engineer"
    LABELLER = "labeller"


@dataclass(frozen=True, slots=True)
class User:
    name: str
    role: Role

    def require_owner(self, action: str) -> None:
        if self.role is not Role.OWNER:
            raise WorkbenchError(f"Only the project's owner can {action}.")


OWNER = User("owner", Role.OWNER)
