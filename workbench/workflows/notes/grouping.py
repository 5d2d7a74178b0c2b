"""Listing notes, putting them into groups, and renaming and merging those."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from workbench.core.errors import NotFoundError, WorkbenchError
from workbench.core.names import checked_name
from workbench.core.notes import Note, NoteGroup
from workbench.core.traces import Trace
from workbench.core.users import Role, User
from workbench.store.data import traces
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.labelling import modes
from workbench.store.notes import confirming, groups, listing, notes
from workbench.store.notes.listing import NoteFilter

EXAMPLES_PER_GROUP = 200  # more notes hardly move a group's centroid, and would slow every suggestion


@dataclass(frozen=True, slots=True)
class NotePage:
    notes: list[Note]
    total: int  # that this user may see
    withheld: int  # on sealed test traces or, for a labeller, by others


def list_notes(
    store: Store,
    *,
    group: str | None = None,
    ungrouped: bool = False,
    trace_id: str | None = None,
    start: int = 0,
    size: int | None = None,
) -> NotePage:
    """List notes, oldest first: all of them, or those of one group, in no group, or on one trace.

    Labellers see their own. Notes on sealed test traces are withheld from those who can tune a judge.
    """
    if start < 0 or (size or 0) < 0:
        raise WorkbenchError("The start and the size of a list cannot be negative.")
    with store.read() as db:
        which = NoteFilter(None if group is None else group_named(db, group).id, ungrouped, trace_id)
        total = listing.count(db, which, store.user)
        # A count for one trace would say what its withheld note says.
        withheld = listing.count(db, which) - total if trace_id is None else 0
        return NotePage(listing.page(db, store.user, which, start, size), total, withheld)


def list_groups(store: Store) -> list[NoteGroup]:
    """List the groups of notes, largest first."""
    with store.read() as db:
        return listing.all_groups(db)


def notes_by_id(store: Store, note_ids: list[int]) -> list[Note]:
    """Fetch those of the notes that still exist, and that the user may see."""
    with store.read() as db:
        return list(listing.visible(db, store.user, note_ids).values())


def trace_of(store: Store, note: Note) -> Trace:
    with store.read() as db:
        [seen] = visible_notes(db, store.user, [note.id])
        return traces.by_id(db, [seen.trace_id])[seen.trace_id]


def suggest_groups(store: Store, note_id: int) -> list[str]:
    """Name the groups that a note may belong in, likeliest first, by the words of the notes in them."""
    from workbench.calibration.note_suggestions import ranked_groups  # scikit-learn is slow to load

    with store.read() as db:
        [note] = visible_notes(db, store.user, [note_id])
        examples = listing.examples(db, EXAMPLES_PER_GROUP, without=note.id)
    return ranked_groups([note.text], examples)[0]


def group_notes(store: Store, group: str, note_ids: Iterable[int]) -> NoteGroup:
    """Put notes into a group, which is made if it is new. Moving some of a group's notes splits it."""
    with store.write() as db:
        chosen = visible_notes(db, store.user, note_ids)
        return put_in_group(db, group, [note.id for note in chosen])


def ungroup_notes(store: Store, note_ids: Iterable[int]) -> None:
    """Take notes out of their groups. A group that is left empty goes."""
    with store.write() as db:
        notes.move(db, [note.id for note in visible_notes(db, store.user, note_ids)], None)


def rename_group(store: Store, group: str, name: str) -> NoteGroup:
    """Rename a group. A failure mode that was made from it keeps its own name."""
    require_organiser(store.user, "rename a group")
    name = checked_name(name, "group")
    with store.write() as db:
        renamed, taken = group_named(db, group), _find(db, name)
        if taken and taken.id != renamed.id:
            raise WorkbenchError(f"There is already a group named {taken.name!r}. Merge the two instead.")
        groups.rename(db, renamed.id, name)
        return group_named(db, name)


def merge_groups(store: Store, group: str, into: str) -> NoteGroup:
    """Move all of a group's notes into another. If either is a failure mode, the merged group is."""
    require_organiser(store.user, "merge groups")
    with store.write() as db:
        source, target = group_named(db, group), group_named(db, into)
        if source == target:
            raise WorkbenchError("Choose two different groups to merge.")
        if source.mode and target.mode not in (None, source.mode):
            raise WorkbenchError(
                f"These groups are the failure modes {source.mode!r} and {target.mode!r}. Merge those first."
            )
        if source.mode:
            groups.link(db, target.id, modes.named(db, source.mode).id)
        return put_in_group(db, target.name, notes.ids_in_group(db, source.id))


def put_in_group(db: Db, name: str, note_ids: Sequence[int]) -> NoteGroup:
    name = checked_name(name, "group")
    group = _find(db, name)
    notes.move(db, note_ids, group.id if group else groups.add(db, name))
    if group and group.mode:
        confirming.record_picks(db, modes.named(db, group.mode))
    return group_named(db, name)


def group_named(db: Db, name: str) -> NoteGroup:
    group = _find(db, name)
    if group is None:
        raise NotFoundError("group", name, (known.name for known in listing.all_groups(db)))
    return group


def visible_notes(db: Db, user: User, note_ids: Iterable[int]) -> list[Note]:
    if isinstance(note_ids, int | str):
        raise WorkbenchError(f"Give a list of note ids, such as [{note_ids}].")
    ids = list(dict.fromkeys(note_ids))
    if not ids:
        raise WorkbenchError("Choose at least one note.")
    found = listing.visible(db, user, [id_ for id_ in ids if notes.could_be_id(id_)])
    for note_id in ids:
        if note_id not in found:
            raise WorkbenchError(f"There is no note with the id {note_id!r}, or it is withheld from you.")
    return [found[note_id] for note_id in ids]


def require_organiser(user: User, action: str) -> None:
    if user.role is Role.LABELLER:
        raise WorkbenchError(f"Only the project's owner and engineers can {action}.")


def _find(db: Db, name: str) -> NoteGroup | None:
    """People type a group's name often, so its case and spacing do not matter."""
    wanted = name.casefold().split()
    return next((group for group in listing.all_groups(db) if group.name.casefold().split() == wanted), None)
