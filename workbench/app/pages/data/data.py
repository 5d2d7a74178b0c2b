"""The Data page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from workbench.app.navigation import link_to, next_step
from workbench.app.pages.data.import_form import column_choices, label_choices, reading_choices
from workbench.app.widgets.exports import show_exports
from workbench.app.widgets.long_writes import write_to_the_end
from workbench.app.widgets.notices import is_news
from workbench.app.widgets.text import literal, user_errors, worded
from workbench.core.names import unused_name
from workbench.core.users import Role
from workbench.formats.exports import file_name
from workbench.store.db.database import Store
from workbench.workflows.data.importing import Preview, batch_name, import_file, preview_file
from workbench.workflows.data.intake.options import Imported, how_it_was_read
from workbench.workflows.data.intake.staging import Upload
from workbench.workflows.data.listing import list_batches, list_modes
from workbench.workflows.status import status


@dataclass
class _Imports:
    """This visitor's imports. An import fills it in by itself, since the page may be left meanwhile."""

    count: int = 0  # part of the form's keys, so that each import empties the form
    result: Imported | None = None
    skipped: bytes = b""


def _imports() -> _Imports:
    imports: _Imports = st.session_state.setdefault("data imports", _Imports())
    return imports


def show(store: Store) -> None:
    st.write(
        "Bring in your product's traces: a spreadsheet, chat logs, or an export from LangSmith, Langfuse, "
        "Phoenix, MLflow, Braintrust, OpenTelemetry, DeepEval, Ragas, Label Studio, Inspect or promptfoo. "
        "Labels and verdicts can come along."
    )
    imports, outcome = _imports(), st.container()
    with user_errors():
        chosen = _chosen_file(store)
        if chosen:
            imports.result = None
            _offer_import(store, *chosen)
    if imports.result and is_news(f"import {imports.count}"):
        with outcome:
            _show_result(store, imports.result, imports.skipped)
    _show_batches(store)


def _show_batches(store: Store) -> None:
    batches = list_batches(store)
    if not batches:
        link_to("upkeep", "Or restore a backup", "settings_backup_restore")
        return
    st.subheader("Batches")
    rows = [
        {"Batch": batch.name, "Traces": batch.size, "First imported": batch.time[:10]} for batch in batches
    ]
    config = {"Traces": st.column_config.NumberColumn(format="localized")}
    st.dataframe(rows, hide_index=True, column_config=config)
    next_step("traces", "Read and search the traces")
    with st.expander("Export, or make a sheet to label offline"):
        names = [mode.name for mode in list_modes(store)]
        mode_name = next(iter(names), None)
        if len(names) > 1:
            mode_name = st.selectbox("For the failure mode", names)
        show_exports(store, mode_name)


def _chosen_file(store: Store) -> tuple[str | Upload, str] | None:
    """Offer an upload or a path. Return the file, and a key under which the choices about it are kept."""
    round_ = _imports().count
    title = "CSV, TSV, XLSX, JSON, JSONL, Parquet or .eval, gzipped or not"
    files = st.file_uploader(title, accept_multiple_files=True, key=f"data files {round_}")
    if files:
        key = " ".join(file.file_id for file in files)
        if st.session_state.get("data upload", ("",))[0] != key:
            st.session_state["data upload"] = key, Upload((file.name, file) for file in files)
        return st.session_state["data upload"][1], key
    st.session_state.pop("data upload", None)
    if store.user.role is not Role.OWNER:
        return None
    path = st.text_input("Or name a file or folder on this computer", key=f"data path {round_}").strip()
    if path:
        return (path, f"{round_} {path}")
    return None


def _offer_import(store: Store, file: str | Upload, key: str) -> None:
    summary, label_area, columns = st.container(), st.container(), st.container()
    with st.expander("Sheet, encoding, dates, and which rows to read"):
        options = reading_choices(key)
        skip = st.checkbox("Skip bad rows, and give them to me as a file", key=f"{key} skip")
    recognised = _preview(store, file, key, options)
    unsure = bool(recognised.problem or not (recognised.traces or recognised.only_points_at_traces))
    with columns, st.expander("Change the columns", expanded=unsure):
        options |= column_choices(key, recognised)
    preview = _preview(store, file, key, options)
    with summary:
        _show_preview(preview)
    with label_area, st.expander("Labels and recorded verdicts", expanded=bool(recognised.label_columns)):
        if preview.label_columns:
            st.caption(literal(f"These look like labels or verdicts: {', '.join(preview.label_columns)}."))
        options |= label_choices(store, key, preview, lambda more: _preview(store, file, key, options | more))
    default = batch_name(_path(file))
    apart = None
    if preview.traces and not preview.is_our_labels and not st.session_state.get(f"{key} batch"):
        apart = _name_apart(store, default, key)
    refusal = st.container()  # where the button was, since under it may be off the screen
    with st.container(horizontal=True, vertical_alignment="bottom"):
        batch = st.text_input(
            "Batch name", placeholder=apart or default, key=f"{key} batch", width=320
        ).strip()
        asked = st.button("Import", type="primary")
    if asked:
        with refusal, user_errors():
            _import(store, file, options | {"batch": batch or apart}, skip=skip)


def _name_apart(store: Store, name: str, key: str) -> str | None:
    """If a batch has the file's name, ask whether to join it. Return a free name unless they want to."""
    free = unused_name(name, [batch.name for batch in list_batches(store)])
    if free == name:
        return None
    choices = {f"Make a new batch, {literal(free)}": free, f"Add to the batch {literal(name)}": None}
    chosen = st.radio(
        "A batch has this file's name already.",
        list(choices),
        captions=(
            "For a later week or release. It gets its own pass rate.",
            "For the same traces, or more of them.",
        ),
        key=f"{key} joins",
    )
    return choices[chosen]


def _preview(store: Store, file: str | Upload, key: str, options: dict[str, Any]) -> Preview:
    """Preview the file, and keep that between runs of the page, since a workbook has to be read whole."""
    changed = None
    if not isinstance(file, Upload) and Path(file).is_file():
        changed = Path(file).stat().st_mtime_ns
    if st.session_state.get("data previews", ("",))[0] != (key, changed):
        st.session_state["data previews"] = (key, changed), {}
    previews: dict[str, Preview] = st.session_state["data previews"][1]
    chosen = repr({name: value for name, value in options.items() if value is not None})
    if chosen not in previews:
        previews[chosen] = preview_file(store, file, **options)
    return previews[chosen]


def _show_preview(preview: Preview) -> None:
    if preview.problem:
        st.error(worded(preview.problem), icon=":material/error:")
    elif preview.traces:
        st.caption(literal(f"The first traces. {how_it_was_read(preview.format, preview.roles)}"))
        rows = [
            {
                "Id": trace.id,
                "Question": trace.question,
                "Answer": trace.answer,
                "Reference": trace.reference,
                "Group": trace.group,
                "Earlier turns": len(trace.history),
                "Passages": len(trace.context),
                "Time": trace.time,
            }
            for trace in preview.traces
        ]
        used = [name for name in rows[0] if any(row[name] for row in rows)]
        widths = {"Id": 90, "Question": 240, "Answer": 300, "Reference": 200, "Group": 90}
        config = {name: st.column_config.TextColumn(width=width) for name, width in widths.items()}
        st.dataframe(rows, hide_index=True, column_order=used, column_config=config)
    elif preview.only_points_at_traces:
        st.info("This file has no questions. Its labels or verdicts will join your traces by id.")
    else:
        st.warning("No traces were recognised. Choose the columns of the question and the answer below.")
    for note in preview.notes:
        st.caption(worded(note))


def _import(store: Store, file: str | Upload, options: dict[str, Any], *, skip: bool) -> None:
    imports, scratch = _imports(), file if isinstance(file, Upload) else Upload([])
    share_read = 0.0

    def note_progress(done: int, total: int) -> None:
        nonlocal share_read
        share_read = min(done / max(total, 1), 1.0)

    def work() -> str:
        skipped_file = scratch.skipped_file if skip else None
        result = import_file(store, file, skip_bad_rows=skipped_file, progress=note_progress, **options)
        imports.result = result
        imports.skipped = scratch.skipped_file.read_bytes() if result.skipped else b""
        imports.count += 1
        return result.summary

    write_to_the_end(store, f"Importing {_path(file).name}", work, lambda: share_read)
    st.rerun()


def _path(file: str | Upload) -> Path:
    return file.path if isinstance(file, Upload) else Path(file)


def _show_result(store: Store, result: Imported, skipped: bytes) -> None:
    st.success(literal(result.summary))
    for note in result.notes:
        st.caption(worded(note))
    if skipped:
        name = file_name(".jsonl", result.batch, "skipped rows")
        st.download_button("Download the skipped rows", skipped, name, on_click="ignore")
    progress = status(store)
    step = progress.next or next(mode.next for mode in progress.modes if result.mode in (None, mode.mode))
    next_step(step.page, step.action)
