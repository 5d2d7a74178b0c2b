"""Traces, labels, verdicts, the split and a sheet to label offline, as files."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from workbench.core.errors import NotFoundError, WorkbenchError
from workbench.core.labels import Mode, Queue, standing
from workbench.core.paths import File
from workbench.core.plain import counted
from workbench.formats import exports as layouts
from workbench.formats.writing import check_writable, write_rows, written
from workbench.store.data import batches, exports
from workbench.store.data.batches import Batch
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, seal
from workbench.store.labelling import modes
from workbench.workflows.data.listing import only_mode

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

    @property
    def summary(self) -> str:
        text = f"Wrote {counted(self.rows, 'row')} to {self.out.name}."
        if self.withheld:
            text += f" Withheld {counted(self.withheld, 'test verdict')}: validate the judge to export them."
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
    """Return the content of the file that `export` would write, for a download."""
    content, result = written(suffix, lambda out: _export(store, what, out, mode, batch, None, size))
    return content, replace(result, out=Path(f"{what}{suffix}"))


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
            sheet = (
                layouts.sheet_row(trace, mode, Queue.RANDOM)
                for trace in exports.unlabelled_traces(db, mode, batch, size)
            )
            columns = layouts.SHEETS[mode.scope]
            return Exported(write_rows(out, columns, sheet, guide=layouts.sheet_guide(mode)), out)
    if what == Kind.LABELS:
        with store.write() as db:
            labels = _current_labels(db, modes.named(db, mode.name), store.user.name)
            return Exported(write_rows(out, layouts.LABELS, labels), out)
    return _export_verdicts(store, out, mode.name, batch, judge)


def _current_labels(db: Db, mode: Mode, actor: str) -> Iterator[tuple[Any, ...]]:
    log = seal.open_for_label_export(db, mode, actor)
    current = (entry for entry in log if entry.criteria_version >= mode.criteria.meaning)
    for _, entries in groupby(current, key=lambda entry: entry.trace_id):
        yield from map(layouts.label_row, standing(entries))


def _export_verdicts(
    store: Store, out: Path, mode_name: str, batch: Batch | None, judge: str | None
) -> Exported:
    with store.write() as db:  # for the few test verdicts only, so that labellers need not wait for the rest
        mode = modes.named(db, mode_name)
        versions = [version for version in judge_versions.listed(db, mode) if judge in (None, version.judge)]
        if judge and not versions:
            raise NotFoundError(
                f"judge of {mode.name!r}",
                judge,
                (version.judge for version in judge_versions.listed(db, mode)),
            )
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
