"""Keeps notes on test traces out of definitions and prompts, where they would flatter a judge."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from workbench.core.errors import WorkbenchError
from workbench.core.notes import Note
from workbench.core.text import words_of
from workbench.core.traces import Trace
from workbench.prompts.leaks import EXCERPT_WORDS, leak_finder, said_in
from workbench.store.data import traces
from workbench.store.db.sql import Db
from workbench.store.notes import listing


def copied_words(db: Db, text: str, notes: Sequence[Note], free: Iterable[str] = ()) -> str | None:
    """Return words that the text shares with one of these notes or their traces, unless they are `free`."""
    # A short note only names the problem, as any definition must.
    telling = [note for note in notes if len(words_of(note.text)) >= EXCERPT_WORDS]
    sources = [Trace(note.trace_id, note.text, None) for note in telling]
    sources += traces.by_id(db, {note.trace_id for note in notes}).values()
    return next(filter(None, map(leak_finder(text, free), sources)), None)


def refuse_sealed_notes(db: Db, where: str, text: str, free: Iterable[str] = ()) -> None:
    """`where` names the text, as in "The template". What open notes and traces also say is no one trace's."""
    sealed = listing.sealed(db)
    if sealed and copied_words(db, text, sealed, chain(free, _open_texts(db))):
        raise WorkbenchError(
            f"{where} quotes a test trace or a note on one, so a judge's score would flatter it. "
            "Describe the problem in general words."
        )


def _open_texts(db: Db) -> Iterator[str]:
    """Yield the notes that are not sealed, and what their traces say. They are read only if words match."""
    unsealed = listing.unsealed(db, listing.NoteFilter())
    yield from (note.text for note in unsealed)
    for trace in traces.by_id(db, {note.trace_id for note in unsealed}).values():
        yield from said_in(trace)
