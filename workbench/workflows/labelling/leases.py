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


class OutOfReach(NamedTuple):
    """What is left of a queue that has nothing more for one labeller."""

    open_elsewhere: int = 0  # they get those that another screen lets go
    for_others: int = 0  # they have answered these, and more votes are wanted


def lease(
    work: Hashable, client: ClientState, find: Callable[[set[str]], Sequence[T]], id_of: Callable[[T], str]
) -> list[T]:
    """Renew a client's leases on `work`, and add what `find` gives when told which ids are taken."""
    return lease_all([work], client, find, id_of)


def lease_all(
    works: Sequence[Hashable],
    client: ClientState,
    find: Callable[[set[str]], Sequence[T]],
    id_of: Callable[[T], str],
) -> list[T]:
    """Lease the same items for several works at once."""
    with _lock:
        now = time.monotonic()
        taken = {*client.held, *client.seen}
        for work in works:
            live = {holder: held for holder, held in _leases.get(work, {}).items() if held.expires > now}
            live.pop(client.holder, None)
            taken.update(*(held.ids for held in live.values()))
            _leases[work] = live
        items: list[T] = []
        if client.want:
            items = list(find(taken))
        renewed = _Lease(frozenset([*client.held, *map(id_of, items)]), now + LEASE_SECONDS)
        for work in works:
            _leases[work][client.holder] = renewed
    return items


def release(work: Hashable, holder: str, item_id: str) -> None:
    """End one lease at once, for a holder that does not renew its own."""
    with _lock:
        live = _leases.get(work, {})
        if holder in live:
            live[holder] = live[holder]._replace(ids=live[holder].ids - {item_id})


def script_holder(labeller: str) -> str:
    return f"library {labeller}"
