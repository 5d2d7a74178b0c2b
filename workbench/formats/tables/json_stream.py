"""JSON values from text that comes in pieces, so that a long array is never held whole."""

import json
import re
from collections.abc import Iterator
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.formats.tables.json_values import decode_at
from workbench.formats.tables.sources import BadRowError, Source

_NOT_SPACE = re.compile(r"\S")
_ODD_ESCAPE = re.compile(r"\\u(0000|[dD][89a-fA-F])")
_GROWTH = 4  # a value that did not fit is parsed again, so each try takes this much more text


class JsonStream:
    def __init__(self, source: Source, blocks: Iterator[str]) -> None:
        self._source, self._blocks = source, blocks
        self._text, self._at = "", 0
        self._lines_before = self._characters_before = 0  # of the text, and of its first line

    def peek(self) -> str:
        """Go to the next character that is no space and return it, or "" at the end."""
        while not (match := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = match.start()
        return match[0]

    def value(self) -> Any:
        self.peek()
        value, end = self._decoded()
        if _ODD_ESCAPE.search(self._text, self._at, end):
            value = self._source.storable(value)
        self._at = end
        return value

    def items(self) -> Iterator[Any]:
        """Yield the items of the array that `peek` has found."""
        self._at += 1
        if self.peek() != "]":
            yield self.value()
        while self.peek() == ",":
            self._at += 1
            yield self.value()
        if self.peek() != "]":
            raise self._invalid(json.JSONDecodeError("Expecting ',' delimiter", self._text, self._at))
        self._at += 1

    def _decoded(self) -> tuple[Any, int]:
        while True:
            try:
                return decode_at(self._text, self._at)
            except json.JSONDecodeError as error:
                if not self._read_more():
                    raise self._invalid(error) from None
            except BadRowError as error:
                raise self._source.error(error) from None

    def _read_more(self) -> bool:
        """Drop the text that was read and add more, if there is any."""
        rest, more, size = self._text[self._at :], [], 0
        for block in self._blocks:
            more.append(block)
            size += len(block)
            if size >= _GROWTH * len(rest):
                break
        if not more:
            return False
        self._lines_before, self._characters_before = self._place(self._at)
        self._text, self._at = "".join([rest, *more]), 0
        return True

    def _place(self, at: int) -> tuple[int, int]:
        """Count the file's lines before a place in the text, and the characters before it in its line."""
        lines = self._text.count("\n", 0, at)
        if lines:
            return self._lines_before + lines, at - self._text.rindex("\n", 0, at) - 1
        return self._lines_before, self._characters_before + at

    def _invalid(self, error: json.JSONDecodeError) -> WorkbenchError:
        lines, characters = self._place(error.pos)
        return self._source.error(
            f"not valid JSON at line {lines + 1}, character {characters + 1} ({error.msg})."
        )
