"""JSON as other tools write it, and as text inside cells."""

import ast
import json
import math
import re
import unicodedata
import warnings
from functools import lru_cache
from itertools import accumulate
from typing import Any

import orjson

from workbench.formats.tables import limits
from workbench.formats.tables.sources import BadRowError

_TOO_DEEP = f"lists and objects are nested more than {limits.NESTING} deep, which is the limit."
_NUL = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")
_LENIENT = json.JSONDecoder(parse_constant=lambda _: None, strict=False)  # NaN is no value
_OPENS_LITERAL = re.compile(r"""\s*[\[{(]+['"]""")
_LITERAL_TOKEN = re.compile(
    r"""(?P<item>'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|[]}])(?P<gap>\s+(?=['"[{]))?"""
    r"|\barray\b|\bnan\b|,\s+dtype=object"
)
_MOST_LITERAL_MARKS = 500_000  # commas and quotes: Python's parser takes much memory for each item


def check_nesting(value: Any) -> None:
    level = [value]
    for _ in range(limits.NESTING + 1):
        nested = [item for item in level if isinstance(item, dict | list)]
        if not nested:
            return
        level = []
        for item in nested:
            level += item.values() if isinstance(item, dict) else item
    raise BadRowError(_TOO_DEEP)


def decode_at(text: str, start: int = 0) -> tuple[Any, int]:
    """Return the value that starts here and where it ends, or raise json.JSONDecodeError."""
    try:
        value, end = _LENIENT.raw_decode(text, start)
    except RecursionError:
        raise BadRowError(_TOO_DEEP) from None
    except json.JSONDecodeError:
        raise
    except ValueError:
        raise BadRowError("a number has thousands of digits. Write it as text.") from None
    check_nesting(value)
    return value, end


def parse_if_json(value: Any, starts: str = "[{") -> Any:
    """Parse a text that is JSON from end to end. Return any other value as it is."""
    if not isinstance(value, str) or value.lstrip()[:1] not in starts or not value:
        return value
    text = value
    if "\\u0000" in text:
        text = _NUL.sub(r"\1\\ufffd", text)
    try:
        inner = orjson.loads(text)
    except orjson.JSONDecodeError:
        return value
    if text.count("[") + text.count("{") > limits.NESTING:
        check_nesting(inner)
    return inner


def parse_if_literal(value: Any, starts: str = "[{") -> Any:
    """Parse JSON, or a list, array or dict as Python prints it and so as pandas writes it in a CSV file."""
    value = parse_if_json(value, starts)
    if not isinstance(value, str) or not _OPENS_LITERAL.match(value) or value.lstrip()[0] not in starts:
        return value
    if sum(map(value.count, ",'\"")) > _MOST_LITERAL_MARKS:
        return value
    try:
        with warnings.catch_warnings(action="ignore"):  # of escapes that Python does not know
            literal = ast.literal_eval(_LITERAL_TOKEN.sub(_without_numpy, value.strip()))
        parsed = parse_if_json(json.dumps(literal))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return value
    if isinstance(parsed, str):
        return value
    return parsed


def _without_numpy(token: re.Match[str]) -> str:
    """NumPy puts no commas between items, and Python would run two such texts together."""
    if token["gap"]:
        return token["item"] + ","
    if token[0] == "nan":
        return "None"
    return token["item"] or ""


def as_text(value: Any) -> str:
    """Return text as it is, no value as "", 7.0 as "7", and anything else as JSON."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return json.dumps(value, ensure_ascii=False, default=str)


def as_dict(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        value = parse_if_literal(value)
    if isinstance(value, dict):
        return value
    return {}


def as_list(value: Any) -> list[Any]:
    """Return a list, or the list that a text spells out, or else a list of the one value."""
    if isinstance(value, str):
        value = parse_if_literal(value, "[")
    if isinstance(value, list):
        return value
    if value in (None, ""):
        return []
    return [value]


def listed(value: Any) -> list[Any]:
    """Return a list as it is, and put any other value in one. Unlike `as_list`, this parses nothing."""
    if isinstance(value, list):
        return value
    return [value]


def dicts_in(value: Any) -> list[dict[str, Any]]:
    return [item for item in as_list(value) if isinstance(item, dict)]


def pick(value: Any, path: str) -> Any:
    """Return the value at a dotted path such as `choices.0.text`, or None. Keys may hold dots themselves."""
    if isinstance(value, str):
        value = parse_if_json(value)
    if isinstance(value, list):
        head, _, rest = path.partition(".")
        if not head.removeprefix("-").isdecimal() or not -len(value) <= int(head) < len(value):
            return None
        if rest:
            return pick(value[int(head)], rest)
        return value[int(head)]
    if not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    dot = path.find(".")
    while dot >= 0:
        if path[:dot] in value:
            inner = pick(value[path[:dot]], path[dot + 1 :])
            if inner is not None:
                return inner
        dot = path.find(".", dot + 1)
    return None


def first_of(value: Any, *paths: str) -> Any:
    """Return the value at the first of these paths that is not empty, or None."""
    if isinstance(value, str):
        value = parse_if_json(value)
    if not value or (isinstance(value, dict) and value.keys().isdisjoint(_first_keys(paths))):
        return None
    for path in paths:
        inner = pick(value, path)
        if inner not in (None, "", []):
            return inner
    return None


@lru_cache(maxsize=1024)
def _first_keys(paths: tuple[str, ...]) -> frozenset[str]:
    """List the keys that these paths could start with. Readers mostly ask for what a record lacks."""
    return frozenset(key for path in paths for key in accumulate(path.split("."), "{}.{}".format))


def cell_text(value: object) -> str:
    return as_text(value).strip()


def plain_digits(value: object) -> str:
    """Return a cell's text with full-width digits and the minus sign as in ASCII."""
    return unicodedata.normalize("NFKC", cell_text(value)).replace("\N{MINUS SIGN}", "-")


def small_number(value: object) -> float | None:
    """Read a finite number, such as a score, so small that a comma in it must be a decimal mark."""
    try:
        number = float(plain_digits(value).replace(",", "."))
    except ValueError:
        return None
    if math.isfinite(number):
        return number
    return None
