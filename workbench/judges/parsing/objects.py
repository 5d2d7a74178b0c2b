"""Finds the JSON objects in a reply, also those that are malformed or were never finished."""

import json
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from workbench.judges.parsing.sought import as_seen, pattern

CRITIQUE_KEYS = ("critique", "reasoning", "reason", "explanation", "rationale")
_MOST_UNFINISHED = 50  # each costs a search to the end of the text

_OPENING = re.compile(r"\{\s*+(?P<quote>[\"'“])|(?<!\w)\{\s*+\w++ *+:")
_UP_TO_BRACE = re.compile(r'(?:[^{}"]++|"(?:[^"\\]++|\\.)*+")*+(?P<brace>[{}])', re.DOTALL)
_ESCAPE = re.compile(r'(?P<valid>\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4}))|\\')
_FENCE_OPENING = re.compile(r"`*+(?:json)?\s*+", re.IGNORECASE)
_BRACE_OR_FIELD = re.compile(
    r"""[{}] | (?<=[{,\n]) [ \t]*+ (?P<quote>["'“]?) (?P<key>\w[\w ]{0,30}+) ["'”]? \s*+ : \s*+
        ["'“]? (?P<value>[^"'“”{},\n]{1,200}+) ["'”]?
        (?= (?P<last>\s*+ ,? \s*+ \}\Z) | \s*+ ,? \s*+ ["'“]? \w++ ["'”]? \s*+ : )""",
    re.VERBOSE,
)
_JUDGES_KEY = pattern(r"\{\s*+[\"'“]?(?:critique|reasoning|verdict|winner|score|rating)")
_NESTS = re.compile(r"\{[^{\n]*+(?:\{|(?<=[{\[,])\n)")  # it holds an object, or is laid out over lines
_MID_SENTENCE = re.compile(r"[\w\"'`“‘,] *\Z")
_PROSE_RESUMES = re.compile(r"\n(?=[^\s\"'{}\[\]]|[ \t]*+\n)|\Z")
_NEXT_SENTENCE = re.compile(r"\. (?=[A-Z])|\n|\Z")


class State(Enum):
    VALID = auto()
    MALFORMED = auto()
    UNFINISHED = auto()


class JsonObject(NamedTuple):
    start: int
    end: int
    fields: dict[str, Any]  # with keys in lower case; of a malformed object, only the plain ones
    state: State


def json_objects(text: str) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """The outermost valid JSON objects in a text, with where they start and end. Keys are in lower case."""
    for json_object in objects_in(text):
        if json_object.state is State.VALID:
            yield json_object.start, json_object.end, json_object.fields


def sole_object(text: str) -> dict[str, Any] | None:
    """The fields of a text that is one valid object, fenced or not. This is the usual reply."""
    opening = _FENCE_OPENING.match(text)
    if not opening or not text.startswith("{", opening.end()):
        return None
    try:
        fields, end = _DECODER.raw_decode(text, opening.end())
    except (ValueError, RecursionError):
        return None
    return None if text[end:].strip("` \n") else dict(fields)


def objects_in(text: str) -> Iterator[JsonObject]:
    """The outermost objects. What lies inside a broken one is never taken for an object of its own."""
    position = unfinished = 0
    while True:
        opening = _OPENING.search(text, position)
        if not opening:
            return
        start = opening.start()
        end = _closing(text, start)
        if end is not None:
            position = end
            yield JsonObject(start, end, *_decoded(text[start:end], opening["quote"] or ""))
        elif unfinished < _MOST_UNFINISHED:
            position, unfinished = _where_it_breaks_off(text, start), unfinished + 1
            yield JsonObject(start, position, {}, State.UNFINISHED)
        else:
            yield JsonObject(start, len(text), {}, State.UNFINISHED)
            return


def _closing(text: str, start: int) -> int | None:
    """Where the object that opens here ends."""
    depth, position = 0, start
    while step := _UP_TO_BRACE.match(text, position):
        depth += {"{": 1, "}": -1}[step["brace"]]
        position = step.end()
        if depth == 0:
            return position
    # A stray quotation mark, as in 12", hides the braces that follow it.
    end = len(text.rstrip("` \n"))
    if text.endswith("}", start, end) and text.count("{", start) == text.count("}", start):
        return end
    return None


def _where_it_breaks_off(text: str, start: int) -> int:
    """The judge's own unfinished object takes the rest of the reply. Another ends where prose resumes."""
    before = text[max(0, start - 20) : start]
    opens_reply = _FENCE_OPENING.fullmatch(text, 0, start)
    if not opens_reply and _MID_SENTENCE.search(before) and not _NESTS.match(text, start):
        return next(_NEXT_SENTENCE.finditer(text, start)).start()
    if opens_reply or _JUDGES_KEY.match(text, start):
        fence_end = text.find("\n```", start)
        is_fenced = text.count("```", 0, start) % 2 == 1
        if is_fenced and fence_end >= 0:
            return fence_end
        return len(text)
    return next(_PROSE_RESUMES.finditer(text, start)).start()


def _decoded(source: str, quote: str) -> tuple[dict[str, Any], State]:
    """A backslash that begins no escape, as in "\\$40", stands for itself."""
    try:
        return _DECODER.decode(_ESCAPE.sub(lambda escape: escape["valid"] or r"\\", source)), State.VALID
    except (ValueError, RecursionError):
        return _fields(list(_plain_fields(source, quote))), State.MALFORMED


def _plain_fields(source: str, quote: str) -> Iterator[tuple[str, str]]:
    """The short top-level fields of a malformed object whose first key opens with `quote`."""
    depth = 0
    for token in _BRACE_OR_FIELD.finditer(source):
        if not token["key"]:
            depth += {"{": 1, "}": -1}[token[0]]
        elif token["quote"] == quote and (depth == 1 or token["last"]):
            yield token["key"], token["value"]


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """The pairs as a dict. A key that is given twice with two values has none."""
    fields: dict[str, Any] = {}
    for spelling, value in pairs:
        key = as_seen(spelling).strip().lower()
        if fields.setdefault(key, value) != value:
            fields[key] = None
    return fields


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_fields)
