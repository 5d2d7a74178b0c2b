"""Printing text and errors, on any console."""

import codecs
import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from workbench.core.errors import IncompleteRunError, WorkbenchError

# Users' text may hold escape sequences, which a terminal would obey.
_CONTROLS = dict.fromkeys((*range(9), *range(11, 32), *range(127, 160)), "�") | {13: ""}
_LOOKALIKES = dict(zip("─–—−“”‘’·×", "----\"\"''-x", strict=True)) | {"…": "...", "±": "+/-"}


def replace_unprintable_characters() -> None:
    """Where the console's encoding lacks a character, print one that looks like it, or a question mark."""

    def lookalike(error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeEncodeError)
        return _LOOKALIKES.get(error.object[error.start], "?"), error.start + 1

    codecs.register_error("lookalike", lookalike)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="lookalike")


def echo(text: str, *, err: bool = False) -> None:
    """Print text. Left to choose the stream, Typer would send UTF-8 to an ASCII console."""
    typer.echo(text.translate(_CONTROLS), file=sys.stderr if err else sys.stdout)


@contextmanager
def user_errors(*, as_json: bool = False) -> Iterator[None]:
    try:
        yield
    except (WorkbenchError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename:
            message = f"{error.filename}: {error.strerror}."
        echo(f"Error: {message}", err=True)
        if as_json:
            typer.echo(json.dumps({"error": message}))
        raise typer.Exit(1 if isinstance(error, IncompleteRunError) else 2) from None
