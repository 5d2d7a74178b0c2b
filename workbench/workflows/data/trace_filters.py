"""The filters of a list of traces, as users give them, and the values that there are to choose from."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import TypedDict, get_args

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Mode
from workbench.core.period import Period
from workbench.core.search import MAX_SEARCH_LENGTH, checked_search
from workbench.core.text import storable
from workbench.core.users import Role, User
from workbench.store.data import batches, scopes
from workbench.store.data.batches import Batch
from workbench.store.data.scopes import Scope
from workbench.store.data.trace_lists import TraceFilter, Wanted
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.workflows.data.listing import only_mode
from workbench.workflows.judges.releasing import version_for_batch

_SAMPLE = 200  # traces, which suggest the values to filter by
_FOR_TUNING = ("judge", "verdict", "flagged_by", "mode", "label", "note", "noted")


class TraceFilters(TypedDict, total=False):
    search: str | None  # a word, part of one, or a phrase, in any turn or tool step
    system: str | None
    since: str | date | None  # the first day, in UTC
    until: str | date | None  # the last day
    metadata: Mapping[str, object] | None
    judge: str | None
    version: int | None  # of that judge; by default the one that speaks for the batch
    verdict: str | None  # pass, fail or none
    flagged_by: str | None  # short for this judge and the verdict fail
    mode: str | None  # by default the judge's, or the only one
    label: str | None  # pass, fail or none
    noted: bool | None
    note: str | None  # in a note's text or in its group's name
    trace_id: str | None


@dataclass(frozen=True, slots=True)
class FilterChoices:
    systems: list[str]
    metadata: dict[str, list[str]]  # each field's values


def filter_choices(store: Store, batch: str | None) -> FilterChoices:
    """Suggest systems and metadata to filter by, from a sample of the batch, or of every batch."""
    with store.read() as db:
        sampled = [batches.named(db, batch)] if batch else batches.listed(db)
        size = max(_SAMPLE // max(len(sampled), 1), 10)
        sample = [trace for each in sampled for trace in scopes.sample(db, Scope.of_batch(each), size)]
    values = defaultdict(set)
    for trace in sample:
        for name, value in trace.metadata.items():
            if isinstance(value, str | int | float) and 0 < len(as_text(value)) <= MAX_SEARCH_LENGTH:
                values[name].add(as_text(value))
    systems = sorted({trace.model for trace in sample if trace.model})
    return FilterChoices(systems, {name: sorted(values[name]) for name in sorted(values)})


def as_text(value: object) -> str:
    """Write a metadata value as a filter takes it."""
    return storable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str))


def checked_filter(db: Db, user: User, batch: str | None, given: TraceFilters) -> TraceFilter:
    if user.role is Role.LABELLER and any(given.get(name) is not None for name in _FOR_TUNING):
        raise WorkbenchError(
            "Verdicts, and other people's labels and notes, are for the owner and engineers."
        )
    within = batches.named(db, batch) if batch is not None else None
    judge, verdict = _judge_and_verdict(db, within, given)
    return TraceFilter(
        batch=within,
        trace_id=_text(given.get("trace_id")),
        search=_search(given.get("search")),
        system=_text(given.get("system")),
        period=Period.of(given.get("since"), given.get("until")),
        metadata={storable(name): as_text(value) for name, value in (given.get("metadata") or {}).items()},
        noted=given.get("noted"),
        note=_search(given.get("note")),
        mode=_mode(db, given, judge),
        label=_wanted(given.get("label"), "label"),
        judge=judge,
        verdict=verdict,
    )


def _judge_and_verdict(
    db: Db, batch: Batch | None, given: TraceFilters
) -> tuple[Version | None, Wanted | None]:
    name, verdict = given.get("judge"), _wanted(given.get("verdict"), "verdict")
    flagged_by, number = given.get("flagged_by"), given.get("version")
    if flagged_by is not None:
        if name is not None or verdict:
            raise WorkbenchError("Ask for what a judge flagged, or for a judge and a verdict, not both.")
        return version_for_batch(db, flagged_by, batch, number), "fail"
    if name is not None:
        return version_for_batch(db, name, batch, number), verdict
    if verdict or number is not None:
        raise WorkbenchError("Name the judge whose verdicts you want.")
    return None, None


def _mode(db: Db, given: TraceFilters, judge: Version | None) -> Mode | None:
    name = given.get("mode")
    if judge:
        if name not in (None, judge.mode):
            raise WorkbenchError(f"The judge {judge.judge!r} looks for another failure mode than {name!r}.")
        return modes.named(db, judge.mode)
    if name is not None or given.get("label"):
        return only_mode(db, name)
    return None


def _wanted(value: str | None, what: str) -> Wanted | None:
    if not value:
        return None
    choices: tuple[Wanted, ...] = get_args(Wanted)
    for choice in choices:
        if choice == value.lower():
            return choice
    raise WorkbenchError(f"{value!r} is not a {what} to filter by. Choose from: {', '.join(choices)}.")


def _search(text: str | None) -> str | None:
    return checked_search(text) if text and text.strip() else None


def _text(value: str | None) -> str | None:
    return value and storable(value)
