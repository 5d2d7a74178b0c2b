"""Bringing traces, labels and recorded verdicts into a project."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from workbench.core.errors import WorkbenchError
from workbench.core.names import checked_name
from workbench.core.paths import File
from workbench.core.plain import counted
from workbench.core.traces import Trace
from workbench.formats.labels.columns import exported_modes, is_our_labels, people_columns
from workbench.formats.tables.json_values import as_text
from workbench.formats.tables.sources import BadRowError, Notes, Skipped, Source
from workbench.formats.tables.table import ORIGINAL
from workbench.formats.traces.columns import NO_COLUMN
from workbench.formats.traces.files import Files, files_in
from workbench.formats.traces.row_ids import RowIds
from workbench.formats.writing import check_writable, write_rows
from workbench.store.db.database import Store
from workbench.store.labelling import labels, modes
from workbench.workflows.data.intake.categories import survey_categories
from workbench.workflows.data.intake.loading import Loader
from workbench.workflows.data.intake.options import Imported, ImportOptions, Options, what_was_withheld
from workbench.workflows.data.intake.staging import Upload, as_first_write
from workbench.workflows.data.listing import list_modes
from workbench.workflows.labelling.follow_up import follow_up

if TYPE_CHECKING:
    from pandas import DataFrame

Progress = Callable[[int, int], object]


@dataclass(frozen=True, slots=True)
class Preview:
    format: str
    columns: dict[str, list[Any]]  # each with its first values
    roles: dict[str, str]
    label_columns: list[str]  # that look like labels or verdicts
    people_columns: list[str]  # that the file says people gave
    is_our_labels: bool  # our own export of labels, or a sheet
    modes: list[str]  # that it was made for, by their present names; none unless the project has them all
    traces: list[Trace]
    notes: list[str]
    unknown_categories: list[str]  # in the whole column of `categories`, if one is named
    problem: str  # why the traces cannot be read as the columns stand

    @property
    def only_points_at_traces(self) -> bool:
        """Whether the file has ids and labels or verdicts, but no traces of its own."""
        has_content = self.roles.keys() & {"question", "answer", "messages"}
        return bool(self.label_columns) and "id" in self.roles and not has_content


def import_file(
    store: Store,
    path: "File | Sequence[File] | Upload | DataFrame",
    *,
    skip_bad_rows: File | None = None,
    progress: Progress = lambda done, total: None,
    **options: Unpack[ImportOptions],
) -> Imported:
    """Import a file, a list of files, a folder or a pandas DataFrame, all or nothing, and only once.

    The options are those of `workbench import`: `batch`; the columns `id`, `question`, `answer`, `messages`,
    `reference`, `context`, `system`, `history`, `group`, `model` and `time`; `keep`, `id_prefix` and `mode`;
    for labels `label`, `reason`, `step`, `labeller`, `labeller_column`, `relabel` and `hunted`; for lists of
    failures `categories`, `category={name: mode}` and `empty`; for verdicts `judge`, `verdict` or
    `score`, and `critique`; `pass_value`, `fail_value` (each a value or a list) and `pass_from`, each also
    after `label_`; `where={column: value}`, `sheet`, `encoding` and `day_first`.
    `skip_bad_rows` names the file that bad rows are saved in. `progress` is given bytes read and in all.
    """
    given = _as_files(path)
    settings, places = Options.of(options), [_allowed(store, file) for file in given]
    files, skipped_file = files_in(*places), None
    if skip_bad_rows is not None:
        skipped_file = Path(skip_bad_rows)
        if not any(isinstance(file, Upload) and skipped_file == file.skipped_file for file in given):
            store.user.require_owner("name a file on the server")
        check_writable(skipped_file)
        if skipped_file.resolve() in map(Path.resolve, chain(files, *files.values())):
            raise WorkbenchError("Save the bad rows under another name than the file that is imported.")
    if not store.exists and (settings.mode or settings.names_labels or settings.verdict):
        raise WorkbenchError(
            "Labels and verdicts belong to a failure mode. Add one with `workbench mode add`."
        )
    batch = checked_name(batch_name(places[0]) if settings.batch is None else settings.batch, "batch")
    return as_first_write(
        store, lambda target: _import(target, files, settings, batch, skipped_file, progress)
    )


def preview_file(
    store: Store,
    path: "File | Sequence[File] | Upload | DataFrame",
    *,
    rows: int = 5,
    **options: Unpack[ImportOptions],
) -> Preview:
    """Show how `import_file` would read the first rows, with the same options. It changes nothing."""
    given, settings = _as_files(path), Options.of(options)
    files = files_in(*(_allowed(store, file) for file in given))
    file, companions = next(iter(files.items()))
    source = Source(file, settings.encoding, settings.sheet, skipped=[], companions=companions)
    try:
        reader, problem = settings.reader(source), ""
    except WorkbenchError as error:  # the user needs the columns to put it right
        reader, problem = replace(settings, named={"answer": NO_COLUMN}).reader(source), str(error)
    traces = []
    try:
        if reader.has_traces:
            traces = list(islice(reader.traces(RowIds()), rows))
    except WorkbenchError as error:
        problem = problem or str(error)
    bad_rows = [f"{bad.file}, row {bad.row}: {bad.cause}" for bad in (source.skipped or [])[:3]]
    is_ours = is_our_labels(reader.table)
    label_columns, withheld = reader.likely_label_columns, what_was_withheld(reader.withheld)
    if is_ours:  # it adds no trace, and all its columns are known
        label_columns, withheld = ["label"], []
    return Preview(
        format=reader.format,
        columns=reader.table.sample,
        roles=reader.roles,
        label_columns=label_columns,
        people_columns=people_columns(reader.table),
        is_our_labels=is_ours,
        modes=_present_names(store, exported_modes(reader.table)),
        traces=traces,
        notes=list(dict.fromkeys([*source.notes, *bad_rows, *withheld])),
        unknown_categories=_unknown_categories(store, files, settings),
        problem=problem,
    )


def _present_names(store: Store, names: list[str]) -> list[str]:
    if not (names and store.exists):
        return []
    with store.read() as db:
        known = [mode.name for mode in map(partial(modes.find, db), names) if mode]
    if len(known) < len(names):
        return []
    return list(dict.fromkeys(known))


def _unknown_categories(store: Store, files: Files, options: Options) -> list[str]:
    if not options.categories:
        return []
    categories = survey_categories(files, options, [mode.name for mode in list_modes(store)])
    return [name for name, _ in categories.unknown.most_common()]


def batch_name(path: Path) -> str:
    """Name the batch that a file's traces join unless the user names another."""
    name = path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
    return "".join(filter(str.isprintable, name))[:200].strip() or "imported"


def _as_files(given: "File | Sequence[File] | Upload | DataFrame") -> Sequence[File | Upload]:
    if isinstance(given, str | os.PathLike | Upload):
        return [given]
    if not isinstance(given, Sequence):
        return [Upload.of_frame(given)]
    if not given or not all(isinstance(file, str | os.PathLike) for file in given):
        raise WorkbenchError("A list to import must hold one path or more. Put rows in a pandas DataFrame.")
    return given


def _allowed(store: Store, path: File | Upload) -> Path:
    if isinstance(path, Upload):
        return path.path
    store.user.require_owner("name a file on the server")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's raises on an unknown user)


def _import(
    store: Store,
    files: Files,
    options: Options,
    batch: str,
    skipped_file: Path | None,
    progress: Progress,
) -> Imported:
    notes, done = Notes(), 0
    skipped: list[Skipped] | None = [] if skipped_file else None
    sizes = [file.stat().st_size if file.is_file() else 0 for file in files]

    def report(position: int) -> None:
        progress(done + position, sum(sizes))

    with store.write() as db:
        log_end = labels.last_id(db)
        loader = Loader(db, files, options, batch, store.user.name)
        for file, size in zip(files, sizes, strict=True):
            in_folder = len(files) > 1
            try:
                loader.load(
                    Source(
                        file, options.encoding, options.sheet, notes, skipped, report, in_folder, files[file]
                    )
                )
            except BadRowError as error:
                advice = "Nothing was imported. To go on without such rows, pass --skip-bad-rows FILE."
                raise WorkbenchError(f"{error}\n{advice}") from None
            except MemoryError:
                raise WorkbenchError(
                    f"{file.name}: it unpacks to more than fits in memory, so nothing was imported. "
                    "Save it as JSONL or CSV, which are read a row at a time."
                ) from None
            done += size
            report(0)
        result = loader.result
        if not result.added + result.known:
            why = "No row matches --where."
            if skipped:
                why = f"Every row is bad. Row {skipped[0].row}: {skipped[0].cause}"
            raise WorkbenchError(f"{next(iter(files)).name}: nothing to import. {why}")
        loader.finish(notes)
        if skipped and skipped_file:
            rows = (bad._replace(content=_as_written(bad.content)) for bad in skipped)
            result.skipped = write_rows(skipped_file, Skipped._fields, rows)
            result.skipped_file = skipped_file
    follow_up(store, log_end)
    if result.batch:
        result.batch_lacks = result.skipped - loader.skipped_labels
    if result.replaced:
        notes.add(
            f"The batch held {counted(result.replaced, 'trace')} of earlier batches in place of rows with "
            "another time, model, group or metadata. Those rows now have their own traces."
        )
    if options.batch is None and result.batch_size > result.batch_rows:
        notes.add(
            f"A batch was named {batch!r} already. To keep a file apart, name another with --batch NAME."
        )
    result.notes = [*notes, *what_was_withheld(result.withheld)]
    return result


def _as_written(content: Any) -> str:
    if isinstance(content, dict):
        content = content.get(ORIGINAL, content)
    return as_text(content)
