"""One labeller's place at one queue: it offers traces that nobody else is looking at."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Label, Mode, Queue, standing
from workbench.core.traces import Trace
from workbench.core.users import Role, User
from workbench.store.data import batches, traces
from workbench.store.db.database import Store
from workbench.store.db.sql import Db, chunks
from workbench.store.judges import judge_versions
from workbench.store.labelling import labels, modes, progress, queues
from workbench.workflows.labelling import shortlists
from workbench.workflows.labelling.leases import ClientState, lease

if TYPE_CHECKING:
    from workbench.calibration.similarity import Pool

MAX_SEARCH_LENGTH = 200
_LABELS_PER_REFIT = 3
_LABELS_PER_POOL = 300


class Source(StrEnum):
    """The queues that a labeller can choose."""

    NEXT = "next"  # audit draws, other requests, relabelling, then random
    RANDOM = "random"
    AUDIT = "audit"
    RELABEL = "relabel"
    SEARCH = "search"
    SIMILAR = "similar"
    FLAGGED = "flagged"
    SKIPPED = "skipped"
    ADJUDICATION = "adjudication"

    def open_to(self, user: User) -> bool:
        """Labellers stay blind to judges and to each other."""
        return user.role is not Role.LABELLER or self not in (Source.FLAGGED, Source.ADJUDICATION)

    def require_open_to(self, user: User) -> None:
        if not self.open_to(user):
            raise WorkbenchError(f"The {self} queue is for the owner and engineers.")


@dataclass(frozen=True, slots=True)
class Offer:
    trace: Trace
    queue: Queue  # what its label will record
    log_end: int  # an undo goes back to how the labeller's vote stood here
    votes: tuple[Label, ...] = ()  # for adjudication only


class LabelSession:
    def __init__(
        self, store: Store, mode: str, source: Source, batch: str | None, text: str, judge: str | None
    ) -> None:
        source.require_open_to(store.user)
        if source is Source.SEARCH and not 0 < len(text.strip()) <= MAX_SEARCH_LENGTH:
            raise WorkbenchError(f"Give the text to search for, in at most {MAX_SEARCH_LENGTH} characters.")
        if source is Source.FLAGGED and not judge:
            raise WorkbenchError("Name the judge whose flags you want to label.")
        self.store, self.mode, self.source, self.text = store, mode, source, text.strip()
        self.labeller = store.user.name
        with store.read() as db:
            self.batch = batches.named(db, batch) if batch else None
            self.judge = judge_versions.named(db, judge) if judge else None
        if self.judge and self.judge.mode != mode:
            raise WorkbenchError(f"The judge {judge!r} looks for another failure mode than {mode!r}.")
        self._shortlist: list[str] | None = None
        self._pool: Pool | None = None
        self._pooled_at = self._ranked_at = 0  # how many traces had labels then

    def next_items(self, client: ClientState) -> list[Offer]:
        """Renew the client's leases, and find up to as many more traces as it wants. Never writes."""
        if client.want and self.source in (Source.SEARCH, Source.FLAGGED, Source.SIMILAR):
            with self.store.read() as db:
                self._refresh(db, modes.named(db, self.mode))
        work = (self.store.name, self.mode)
        return lease(work, client, lambda taken: self._find(client.want, taken), lambda offer: offer.trace.id)

    def _find(self, count: int, taken: set[str]) -> list[Offer]:
        with self.store.read() as db:
            mode = modes.named(db, self.mode)
            found = self._shortlisted(db, mode, count, taken) if self._shortlist else []
            for queue in self._queues(mode):
                found += queues.first(db, queue, count - len(found), taken | {t.id for t, _ in found})
                if len(found) == count:
                    break
            end = labels.last_id(db)
            with_votes = self.source is Source.ADJUDICATION
            return [
                Offer(t, queue, end, tuple(standing(labels.on_trace(db, mode, t.id))) if with_votes else ())
                for t, queue in found
            ]

    def _queues(self, mode: Mode) -> Iterator[queues.Query]:
        source, labeller = self.source, self.labeller
        if source in (Source.NEXT, Source.AUDIT):
            yield queues.requested(mode, labeller, Queue.AUDIT)
        if source is Source.NEXT:
            yield queues.requested(mode, labeller, Queue.SECOND_LOOK)
            yield queues.requested(mode, labeller, Queue.FLAGGED)
        if source in (Source.NEXT, Source.RELABEL):
            yield queues.to_relabel(mode, labeller)
        if source in (Source.NEXT, Source.RANDOM):
            yield queues.overlap(mode, labeller, self.batch)
            yield from queues.at_random(mode, labeller, self.batch)
        if source is Source.SKIPPED:
            yield queues.skipped(mode, labeller)
        if source is Source.ADJUDICATION:
            yield queues.conflicts(mode)

    def _shortlisted(self, db: Db, mode: Mode, count: int, taken: set[str]) -> list[tuple[Trace, Queue]]:
        ids: list[str] = []
        for chunk in chunks((id_ for id_ in self._shortlist or () if id_ not in taken), 100):
            waiting = queues.holds(db, queues.fresh(mode, self.labeller, None), chunk)
            ids += [id_ for id_ in chunk if id_ in waiting][: count - len(ids)]
            if len(ids) == count:
                break
        found = traces.by_id(db, ids)
        return [(found[id_], Queue(self.source)) for id_ in ids]

    def _refresh(self, db: Db, mode: Mode) -> None:
        """Slow work happens here, outside the leases' lock, and only when the shortlist is out of date."""
        whose = (mode, self.labeller, self.batch)
        spent = self._shortlist is None or (
            len(self._shortlist) >= shortlists.SHORTLIST and not self._shortlisted(db, mode, 1, set())
        )
        if self.source is Source.SIMILAR:
            labelled = progress.labelled(db, mode)
            if new := spent or abs(labelled - self._pooled_at) >= _LABELS_PER_POOL:
                self._pool, self._pooled_at = shortlists.new_pool(db, *whose), labelled
            if new or abs(labelled - self._ranked_at) >= _LABELS_PER_REFIT:
                self._shortlist = shortlists.similar(db, mode, self._pool) if self._pool else []
                self._ranked_at = labelled
        elif spent and self.judge and self.source is Source.FLAGGED:
            self._shortlist = shortlists.flagged(db, *whose, self.judge)
        elif spent:
            self._shortlist = shortlists.matching(db, *whose, self.text)
