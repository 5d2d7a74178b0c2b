"""A range of days, in UTC."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

from workbench.core.errors import WorkbenchError

Day = str | date


@dataclass(frozen=True, slots=True)
class Period:
    """Both ends belong to it, and either may be open. It is false if both are."""

    since: date | None = None
    until: date | None = None

    @classmethod
    def of(cls, since: Day | None, until: Day | None) -> Self:
        first, last = _day(since), _day(until)
        if first and last and first > last:
            raise WorkbenchError(f"The first day, {first}, comes after the last day, {last}.")
        return cls(first, last)

    @classmethod
    def week_of(cls, day: str) -> Self:
        """Return the week from Monday to Sunday that holds the day."""
        inside = date.fromisoformat(day)
        monday = inside - timedelta(inside.weekday())
        return cls(monday, monday + min(timedelta(6), date.max - monday))

    def __bool__(self) -> bool:
        return bool(self.since or self.until)

    def holds(self, day: str) -> bool:
        """Takes a day such as "2026-12-31". The empty text, for no day, is only in a period with no ends."""
        if not day:
            return not self
        return (self.since or date.min).isoformat() <= day <= (self.until or date.max).isoformat()

    @property
    def in_words(self) -> str:
        if self.since and self.until:
            return f"{self.since} to {self.until}"
        return f"{self.since} and later" if self.since else f"{self.until} and earlier"


def _day(value: Day | None) -> date | None:
    if not value:
        return None
    if isinstance(value, date):
        return date(value.year, value.month, value.day)  # it may be a datetime
    try:
        return date.fromisoformat(value)
    except (TypeError, ValueError):
        raise WorkbenchError(f"{value!r} is not a day. Write it as 2026-12-31.") from None
