"""Which traces to read next: in a fixed random order, and none that somebody else is looking at."""

from dataclasses import dataclass

from workbench.core.notes import FoundBy, NoteRow, Reading, Remark
from workbench.core.traces import Trace
from workbench.store.data import batches
from workbench.store.db.database import Store
from workbench.store.labelling import queues
from workbench.store.notes import notes, readings
from workbench.workflows.labelling.labelling import as_labeller
from workbench.workflows.labelling.leases import ClientState, lease
from workbench.workflows.labelling.queues import checked_count


@dataclass(frozen=True, slots=True)
class ReadingProgress:
    own: int  # traces that this user has noted or marked as fine
    read: int  # by anyone
    notes: int


def next_items(store: Store, client: ClientState, batch: str | None = None) -> list[Trace]:
    """Renew the client's leases, and find up to as many more traces as it wants. It never writes."""

    def find(taken: set[str]) -> list[Trace]:
        found: list[Trace] = []
        with store.read() as db:
            within = batches.named(db, batch) if batch else None
            for queue in readings.unread(store.user.name, within):
                found += [trace for trace, _ in queues.first(db, queue, client.want - len(found), taken)]
        return found

    return lease((store.name, "reading", "notes"), client, find, lambda trace: trace.id)


def next_to_read(
    store: Store, *, count: int = 1, batch: str | None = None, author: str | None = None
) -> list[Trace]:
    """Return the next traces in your random order. Answer each with `add_note` or `mark_fine`.

    Until then each counts as skipped, so that noting only the bad ones cannot inflate a group's share.
    """
    store = as_labeller(store, author)
    name = store.user.name
    offered = next_items(store, ClientState(f"library {name}", checked_count(count)), batch)
    with store.write() as db:
        readings.drop_offers(db, name, (trace.id for trace in offered))
        notes.add(db, [NoteRow(Reading(trace.id, Remark.OFFER, FoundBy.RANDOM), name) for trace in offered])
    return offered


def reading_progress(store: Store) -> ReadingProgress:
    """Count the traces that were read, by this user and by anyone, and the notes."""
    with store.read() as db:
        return ReadingProgress(
            readings.count_read(db, store.user.name), readings.count_read(db), notes.count(db)
        )
