"""Paths that lead through a list of objects."""

from collections.abc import Mapping
from typing import Any

from workbench.formats.tables.json_values import parse_if_json, pick
from workbench.formats.tables.table import ORIGINAL


def values_in(row: Mapping[str, Any], path: str) -> Any:
    """Do as `value_at` does, except that `failures.step` lists the step of each of the failures."""
    value = _pick_each(row, path)
    if value is None:
        return _pick_each(row.get(ORIGINAL), path)
    return value


def _pick_each(value: Any, path: str) -> Any:
    picked = pick(value, path)
    if picked is not None:
        return picked
    for at, character in enumerate(path):
        items = character == "." and parse_if_json(pick(value, path[:at]), "[")
        if isinstance(items, list):
            each = [_pick_each(item, path[at + 1 :]) for item in items]
            if not items or any(item is not None for item in each):
                return each
    return None
