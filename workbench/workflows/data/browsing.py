"""Reading traces: searching and filtering them, with what the judges, labellers and readers made of each."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from workbench.core.errors import WorkbenchError
from workbench.core.hashing import trace_key
from workbench.core.labels import FinalLabel, Label, Queue, final_label, standing
from workbench.core.notes import Note
from workbench.core.search import Hit, first_hit
from workbench.core.traces import Trace
from workbench.core.users import Role
from workbench.core.verdicts import Outcome, Verdict
from workbench.store.data import trace_lists, traces
from workbench.store.data.trace_lists import TraceFilter
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.labelling import labels, sightings
from workbench.workflows.data.indexing import update_search_index
from workbench.workflows.data.trace_filters import TraceFilters, checked_filter


@dataclass(frozen=True, slots=True)
class ListedTrace:
    trace: Trace
    hit: Hit | None
    outcome: Outcome | None  # None unless a judge was named and has judged the trace
    label: FinalLabel | None  # None unless a mode or a judge was named and the trace has a label
    votes: Sequence[Label]
    notes: Sequence[Note]
    verdict_withheld: bool
    label_withheld: bool

    @property
    def id(self) -> str:
        return self.trace.id

    @property
    def verdict(self) -> Verdict | None:
        if self.outcome and isinstance(self.outcome.verdict, Verdict):
            return self.outcome.verdict
        return None

    @property
    def shows_a_verdict(self) -> bool:
        """A critique gives the judge's view away, even where no verdict could be read from it."""
        return self.verdict is not None or bool(self.outcome and self.outcome.critique)

    def as_json(self) -> dict[str, Any]:
        shown = ("id", "question", "answer", "model", "time", "metadata")
        return {name: getattr(self.trace, name) for name in shown} | {
            "hit": self.hit,
            "verdict": self.verdict,
            "critique": self.outcome and self.outcome.critique,
            "verdict_withheld": self.verdict_withheld,
            "label": self.label and self.label.verdict,
            "reason": self.label and self.label.reason,
            "label_withheld": self.label_withheld,
            "notes": self.notes,
        }


@dataclass(eq=False, repr=False)
class TracePage(list[Trace]):
    """A page of traces. It is a list of them, and its `traces` add what was said of each."""

    traces: list[ListedTrace]
    total: int  # on all pages
    previous: str | None  # the `before` of the page before, if there is one
    next: str | None  # the `after` of the next page, if there is one
    sealed: int  # the batch's test traces, whatever the filters; they are not listed or counted
    awaiting_audit: int  # the batch's draws whose verdicts and labels are withheld until they are labelled

    def __post_init__(self) -> None:
        self.extend(listed.trace for listed in self.traces)


def list_traces(
    store: Store,
    batch: str | None = None,
    *,
    start: int = 0,
    size: int = 50,
    after: str | None = None,
    before: str | None = None,
    **filters: Unpack[TraceFilters],
) -> TracePage:
    """List a page of a batch, or of all traces, in a fixed random order. No sealed test trace is in it.

    A page starts `after` a trace's id, or ends `before` one, or starts at the position `start`.
    With a `judge` or a `mode`, it has their verdicts or labels. It is recorded that you saw those, and that
    a filter found these traces, so that later labels on them are not taken for blind or random ones.
    """
    if sum([start > 0, after is not None, before is not None]) > 1:
        raise WorkbenchError("Say where the page is in one way: by start, by after or by before.")
    with store.read() as db:
        wanted = checked_filter(db, store.user, batch, filters)
    if wanted.search:
        update_search_index(store)
    with store.read() as db:
        total = trace_lists.count(db, wanted)
        ids, has_previous, has_next = _page(db, wanted, total, max(start, 0), max(size, 0), after, before)
        page = TracePage(
            _listed(db, wanted, ids, with_notes=store.user.role is not Role.LABELLER),
            total,
            previous=ids[0] if ids and has_previous else None,
            next=ids[-1] if ids and has_next else None,
            sealed=trace_lists.count_sealed(db, wanted.batch),
            awaiting_audit=trace_lists.count_awaiting_audit(db, wanted.mode, wanted.batch)
            if wanted.mode
            else 0,
        )
    _record_sightings(store, wanted, page.traces)
    return page


def read_listed(store: Store, wanted: TraceFilter, ids: Sequence[str]) -> list[ListedTrace]:
    """Read traces that were picked in another way than by a filter, and record it as a list does."""
    with store.read() as db:
        shown = _listed(db, wanted, ids, with_notes=False)
    _record_sightings(store, wanted, shown)
    return shown


def _page(
    db: Db, wanted: TraceFilter, total: int, start: int, size: int, after: str | None, before: str | None
) -> tuple[list[str], bool, bool]:
    """Return the page's ids, and whether there are more before it and after it."""
    size = min(size, total - start)
    if size <= 0:
        return [], False, False
    if after is not None:
        ids = trace_lists.ids(db, wanted, size + 1, past=after)
        return ids[:size], True, len(ids) > size
    if before is not None:
        ids = trace_lists.ids(db, wanted, size + 1, past=before, backwards=True)
        return ids[:size][::-1], len(ids) > size, True
    later = total - start - size
    if later < start:  # a position is counted from the nearer end
        ids = trace_lists.ids(db, wanted, size, skip=later, backwards=True)[::-1]
    else:
        ids = trace_lists.ids(db, wanted, size, skip=start)
    return ids, start > 0, later > 0


def _listed(db: Db, wanted: TraceFilter, ids: Sequence[str], *, with_notes: bool) -> list[ListedTrace]:
    outcomes: Mapping[str, Outcome | None] = dict.fromkeys(ids)
    logs: Mapping[str, Sequence[Label]] = dict.fromkeys(ids, ())
    if wanted.mode:
        logs = trace_lists.label_logs(db, wanted.mode, ids)
    if wanted.mode and wanted.judge:
        outcomes = trace_lists.verdicts(db, wanted.mode, wanted.judge, ids)
    notes_on = defaultdict(list)
    for note in trace_lists.notes_on(db, ids) if with_notes else ():
        notes_on[note.trace_id].append(note)
    by_id = traces.by_id(db, ids)
    return [
        ListedTrace(
            by_id[id_],
            hit=first_hit(by_id[id_], wanted.search) if wanted.search else None,
            outcome=outcomes.get(id_),
            label=final_label(logs.get(id_, ())),
            votes=standing(logs.get(id_, ())),
            notes=notes_on[id_],
            verdict_withheld=id_ not in outcomes,
            label_withheld=id_ not in logs,
        )
        for id_ in ids
    ]


def _record_sightings(store: Store, wanted: TraceFilter, shown: Sequence[ListedTrace]) -> None:
    """Record what would bias a later label. Where there is nothing new, nothing is written."""
    viewer, mode = store.user.name, wanted.mode
    judged = _keys(listed for listed in shown if listed.shows_a_verdict)
    seen = judged | _keys(listed for listed in shown if any(vote.labeller != viewer for vote in listed.votes))
    found = _keys(shown) if wanted.is_search else judged
    with store.read() as db:
        found -= sightings.found(db, found).keys()
        if mode:
            seen -= {key for key, name in sightings.among(db, mode, seen) if name == viewer}
    if not (found or seen):
        return
    with store.write() as db:
        log_end = labels.last_id(db)
        sightings.record_found(db, found & judged, Queue.FLAGGED, log_end)
        sightings.record_found(db, found - judged, Queue.SEARCH, log_end)
        if mode:
            sightings.record(db, mode, viewer, seen)


def _keys(shown: Iterable[ListedTrace]) -> set[int]:
    return {trace_key(listed.id) for listed in shown}
