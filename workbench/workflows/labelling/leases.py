"""Who is looking at what, so that two labellers are not given the same item.

Leases live in the server's memory: they need no write, and each screen renews its own every few seconds.
"""

import time
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import NamedTuple, TypeVar

T = TypeVar("T")
LEASE_SECONDS = 90  # a hidden browser tab may run its timers only once a minute


@dataclass(frozen=True, slots=True)
class ClientState:
    """What one labelling screen has, and how many more items it wants."""

    holder: str
    want: int
    held: Collection[str] = ()  # ids that wait for an answer, or whose answer is not saved yet
    seen: Collection[str] = ()  # ids that it has skipped


class _Lease(NamedTuple):
    ids: frozenset[str]
    expires: float


_leases: dict[Hashable, dict[str, _Lease]] = {}
_lock = Lock()


def lease(
    work: Hashable, client: ClientState, find: Callable[[set[str]], Sequence[T]], id_of: Callable[[T], str]
) -> list[T]:
    """Renew a client's leases on `work`, and add what `find` gives when told which ids are taken."""
    with _lock:
        now = time.monotonic()
        live = {holder: held for holder, held in _leases.get(work, {}).items() if held.expires > now}
        live.pop(client.holder, None)
        taken = {*client.held, *client.seen}.union(*(held.ids for held in live.values()))
        items: list[T] = []
        if client.want:
            items = list(find(taken))
        live[client.holder] = _Lease(frozenset([*client.held, *map(id_of, items)]), now + LEASE_SECONDS)
        _leases[work] = live
    return items
