"""Reports how a file's columns were read, and those that look like labels and were left."""

from workbench.formats.labels.columns import LabelColumns
from workbench.formats.tables.table import find_column
from workbench.formats.traces.reading import TraceReader
from workbench.workflows.data.intake.options import Imported, Options


def describe(result: Imported, reader: TraceReader, found: LabelColumns, options: Options) -> None:
    notes = reader.source.notes
    result.format, result.columns = reader.format, result.columns | reader.roles | found.by_role
    unread = [name for name in reader.likely_label_columns if name not in found.by_role.values()]
    result.label_columns = list(dict.fromkeys(result.label_columns + unread))
    namesake = find_column(result.mode or "", unread)
    if unread and not (found.has_labels or found.verdict):
        notes.add(
            f"These columns look like labels or verdicts, and were not imported: {', '.join(unread)}. "
            "Name people's labels with --label, and a machine's with --judge and --verdict."
        )
    elif found.label and not options.label:
        notes.add(f"The file says that people gave {found.label!r}, so it was read as the labels.")
    elif found.label and namesake:
        notes.add(
            f"The labels were read from {found.label!r}, though {namesake!r} is named like "
            "the failure mode. If that is wrong, withdraw them: under Backup and privacy, or with "
            "`workbench withdraw`."
        )
