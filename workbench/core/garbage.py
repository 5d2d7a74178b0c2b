"""Collecting garbage less often, where rows and calls come by the thousand."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

RARELY = 10_000  # allocations between collections, where Python's own is 700


@contextmanager
def rare_collections() -> Iterator[None]:
    before = gc.get_threshold()
    if not 0 < before[0] < RARELY:  # the program, or a run in another thread, has seen to it
        yield
        return
    gc.set_threshold(RARELY, 2, 2)  # older objects sooner, so that memory stays flat
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def no_collections() -> Iterator[None]:
    """For a short step that builds many rows and no cycles, where every collection would find nothing."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
