"""Any result as flat records, for a DataFrame, and as a table where it has no words of its own."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from workbench.core.estimate import Estimate
from workbench.core.plain import counted, jsonable
from workbench.reports.document import Block, Paragraph, Table
from workbench.reports.traces import excerpt

_ROWS_SHOWN, _COLUMNS_SHOWN, _LONGEST_CELL = 20, 12, 200
_ESTIMATE = {field.name for field in fields(Estimate)}


def flat_record(item: Any) -> dict[str, Any]:
    """Give an item's JSON with its nested names joined by dots, such as `pass_rate.low`."""
    return dict(_flattened(_as_mapping(item)))


def records_blocks(items: Sequence[Any]) -> list[Block]:
    """Tabulate the first items, without the columns that are empty in all of them."""
    if not items:
        return [Paragraph("The list is empty.")]
    shown = [_cells(item) for item in items[:_ROWS_SHOWN]]
    names = list(dict.fromkeys(name for cells in shown for name in cells))
    header = names[:_COLUMNS_SHOWN]
    blocks: list[Block] = [Table(header, [[cells.get(name, "") for name in header] for cells in shown])]
    if len(shown) < len(items) or len(header) < len(names):
        size = f"{len(shown)} of {counted(len(items), 'row')}, and {len(header)} of {len(names)} columns"
        blocks.append(Paragraph(f"Showing {size}. to_dataframe() has them all."))
    return blocks


def facts_table(result: Any) -> Table:
    return Table((), list(_cells(result).items()))


def _as_mapping(item: Any) -> Mapping[str, Any]:
    """Name the parts of a plain tuple by their types: ("trace", "score"), or ("case", "case_2")."""
    if type(item) is tuple:
        parts: dict[str, Any] = {}
        for number, part in enumerate(item, 1):
            name = type(part).__name__.lower()
            parts[f"{name}_{number}" if name in parts else name] = jsonable(part)
        return parts
    plain = jsonable(item)
    return plain if isinstance(plain, Mapping) else {"value": plain}


def _flattened(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _cells(item: Any) -> dict[str, str]:
    texts = {name: _text(value) for name, value in _flattened(_with_figures(_as_mapping(item)))}
    return {name: excerpt(text, _LONGEST_CELL) for name, text in texts.items() if text}


def _with_figures(value: Any) -> Any:
    """Put each statistic into one cell."""
    if not isinstance(value, Mapping):
        return value
    if value.keys() == _ESTIMATE:
        return f"{_text(value['value'])} ({_text(value['low'])} to {_text(value['high'])})"
    if value.keys() == {"undefined"}:
        return value["undefined"]
    return {name: _with_figures(part) for name, part in value.items()}


def _text(value: Any) -> str:
    match value:
        case float():
            return f"{value:.4g}" if abs(value) < 1 else f"{value:,.2f}"
        case str() | int():
            return str(value)
        case [str() | int() | float(), *_]:
            return ", ".join(map(_text, value[:_ROWS_SHOWN])) + (", …" if len(value) > _ROWS_SHOWN else "")
        case [_, *_]:
            return counted(len(value), "item")
    return ""
