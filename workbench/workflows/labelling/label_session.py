"""One labeller's work on one queue, which offers traces that nobody else is looking at."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Draft, Label, Mode, Queue, standing
from workbench.core.search import checked_search
from workbench.core.traces import Trace
from workbench.core.users import Role, User
from workbench.store.data import batches, traces
from workbench.store.db.database import Store
from workbench.store.db.sql import Db, chunks
from workbench.store.labelling import labels, modes, progress, queues
from workbench.store.notes import confirming
from workbench.workflows.data.indexing import update_search_index
from workbench.workflows.judges.releasing import version_for_batch
from workbench.workflows.labelling import shortlists
from workbench.workflows.labelling.leases import ClientState, OutOfReach, lease_all

if TYPE_CHECKING:
    from workbench.calibration.similarity import Pool

_LABELS_PER_REFIT = 3
_LABELS_PER_POOL = 300
_MOST_OPEN_ELSEWHERE = 500


class Source(StrEnum):
    """The queues that a labeller can choose."""

    NEXT = "next"  # noted traces, audit draws, other requests, relabelling, then random
    RANDOM = "random"
    AUDIT = "audit"
    RELABEL = "relabel"
    SEARCH = "search"
    SIMILAR = "similar"
    FLAGGED = "flagged"
    SKIPPED = "skipped"
    ADJUDICATION = "adjudication"

    def open_to(self, user: User) -> bool:
        """Whether the user may choose this queue. Labellers stay blind to judges and to each other."""
        return user.role is not Role.LABELLER or self not in (Source.FLAGGED, Source.ADJUDICATION)

    def require_open_to(self, user: User) -> None:
        if not self.open_to(user):
            raise WorkbenchError(f"The {self} queue is for the owner and engineers.")


@dataclass(frozen=True, slots=True)
class Offer:
    trace: Trace
    queue: Queue  # what its label will record
    log_end: int  # an undo goes back to how the labeller's vote stood here
    mode: str
    votes: tuple[Label, ...] = ()  # for adjudication only
    draft: Draft | None = None  # from the note that brought it here


class _Pick(NamedTuple):
    trace: Trace
    queues: dict[str, Queue]  # by the name of each mode that wants a label on it


def _ids(picks: Iterable[_Pick]) -> set[str]:
    return {pick.trace.id for pick in picks}


def _add_mode(
    db: Db, picks: list[_Pick], mode: Mode, query: queues.Query, record: Queue | None = None
) -> None:
    """Have the mode labelled on the picks that are in this queue of its own, and in no earlier one."""
    open_picks = {pick.trace.id: pick for pick in picks if mode.name not in pick.queues}
    if open_picks:
        for trace_id, queue in queues.holds(db, query, open_picks).items():
            open_picks[trace_id].queues[mode.name] = record or queue


class LabelSession:
    """`also` names other failure modes, to be labelled in the same reading. A hunt goes by `mode` alone."""

    def __init__(
        self,
        store: Store,
        mode: str,
        source: Source,
        batch: str | None,
        text: str,
        judge: str | None,
        also: Sequence[str] = (),
    ) -> None:
        source.require_open_to(store.user)
        if source is Source.SEARCH:
            checked_search(text)
        if source is Source.FLAGGED and not judge:
            raise WorkbenchError("Name the judge whose flags you want to label.")
        self.store, self.mode, self.source, self.text = store, mode, source, text.strip()
        self.labeller, self.also = store.user.name, also
        with store.read() as db:
            self.batch = batches.named(db, batch) if batch else None
            self.judge = version_for_batch(db, judge, self.batch) if judge else None
        if self.judge and self.judge.mode != mode:
            raise WorkbenchError(f"The judge {judge!r} looks for another failure mode than {mode!r}.")
        if source is Source.SEARCH:
            update_search_index(store)
        self.out_of_reach = OutOfReach()  # as of the last time that the queue ran out
        self._shortlist: list[str] | None = None
        self._pool: Pool | None = None
        self._pooled_at = self._ranked_at = 0  # how many traces had labels then

    def next_items(self, client: ClientState) -> list[Offer]:
        """Renew the client's leases, and find up to as many more traces as it wants. It never writes.

        A trace comes once for each of the modes that wants a label on it.
        """
        if client.want and self.source in (Source.SEARCH, Source.FLAGGED, Source.SIMILAR):
            with self.store.read() as db:
                self._refresh(db, modes.named(db, self.mode))
        works = [(self.store.name, name) for name in (self.mode, *self.also)]
        offers = lease_all(works, client, partial(self._find, client.want), lambda offer: offer.trace.id)
        offered = {offer.trace.id for offer in offers}
        if len(offered) < client.want:
            self.out_of_reach = self._out_of_reach({*offered, *client.held, *client.seen})
        return offers

    def current_modes(self) -> list[Mode]:
        with self.store.read() as db:
            return [modes.named(db, name) for name in (self.mode, *self.also)]

    def _out_of_reach(self, own: set[str]) -> OutOfReach:
        open_elsewhere = {offer.trace.id for offer in self._find(_MOST_OPEN_ELSEWHERE, own)}
        with self.store.read() as db:
            overlap = queues.overlap_for_others(modes.named(db, self.mode), self.labeller)
            return OutOfReach(len(open_elsewhere), queues.length(db, overlap))

    def _find(self, count: int, taken: set[str]) -> list[Offer]:
        labelled = self.current_modes()
        with self.store.read() as db:
            picks = self._picked(db, labelled, count, taken)
            picks += self._at_random(db, labelled, count - len(picks), taken | _ids(picks))
            log_end = labels.last_id(db)
            return [
                self._offer(db, mode, pick.trace, pick.queues[mode.name], log_end)
                for pick in picks
                for mode in labelled
                if mode.name in pick.queues
            ]

    def _picked(self, db: Db, labelled: Sequence[Mode], count: int, taken: set[str]) -> list[_Pick]:
        """Find the traces that some mode asks for. To the other modes those are no random pick."""
        first = labelled[0]
        picks = [
            _Pick(trace, {first.name: queue}) for trace, queue in self._shortlisted(db, first, count, taken)
        ]
        for same_queue in zip(*map(self._queues, labelled), strict=True):
            if len(picks) == count:
                break
            for mode, query in zip(labelled, same_queue, strict=True):
                head = queues.first(db, query, count - len(picks), taken | _ids(picks))
                picks += [_Pick(trace, {mode.name: queue}) for trace, queue in head]
        for mode in labelled:
            if all(mode.name in pick.queues for pick in picks):
                continue
            for query in self._queues(mode):
                _add_mode(db, picks, mode, query)
            _add_mode(db, picks, mode, queues.fresh(mode, self.labeller, None), Queue.OTHER_MODE)
        return picks

    def _at_random(self, db: Db, labelled: Sequence[Mode], count: int, taken: set[str]) -> list[_Pick]:
        """Pass over no trace that is fresh for some mode, so that each mode's random order is whole."""
        if self.source not in (Source.NEXT, Source.RANDOM):
            return []
        picks: list[_Pick] = []
        for query in queues.at_random(labelled[0], self.labeller, self.batch, *labelled[1:]):
            picks += [_Pick(trace, {}) for trace, _ in queues.first(db, query, count - len(picks), taken)]
        for mode in labelled:
            _add_mode(db, picks, mode, queues.fresh(mode, self.labeller, None))
        return picks

    def _offer(self, db: Db, mode: Mode, trace: Trace, queue: Queue, log_end: int) -> Offer:
        votes, draft = [], None
        if self.source is Source.ADJUDICATION:
            votes = standing(labels.on_trace(db, mode, trace.id))
        if queue is Queue.NOTED:
            draft = confirming.draft(db, mode, trace.id)
        return Offer(trace, queue, log_end, mode.name, tuple(votes), draft)

    def _queues(self, mode: Mode) -> Iterator[queues.Query]:
        """Yield what comes before the random order, most urgent first."""
        source, labeller = self.source, self.labeller
        if source is Source.NEXT:
            yield confirming.to_confirm(mode, labeller)
        if source in (Source.NEXT, Source.AUDIT):
            yield queues.requested(mode, labeller, Queue.AUDIT)
        if source is Source.NEXT:
            yield queues.requested(mode, labeller, Queue.SECOND_LOOK)
            yield queues.requested(mode, labeller, Queue.FLAGGED)
        if source in (Source.NEXT, Source.RELABEL):
            yield queues.to_relabel(mode, labeller)
        if source in (Source.NEXT, Source.RANDOM):
            yield queues.to_label_blind(mode, labeller, self.batch)
            yield queues.overlap(mode, labeller, self.batch)
        if source is Source.SKIPPED:
            yield queues.skipped(mode, labeller)
        if source is Source.ADJUDICATION:
            yield queues.conflicts(mode)

    def _shortlisted(self, db: Db, mode: Mode, count: int, taken: set[str]) -> list[tuple[Trace, Queue]]:
        if not self._shortlist:
            return []
        ids: list[str] = []
        for chunk in chunks((id_ for id_ in self._shortlist if id_ not in taken), 100):
            waiting = queues.holds(db, queues.fresh(mode, self.labeller, None), chunk)
            ids += [id_ for id_ in chunk if id_ in waiting][: count - len(ids)]
            if len(ids) == count:
                break
        by_id = traces.by_id(db, ids)
        return [(by_id[id_], Queue(self.source)) for id_ in ids]

    def _refresh(self, db: Db, mode: Mode) -> None:
        """Rebuild the shortlist if it is out of date. That is slow, so it is outside the leases' lock."""
        whose = (mode, self.labeller, self.batch)
        spent = self._shortlist is None or (
            len(self._shortlist) >= shortlists.SHORTLIST and not self._shortlisted(db, mode, 1, set())
        )
        if self.source is Source.SIMILAR:
            labelled = progress.labelled(db, mode)
            new_pool = spent or abs(labelled - self._pooled_at) >= _LABELS_PER_POOL
            if new_pool:
                self._pool, self._pooled_at = shortlists.new_pool(db, *whose), labelled
            if new_pool or abs(labelled - self._ranked_at) >= _LABELS_PER_REFIT:
                self._shortlist = shortlists.similar(db, mode, self._pool) if self._pool else []
                self._ranked_at = labelled
        elif spent and self.judge and self.source is Source.FLAGGED:
            self._shortlist = shortlists.flagged(db, *whose, self.judge)
        elif spent:
            self._shortlist = shortlists.matching(db, *whose, self.text)
