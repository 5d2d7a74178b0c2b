"""Who is looking at what, so that two labellers are not given the same item.

Claims live in the server's memory: they need no write, and each screen renews its own every few seconds.
"""

import time
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import NamedTuple, TypeVar

T = TypeVar("T")
CLAIM_SECONDS = 90  # a hidden browser tab may run its timers only once a minute


@dataclass(frozen=True, slots=True)
class Hand:
    """What one labelling screen has, and how many more items it wants."""

    holder: str
    want: int
    held: Collection[str] = ()  # ids that wait for an answer, or whose answer is not saved yet
    seen: Collection[str] = ()  # ids that it has skipped


class _Claim(NamedTuple):
    ids: frozenset[str]
    expires: float


_claims: dict[Hashable, dict[str, _Claim]] = {}
_lock = Lock()


def claim(
    work: Hashable, hand: Hand, find: Callable[[set[str]], Sequence[T]], id_of: Callable[[T], str]
) -> list[T]:
    """Renew a hand's claims on `work`, and add the items that `find` gives when told which ids are taken."""
    with _lock:
        now = time.monotonic()
        live = {holder: its for holder, its in _claims.get(work, {}).items() if its.expires > now}
        live.pop(hand.holder, None)
        taken = {*hand.held, *hand.seen}.union(*(its.ids for its in live.values()))
        found = list(find(taken)) if hand.want else []
        live[hand.holder] = _Claim(frozenset([*hand.held, *map(id_of, found)]), now + CLAIM_SECONDS)
        _claims[work] = live
    return found
