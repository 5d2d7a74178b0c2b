"""Giving labels, and reading one's own."""

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part, Queue
from workbench.store import modes, requests
from workbench.store.database import Store


def request_second_look(store: Store, mode: str, trace_id: str) -> None:
    """Send a train or dev trace back to the experts, who are not told why it came."""
    with store.write() as db:
        found = modes.named(db, mode)
        if requests.part_of(db, found, trace_id) not in (Part.TRAIN, Part.DEV):
            raise WorkbenchError(
                f"{trace_id!r} is not in train or dev. Only those traces can be sent back for a second look."
            )
        requests.add(db, found, [trace_id], Queue.SECOND_LOOK)
