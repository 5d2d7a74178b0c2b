"""Traces, labels, verdicts, the split and a sheet to label offline, as files."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any

from workbench.core.errors import NotFoundError, WorkbenchError
from workbench.core.labels import Mode, Queue, standing
from workbench.core.paths import File
from workbench.core.plain import counted
from workbench.core.traces import Trace
from workbench.formats import exports as layouts
from workbench.formats.writing import check_writable, write_rows, written
from workbench.store.data import batches, exports
from workbench.store.data.batches import Batch
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, seal
from workbench.store.labelling import label_requests, modes
from workbench.workflows.data.listing import only_mode
from workbench.workflows.judges.releasing import version_for_batch

SHEET_SIZE = 200


class Kind(StrEnum):
    TRACES = "traces"
    LABELS = "labels"
    VERDICTS = "verdicts"
    SPLIT = "split"
    SHEET = "sheet"


@dataclass(frozen=True, slots=True)
class Exported:
    rows: int
    out: Path
    withheld: int = 0  # test verdicts of judge versions that are not validated yet
    repeated: int = 0  # a sheet's rows that an earlier sheet holds too

    @property
    def summary(self) -> str:
        text = f"Wrote {counted(self.rows, 'row')} to {self.out.name}."
        if self.withheld:
            text += f" Withheld {counted(self.withheld, 'test verdict')}: validate the judge to export them."
        if self.repeated:
            text += f" It ends with {counted(self.repeated, 'row')} of earlier sheets, for lack of others."
        return text


def export(
    store: Store,
    what: str,
    out: File,
    *,
    mode: str | None = None,
    batch: str | None = None,
    judge: str | None = None,
    size: int = SHEET_SIZE,
) -> Exported:
    """Write "traces", "labels", "verdicts", "split" or a blind "sheet" as CSV, JSONL, XLSX or Parquet.

    Exporting test labels or test verdicts is logged as an opening of the test split.
    """
    store.user.require_owner("name a file on the server")
    return _export(store, what, Path(out), mode, batch, judge, size)


def export_bytes(
    store: Store,
    what: str,
    suffix: str,
    *,
    mode: str | None = None,
    batch: str | None = None,
    size: int = SHEET_SIZE,
) -> tuple[bytes, Exported]:
    """Return the content of the file that `export` would write, and a name for it, for a download."""
    content, result = written(suffix, lambda out: _export(store, what, out, mode, batch, None, size))
    about = [mode, what, batch]
    if what == Kind.TRACES:
        about = [what, batch]
    elif what == Kind.SHEET:  # no two hold the same rows
        about.append(f"{datetime.now():%Y-%m-%d %H%M%S}")
    return content, replace(result, out=Path(layouts.file_name(suffix, *about)))


def _export(
    store: Store,
    what: str,
    out: Path,
    mode_name: str | None,
    batch_name: str | None,
    judge: str | None,
    size: int,
) -> Exported:
    if what not in set(Kind):
        raise NotFoundError("export", what, (kind.value for kind in Kind))
    if (batch_name and what in (Kind.LABELS, Kind.SPLIT)) or (judge and what != Kind.VERDICTS):
        raise WorkbenchError("--batch narrows traces, verdicts or a sheet, and --judge narrows verdicts.")
    if not 0 < size < 2**31:
        raise WorkbenchError("A sheet's size is its number of rows, such as 200.")
    check_writable(out)
    with store.read() as db:
        batch = batches.named(db, batch_name) if batch_name else None
        if what == Kind.TRACES:
            rows = map(layouts.trace_row, exports.all_traces(db, batch))
            return Exported(write_rows(out, layouts.TRACES, rows), out)
        mode = only_mode(db, mode_name or (judge and judge_versions.named(db, judge).mode))
        if what == Kind.SPLIT:
            parts = ((id_, part.value) for id_, part in exports.parts(db, mode))
            return Exported(write_rows(out, layouts.SPLIT, parts), out)
    if what == Kind.SHEET:
        return _export_sheet(store, out, mode, batch, size)
    if what == Kind.LABELS:
        with store.write() as db:
            labels = _current_labels(db, modes.named(db, mode.name), store.user.name)
            return Exported(write_rows(out, layouts.LABELS, labels), out)
    return _export_verdicts(store, out, mode.name, batch, judge)


def _export_sheet(store: Store, out: Path, mode: Mode, batch: Batch | None, size: int) -> Exported:
    """Write the next stretch of the random order, and record it, so that the next sheet goes on after it."""
    was_out: dict[str, bool] = {}

    def drawn(db: Db) -> Iterator[Trace]:
        with closing(exports.unlabelled_traces(db, mode, batch)) as unlabelled:
            for trace, is_repeated in islice(unlabelled, size):
                was_out[trace.id] = is_repeated
                yield trace

    with store.read() as db:
        rows = layouts.write_sheet(out, mode, drawn(db), Queue.RANDOM)
    with store.write() as db:
        label_requests.add(db, mode, was_out, Queue.RANDOM)
    return Exported(rows, out, repeated=sum(was_out.values()))


def _current_labels(db: Db, mode: Mode, actor: str) -> Iterator[tuple[Any, ...]]:
    log = seal.open_for_label_export(db, mode, actor)
    current = (entry for entry in log if entry.criteria_version >= mode.criteria.meaning)
    for _, entries in groupby(current, key=lambda entry: entry.trace_id):
        yield from (layouts.label_row(label, mode) for label in standing(entries))


def _export_verdicts(
    store: Store, out: Path, mode_name: str, batch: Batch | None, judge: str | None
) -> Exported:
    with store.write() as db:  # for the few test verdicts only, so that labellers need not wait for the rest
        mode = modes.named(db, mode_name)
        names = [version.judge for version in judge_versions.listed(db, mode)]
        versions = [version_for_batch(db, name, batch) for name in names if judge in (None, name)]
        if judge and not versions:
            raise NotFoundError(f"judge of {mode.name!r}", judge, names)
        opened = [
            seal.open_for_verdict_export(db, mode, version, batch, store.user.name) for version in versions
        ]
    with store.read() as db:
        rows = (
            layouts.verdict_row(id_, version.judge, version.number, outcome)
            for version, (test, _) in zip(versions, opened, strict=True)
            for id_, outcome in chain(exports.unsealed_outcomes(db, mode, version, batch), test)
        )
        return Exported(write_rows(out, layouts.VERDICTS, rows), out, sum(withheld for _, withheld in opened))
