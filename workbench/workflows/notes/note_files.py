"""Notes from and to spreadsheets."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from workbench.core.errors import WorkbenchError
from workbench.core.names import checked_name
from workbench.core.notes import FoundBy, Note, NoteRow, Remark
from workbench.core.paths import File
from workbench.core.plain import counted
from workbench.formats.note_rows import read_notes, write_notes
from workbench.formats.tables.table import Table
from workbench.formats.writing import written
from workbench.store.data import traces
from workbench.store.db.database import Store
from workbench.store.db.sql import Db, chunks
from workbench.store.notes import listing, notes, readings
from workbench.workflows.data.intake.staging import readable_path
from workbench.workflows.labelling.labelling import as_labeller
from workbench.workflows.notes import noting
from workbench.workflows.notes.grouping import put_in_group, require_organiser


@dataclass(frozen=True, slots=True)
class NoteImport:
    notes: int  # that are new
    fine: int
    known: int  # rows that the project has already
    grouped: int
    empty: int  # rows with no note
    differing: int  # known notes whose text, step or group is not the file's; the project's stands

    @property
    def summary(self) -> str:
        sentences = [
            f"Added {counted(self.notes, 'note')}, and marked {counted(self.fine, 'trace')} as fine."
        ]
        if self.grouped:
            sentences.append(f"Put {counted(self.grouped, 'note')} into groups.")
        if self.known:
            sentences.append(f"The project already had {counted(self.known, 'row')}.")
        if self.differing:
            sentences.append(
                f"In {self.differing:,} of those the file differs, and the project's note stands."
            )
        if self.empty:
            sentences.append(
                f"There was no note in {counted(self.empty, 'row')}: write “fine” for a good trace."
            )
        return " ".join(sentences)


@dataclass(frozen=True, slots=True)
class NoteExport:
    rows: int
    withheld: int  # on sealed test traces

    @property
    def summary(self) -> str:
        sealed = f" Left out {self.withheld:,} on sealed test traces." if self.withheld else ""
        return f"Wrote {counted(self.rows, 'row')}.{sealed}"


def import_notes(
    store: Store,
    file: File,
    *,
    random: bool = False,
    author: str | None = None,
    id: str | None = None,
    note: str | None = None,
    group: str | None = None,
) -> NoteImport:
    """Add the notes in a table, with their steps and groups. Importing it again doubles nothing.

    `random` says that the rows are all of a random sample, so that they count in the groups' shares.
    `id`, `note` and `group` name columns that are not recognised.
    """
    require_organiser(store.user, "import notes")
    table = Table.load(readable_path(store, file))
    found_by = FoundBy.RANDOM if random else FoundBy.IMPORT
    numbered = list(read_notes(table, author or store.user.name, found_by, id=id, note=note, group=group))
    with store.write() as db:
        rows = [row for chunk in chunks(numbered) for row in _checked(db, store, table, chunk)]
        return _merge(db, rows)


def export_notes(store: Store, out: File) -> NoteExport:
    """Write the notes, their steps and groups, and the traces marked as fine, for `import_notes`."""
    store.user.require_owner("name a file on the server")
    return _export(store, out)


def notes_as_bytes(store: Store, suffix: str) -> tuple[bytes, NoteExport]:
    """Return what `export_notes` writes, for a download."""
    return written(suffix, lambda out: _export(store, out))


def _export(store: Store, out: File) -> NoteExport:
    with store.read() as db:
        rows, withheld = listing.rows(db, store.user), listing.count_withheld(db, store.user)
    return NoteExport(write_notes(out, rows), withheld)


def _checked(db: Db, store: Store, table: Table, numbered: Sequence[tuple[int, NoteRow]]) -> list[NoteRow]:
    known = traces.by_id(db, (row.reading.trace_id for _, row in numbered))
    rows = []
    for number, row in numbered:
        try:
            reading = noting.checked(row.reading, known)
            # In a sheet of traces, a column named "group" holds their conversations.
            group = None if row.group == known[reading.trace_id].group else row.group
            author = as_labeller(store, row.author).user.name
            rows.append(NoteRow(reading, author, group and checked_name(group, "group")))
        except WorkbenchError as error:
            raise table.source.error(f"{error} Nothing was added.", number) from None
    return rows


def _merge(db: Db, rows: Sequence[NoteRow]) -> NoteImport:
    """Add the rows that are new. Of a known note, a file can only fill in the group."""
    # An empty row of a random sample is a trace about which nothing is known. Any other says nothing.
    telling = (row for row in rows if row.reading.text or row.reading.found_by is FoundBy.RANDOM)
    by_uid = _by_stored_uid(telling, listing.rows(db))
    known = readings.ids_by_uid(db, by_uid)
    new = [row for uid, row in by_uid.items() if uid not in known]
    notes.add(db, new)
    readings.count_as_random(db, (uid for uid in known if by_uid[uid].reading.found_by is FoundBy.RANDOM))

    joining, differing = defaultdict(list), 0
    for uid, note in notes.on_traces(db, (row.reading.trace_id for row in rows)).items():
        row = by_uid.get(uid)
        if row and row.group and not note.group:
            joining[row.group].append(note.id)
        differing += bool(row and _differs(row, note))
    for group, note_ids in joining.items():
        put_in_group(db, group, note_ids)
    added = Counter(row.reading.remark for row in new)
    return NoteImport(
        notes=added[Remark.NOTE],
        fine=added[Remark.FINE],
        known=len(known),
        grouped=sum(map(len, joining.values())),
        empty=sum(not row.reading.text for row in rows),
        differing=differing,
    )


def _by_stored_uid(rows: Iterable[NoteRow], stored: Sequence[NoteRow]) -> dict[str, NoteRow]:
    """A row that says what a stored one says is that one, whatever its uid."""
    uids = {row.reading.uid for row in stored}
    uid_of = {_content(row): row.reading.uid for row in stored}
    by_uid = {}
    for row in rows:
        uid = row.reading.uid
        if uid not in uids:
            uid = uid_of.get(_content(row), uid)
        by_uid[uid] = row
    return by_uid


def _content(row: NoteRow) -> tuple[object, ...]:
    reading = row.reading
    if reading.remark is Remark.NOTE:
        return reading.trace_id, reading.step, *reading.text.split()
    return reading.trace_id, row.author, reading.remark is Remark.FINE


def _differs(row: NoteRow, note: Note) -> bool:
    if row.group and note.group and row.group.casefold() != note.group.casefold():
        return True
    return (row.reading.text.split(), row.reading.step) != (note.text.split(), note.step)
