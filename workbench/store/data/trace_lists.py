"""Lists of traces, narrowed by filters and paged by key. No sealed test trace is ever listed or counted."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from sqlalchemy import JSON, ColumnElement, Select, bindparam, case, cast, exists, func, select
from sqlalchemy import Text as SqlText

from workbench.core.hashing import trace_key
from workbench.core.labels import Label, Mode, Queue
from workbench.core.notes import Note
from workbench.core.period import Period
from workbench.core.search import folded
from workbench.core.verdicts import Outcome
from workbench.store.data import search_index
from workbench.store.data.batches import Batch, members
from workbench.store.data.trace_details import detail, in_period
from workbench.store.data.traces import traces
from workbench.store.db.sql import Db, chunks
from workbench.store.judges import seal
from workbench.store.judges.judge_versions import Version
from workbench.store.judges.outcomes import OUTCOME_COLUMNS, VERDICTS, as_outcome, outcome_on, outcomes
from workbench.store.labelling import labels
from workbench.store.labelling.labels import current_finals, finals, requests
from workbench.store.labelling.queues import Key, has_blind_label, in_batch, length
from workbench.store.labelling.splits import in_any_test, in_test, splits
from workbench.store.notes import notes

Wanted = Literal["pass", "fail", "none"]
Condition = ColumnElement[bool]


@dataclass(frozen=True)
class TraceFilter:
    """What a listed trace must meet. A label needs its mode, and a verdict its judge and mode."""

    batch: Batch | None = None
    trace_id: str | None = None
    search: str | None = None
    system: str | None = None
    period: Period = field(default_factory=Period)
    metadata: Mapping[str, str] = field(default_factory=dict)
    noted: bool | None = None
    note: str | None = None
    mode: Mode | None = None
    label: Wanted | None = None
    judge: Version | None = None
    verdict: Wanted | None = None

    @property
    def is_search(self) -> bool:
        """Whether it picks some of a batch's traces for what they hold or what was said of them."""
        criteria = (self.search, self.system, self.period, self.note, self.label, self.verdict)
        return any(criteria) or bool(self.metadata) or self.noted is not None


def count(db: Db, wanted: TraceFilter) -> int:
    if wanted.is_search or wanted.trace_id is not None:
        return length(db, _matching(db, wanted))
    size = wanted.batch.size if wanted.batch else length(db, select(traces.c.key))
    return size - count_sealed(db, wanted.batch)


def ids(
    db: Db, wanted: TraceFilter, size: int, *, past: str | None = None, skip: int = 0, backwards: bool = False
) -> list[str]:
    """List up to `size` matches as they come, walking on from the trace `past`, or else from one end.

    The list runs down the keys. Audits run up them, so they draw last what a reader sees first.
    """
    query = _matching(db, wanted)
    key = query.selected_columns[0]
    if past is not None:
        query = query.where(key > trace_key(past) if backwards else key < trace_key(past))
    keys = query.order_by(key if backwards else key.desc()).offset(skip).limit(size).subquery()
    rows = db.execute(select(traces.c.key, traces.c.id).join(keys, keys.c[0] == traces.c.key))
    return [row.id for row in sorted(rows, reverse=not backwards)]


def count_sealed(db: Db, batch: Batch | None) -> int:
    key = traces.c.key
    placed = key.in_(select(splits.c.trace_key))
    return length(db, select(key).where(placed, in_any_test(key), in_batch(batch, key)))


def count_awaiting_audit(db: Db, mode: Mode, batch: Batch | None) -> int:
    draws = _awaiting_audit(mode)
    key = draws.selected_columns[0]
    return length(db, draws.where(in_batch(batch, key), ~in_any_test(key)))


def verdicts(db: Db, mode: Mode, judge: Version, trace_ids: Collection[str]) -> dict[str, Outcome | None]:
    """Return the outcome, or None if there is none yet, of each trace whose verdict is not withheld."""
    key = traces.c.key
    query = (
        select(traces.c.id, *OUTCOME_COLUMNS)
        .outerjoin_from(traces, outcomes, outcome_on(judge.id, key))
        .where(_among(key, map(trace_key, trace_ids)), _may_show_verdict(db, mode, judge, key))
    )
    return {row.id: as_outcome(row[1:]) if row.result else None for row in db.execute(query)}


def with_open_verdicts(db: Db, wanted: TraceFilter, keys: Iterable[int]) -> dict[int, str]:
    """Return the id of each of these traces that may be listed with the judge's verdict."""
    assert wanted.mode is not None and wanted.judge is not None
    key = traces.c.key
    may_show = ~in_any_test(key) & _may_show_verdict(db, wanted.mode, wanted.judge, key)
    query = select(key, traces.c.id).where(may_show)
    return {row.key: row.id for chunk in chunks(keys) for row in db.execute(query.where(key.in_(chunk)))}


def label_logs(db: Db, mode: Mode, trace_ids: Collection[str]) -> dict[str, list[Label]]:
    """Return the entries under the present meaning of each trace whose labels are not withheld."""
    key = traces.c.key
    query = select(key, traces.c.id).where(_among(key, map(trace_key, trace_ids)), _may_show_label(mode, key))
    id_of = dict(db.execute(query).all())
    logs = labels.logs(db, mode, id_of)
    return {
        id_: [entry for entry in logs[id_] if entry.criteria_version >= mode.criteria.meaning]
        for id_ in id_of.values()
    }


def notes_on(db: Db, trace_ids: Collection[str]) -> list[Note]:
    query = notes.selection().where(_among(notes.notes.c.trace_key, map(trace_key, trace_ids)))
    return list(map(notes.as_note, db.execute(query)))


def _matching(db: Db, wanted: TraceFilter) -> Select[int]:
    if wanted.batch:
        keys = select(members.c.trace_key).where(members.c.batch_id == wanted.batch.id)
    else:
        keys = select(traces.alias().c.key)
    key = keys.selected_columns[0]
    return keys.where(*_conditions(db, wanted, key), ~in_any_test(key))


def _conditions(db: Db, wanted: TraceFilter, key: Key) -> Iterator[Condition]:
    if wanted.trace_id is not None:
        yield key == trace_key(wanted.trace_id)
    if wanted.search:
        yield key.in_(search_index.hits(db, wanted.search))
    if wanted.noted is not None:
        is_noted = key.in_(select(notes.notes.c.trace_key))
        yield is_noted if wanted.noted else ~is_noted
    if wanted.note:
        yield _among(key, _with_a_note_on(db, wanted.note))
    if wanted.mode and wanted.label:
        yield _has_label(wanted.mode, wanted.label, key)
        yield _may_show_label(wanted.mode, key)
    if wanted.mode and wanted.judge and wanted.verdict:
        yield _has_verdict(wanted.judge, wanted.verdict, key)
        yield _may_show_verdict(db, wanted.mode, wanted.judge, key)
    on_details = list(_on_details(db, wanted))
    if on_details:
        yield exists().where(traces.c.key == key, *on_details)


def _on_details(db: Db, wanted: TraceFilter) -> Iterator[Condition]:
    if wanted.system:
        yield detail(db, "model") == wanted.system
    yield from in_period(db, wanted.period)
    for name, value in wanted.metadata.items():
        yield _metadata_value(db, name) == value


def _metadata_value(db: Db, name: str) -> ColumnElement[str]:
    """Read a field as text, as JSON writes it."""
    if db.dialect.name != "sqlite":
        return func.json_extract_path_text(cast(traces.c.details, JSON), "metadata", name)
    # Not a path, in which the name's dots and quotes would be syntax.
    fields = func.json_each(traces.c.details, "$.metadata").table_valued("key", "value", "type")
    as_text = case((fields.c.type.in_(["true", "false"]), fields.c.type), else_=cast(fields.c.value, SqlText))
    return select(as_text).where(fields.c.key == name).scalar_subquery()


def _with_a_note_on(db: Db, text: str) -> Iterator[int]:
    wanted = folded(text)
    for note in map(notes.as_note, db.execute(notes.selection()).all()):
        if wanted in folded(note.text) or wanted in folded(note.group or ""):
            yield trace_key(note.trace_id)


def _has_label(mode: Mode, label: Wanted, key: Key) -> Condition:
    labelled = select(finals.c.trace_key).where(current_finals(mode))
    if label == "none":
        return key.not_in(labelled.where(finals.c.verdict.is_not(None)))
    return key.in_(labelled.where(finals.c.verdict == label))


def _has_verdict(judge: Version, verdict: Wanted, key: Key) -> Condition:
    judged = exists().where(outcome_on(judge.id, key))
    if verdict == "none":
        return ~judged.where(outcomes.c.result.in_(list(VERDICTS)))
    return judged.where(outcomes.c.result == verdict)


def _may_show_label(mode: Mode, key: Key) -> Condition:
    return key.not_in(_awaiting_audit(mode)) & ~_is_sealed_or_a_copy(mode, key)


def _may_show_verdict(db: Db, mode: Mode, judge: Version, key: Key) -> Condition:
    if seal.has_validated(db, mode, judge):
        return key.not_in(_awaiting_audit(mode))
    return _may_show_label(mode, key)


def _awaiting_audit(mode: Mode) -> Select[int]:
    key = requests.c.trace_key
    drawn = select(key).where(requests.c.mode_id == mode.id, requests.c.queue == Queue.AUDIT)
    return drawn.where(~has_blind_label(mode, key))


def _is_sealed_or_a_copy(mode: Mode, key: Key) -> Condition:
    """A copy of a test trace gets the same verdict and label, so it would give those away."""
    this, sealed = traces.alias(), traces.alias()
    in_the_split = select(sealed.c.content_hash).join(splits, splits.c.trace_key == sealed.c.key)
    return exists().where(this.c.key == key, this.c.content_hash.in_(in_the_split.where(in_test(mode))))


def _among(key: Key, keys: Iterator[int]) -> Condition:
    """The numbers are written into the statement, since a database limits how many it takes apart."""
    return key.in_(bindparam(None, list(keys), expanding=True, literal_execute=True))
