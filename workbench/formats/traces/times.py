"""Times as ISO 8601 in UTC, however they were spelled. A time with no zone is taken as UTC."""

import re
import warnings
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.formats.tables.json_values import as_text
from workbench.formats.tables.sources import BadRowError, quoted

_DAY_AND_MONTH = re.compile(r"(\d\d?)([/.-]) ?(\d\d?)\2 ?\d{2,4}\b")
_NUMBER = re.compile(r"\d{5,19}(\.\d+)?")


def day_comes_first(values: Iterable[Any]) -> bool | None:
    """As a column's own dates show it: 25/03/2026 does, and so do the dots of 01.02.2026."""
    dates = [found for value in values if (found := _DAY_AND_MONTH.match(as_text(value).strip()))]
    if any(int(date[3]) > 12 for date in dates):
        return False
    return any(int(date[1]) > 12 or date[2] == "." for date in dates) or None


def utc_time(value: Any, day_first: bool | None) -> str:
    try:
        try:
            moment = datetime.fromisoformat(value if value[4] == "-" else "")
        except (ValueError, LookupError, TypeError):
            if not any(map(str.isdigit, text := as_text(value).strip())):  # empty, "n/a" or "unknown"
                return ""
            moment = _spelled_otherwise(text, day_first)
        if moment.tzinfo is not UTC:
            moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        elif len(text := str(value)) == 20 and text[10] == "T" and text[16] == ":":
            return text[:19] + "+00:00"  # the usual spelling, at a third of the cost
        return moment.isoformat(timespec="seconds")
    except WorkbenchError:
        raise
    except (ValueError, ArithmeticError, Warning):
        raise BadRowError(
            f"{quoted(value)} is not a time. Write it like 2026-03-25 14:30+01:00, or pass --time none."
        ) from None


def _spelled_otherwise(text: str, day_first: bool | None) -> datetime:
    if _NUMBER.fullmatch(text) and not (len(text) in (8, 14) and text.startswith(("19", "20"))):
        number = float(text)
        if 20_000 < number < 80_000:  # days, as spreadsheets count them
            return datetime(1899, 12, 30) + timedelta(seconds=round(number * 86_400))
        while number > 1e11:  # milliseconds, microseconds or nanoseconds
            number /= 1000
        if number < 1e8:
            raise ValueError
        return datetime.fromtimestamp(number, UTC)
    from dateutil.parser import parse

    date = _DAY_AND_MONTH.match(text)
    if date and day_first is None and (day_first := day_comes_first([text])) is None and date[1] != date[3]:
        raise WorkbenchError(
            f"{quoted(text)} could be either of two dates. Pass --day-first or --month-first."
        )
    text = re.sub("[年月]", "-", text[:100]).replace("日", " ")
    with warnings.catch_warnings(action="error"):  # an unknown zone is only a warning
        one, other = (
            parse(text, default=datetime(year, month, month), dayfirst=bool(date and day_first))
            for year, month in ((2000, 1), (2004, 3))
        )
    if one != other or (date and day_first is not None and one.day != int(date[1 if day_first else 3])):
        raise ValueError  # part of the date is missing, or it is in the other order
    return one  # type: ignore[no-any-return]
