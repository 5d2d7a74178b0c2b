"""The names that users give to failure modes, judges, batches and labellers."""

from workbench.core.errors import WorkbenchError

MAX_NAME_LENGTH = 200


def checked_name(name: str, kind: str) -> str:
    name = " ".join(name.split())
    if not name:
        raise WorkbenchError(f"Give the {kind} a name.")
    if len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise WorkbenchError(f"A {kind}'s name takes at most {MAX_NAME_LENGTH} printable characters.")
    return name
