"""Stand-ins for trace ids, on a sheet whose real ids would say which release wrote each answer."""

import re

from workbench.core.hashing import trace_key

_BLIND_ID = re.compile(r"blind-([0-9a-f]{16})")


def blind_id(trace_id: str) -> str:
    return f"blind-{trace_key(trace_id).to_bytes(8, signed=True).hex()}"


def key_behind(id_: str) -> int | None:
    """Return the key of the trace that a stand-in is for, or None for any other id."""
    match = _BLIND_ID.fullmatch(id_)
    return int.from_bytes(bytes.fromhex(match[1]), signed=True) if match else None
