"""Folders for files that are still being written, and the removal of those that a killed process left.

Such a folder can hold the text of traces. Its process holds a lock on a file beside it from before the folder
is made until it is gone, so a folder whose lock is free has been abandoned.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, get_args
from uuid import uuid4

from filelock import FileLock

Purpose = Literal["import", "copy", "upload"]


@contextmanager
def unfinished_folder(parent: Path, purpose: Purpose) -> Iterator[Path]:
    """Make a private folder that lasts through the block."""
    folder = parent / f".unfinished-{purpose}-{uuid4().hex}"
    with _removed_afterwards(folder):
        folder.mkdir(mode=0o700)
        yield folder


def has_purpose(folder: Path, purpose: Purpose) -> bool:
    return folder.name.startswith(f".unfinished-{purpose}-")


def clear_project(folder: Path) -> None:
    """Remove the abandoned folders in a project's own folder, with those that never had a lock."""
    _remove_abandoned(_unfinished_in(folder))


def clear_elsewhere(places: Iterable[Path]) -> None:
    """Remove the abandoned folders in places that others use too, where only a free lock is proof."""
    for place in places:
        with suppress(OSError):
            _remove_abandoned(folder for folder in _unfinished_in(place) if _lock_file(folder).exists())


def _unfinished_in(place: Path) -> list[Path]:
    return [
        path
        for path in place.glob(".unfinished-*")
        if path.is_dir() and any(has_purpose(path, purpose) for purpose in get_args(Purpose))
    ]


def _remove_abandoned(folders: Iterable[Path]) -> None:
    for folder in folders:
        # A lock that is held raises Timeout, which is an OSError, as is one that belongs to another user.
        with suppress(OSError), _removed_afterwards(folder):
            pass


@contextmanager
def _removed_afterwards(folder: Path) -> Iterator[None]:
    """Hold the folder's lock through the block, then remove the folder and the lock's file."""
    lock = FileLock(_lock_file(folder), thread_local=False)
    lock.acquire(blocking=False)
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()
        if not folder.exists():
            with suppress(OSError):
                _lock_file(folder).unlink()


def _lock_file(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.lock")
