"""The names that users give to failure modes, judges, batches and labellers."""

from collections.abc import Container
from itertools import count

from workbench.core.errors import WorkbenchError

MAX_NAME_LENGTH = 200


def checked_name(name: str, kind: str) -> str:
    name = " ".join(name.split())
    if not name:
        raise WorkbenchError(f"Give the {kind} a name.")
    if len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise WorkbenchError(f"A {kind}'s name takes at most {MAX_NAME_LENGTH} printable characters.")
    return name


def unused_name(name: str, taken: Container[str], separator: str = " ") -> str:
    """Return the name if it is free, or else the first free one of "name 2", "name 3" and so on."""
    if name not in taken:
        return name
    numbered = (f"{name}{separator}{number}" for number in count(2))
    return next(candidate for candidate in numbered if candidate not in taken)
