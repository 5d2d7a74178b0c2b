"""The record of a judge version's release."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Release:
    version: int
    author: str
    time: str
    is_deleted: bool  # the version went with a batch that it quoted, and a new one may have its number
