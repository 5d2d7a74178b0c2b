"""Results as plain JSON values, and as the words that pages, the CLI and reports share."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from workbench.core.estimate import Bound, Statistic, Undefined
from workbench.core.labels import Scope
from workbench.core.verdicts import Cause

TPR = "Failures caught (TPR)"
CAUSES = {
    Cause.UNPARSED: "unreadable",
    Cause.TRUNCATED: "cut off",
    Cause.REFUSED: "refused",
    Cause.FILTERED: "filtered",
    Cause.TOO_LONG: "too long for the model",
    Cause.ATTACHMENT: "with an attachment",
    Cause.NO_ANSWER: "without an answer",
    Cause.NOT_RECORDED: "not recorded",
    Cause.NO_THRESHOLD: "with a score but no threshold yet",
    Cause.ERROR: "with an error",
}


def tnr_title(scope: Scope) -> str:
    return f"Good {scope}s passed (TNR)"


def jsonable(value: Any) -> Any:
    """A dataclass becomes an object of its fields, unless it has its own `as_json`."""
    if isinstance(value, Undefined):
        return {"undefined": value.reason}
    if hasattr(value, "as_json"):
        return jsonable(value.as_json())
    if is_dataclass(value):
        return {field.name: jsonable(getattr(value, field.name)) for field in fields(value)}
    if hasattr(value, "_asdict"):
        return jsonable(value._asdict())
    if isinstance(value, Mapping):
        return {jsonable(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, Enum):
        return value.value
    return str(value) if isinstance(value, Path) else value


def with_interval(statistic: Statistic, spec: str = ".1%") -> str:
    """Such as "91.5% (84.0% to 97.2%)", or the reason why there is no figure."""
    if isinstance(statistic, Undefined):
        return statistic.reason
    if isinstance(statistic, Bound):
        return _range_in_words(statistic, spec)
    return f"{statistic.value:{spec}} ({statistic.low:{spec}} to {statistic.high:{spec}})"


def _range_in_words(bound: Bound, spec: str) -> str:
    if bound.width == 1:
        return "anywhere from 0% to 100%"
    if bound.high == 1:
        return f"at least {bound.low:{spec}}"
    if bound.low == 0:
        return f"at most {bound.high:{spec}}"
    return f"between {bound.low:{spec}} and {bound.high:{spec}}"


def counted(n: int, singular: str, plural: str = "") -> str:
    """Such as "1 trace" or "1,200 traces"."""
    if n == 1:
        return f"{n:,} {singular}"
    return f"{n:,} {plural or singular + 's'}"


def figure(statistic: Statistic, spec: str = ".1%") -> str:
    """For a table's cell: a dash where there is no figure."""
    return "–" if isinstance(statistic, Undefined) else with_interval(statistic, spec)


def causes_in_words(causes: Mapping[Cause, int]) -> str:
    """Such as "3 unreadable, 1 cut off"."""
    return ", ".join(f"{n:,} {CAUSES[cause]}" for cause, n in causes.items())
