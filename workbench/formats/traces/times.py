"""Times as ISO 8601 in UTC, however they were spelled. A time with no zone is taken as UTC."""

import re
import warnings
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.formats.tables.json_values import as_text
from workbench.formats.tables.sources import BadRowError, quoted

_DAY_AND_MONTH = re.compile(r"(?P<first>\d\d?)(?P<separator>[/.-]) ?(?P<second>\d\d?)\2 ?\d{2,4}\b")
_NUMBER = re.compile(r"\d{5,19}(\.\d+)?")


def day_comes_first(values: Iterable[Any]) -> bool | None:
    """Return the order that a column's dates show, as 25/03/2026 and the dots of 01.02.2026 do, or None."""
    matches = (_DAY_AND_MONTH.match(as_text(value).strip()) for value in values)
    dates = [date for date in matches if date]
    if any(int(date["second"]) > 12 for date in dates):
        return False
    return any(int(date["first"]) > 12 or date["separator"] == "." for date in dates) or None


def utc_time(value: Any, day_first: bool | None) -> str:
    try:
        try:
            moment = datetime.fromisoformat(value if value[4] == "-" else "")
        except (ValueError, LookupError, TypeError):
            text = as_text(value).strip()
            if not any(map(str.isdigit, text)):  # empty, "n/a" or "unknown"
                return ""
            moment = _spelled_otherwise(text, day_first)
        text = str(value)
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=UTC)
        elif moment.tzinfo is not UTC:
            moment = moment.astimezone(UTC)
        elif len(text) == 20 and text[10] == "T" and text[16] == ":":
            return text[:19] + "+00:00"  # the usual spelling, at a third of the cost
        return moment.isoformat(timespec="seconds")
    except WorkbenchError:
        raise
    except (ValueError, ArithmeticError, Warning):
        raise BadRowError(
            f"{quoted(value)} is not a time. Write it like 2026-03-25 14:30+01:00, or pass --time none."
        ) from None


def _spelled_otherwise(text: str, day_first: bool | None) -> datetime:
    is_compact_date = len(text) in (8, 14) and text.startswith(("19", "20"))
    if _NUMBER.fullmatch(text) and not is_compact_date:
        return _from_number(float(text))
    from dateutil.parser import parse

    date = _DAY_AND_MONTH.match(text)
    if date and day_first is None:
        day_first = day_comes_first([text])
        if day_first is None and date["first"] != date["second"]:
            raise WorkbenchError(
                f"{quoted(text)} could be either of two dates. Pass --day-first or --month-first."
            )
    text = re.sub("[年月]", "-", text[:100]).replace("日", " ")
    with warnings.catch_warnings(action="error"):  # an unknown zone is only a warning
        moment: datetime = parse(text, default=datetime(2000, 1, 1), dayfirst=bool(date and day_first))
        if moment != parse(text, default=datetime(2004, 3, 3), dayfirst=bool(date and day_first)):
            raise ValueError("part of the date is missing")
    if date and day_first is not None and moment.day != int(date["first" if day_first else "second"]):
        raise ValueError("the day and the month are in the other order")
    return moment


def _from_number(number: float) -> datetime:
    if 20_000 < number < 80_000:  # days, as spreadsheets count them
        return datetime(1899, 12, 30) + timedelta(seconds=round(number * 86_400))
    while number > 1e11:  # milliseconds, microseconds or nanoseconds
        number /= 1000
    if number < 1e8:
        raise ValueError("too small for a Unix time")
    return datetime.fromtimestamp(number, UTC)
