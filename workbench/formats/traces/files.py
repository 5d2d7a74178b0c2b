"""Which files to read, for the files and folders that a user names."""

from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.formats.tables.rows import READERS
from workbench.formats.tables.sources import suffix_of
from workbench.formats.traces.tools import batches
from workbench.formats.traces.tools.mt_bench import is_companion

Files = dict[Path, list[Path]]  # each to read, with those that are read with it, as a batch's results are


def files_in(*paths: Path) -> Files:
    files = list(dict.fromkeys(file for path in paths for file in _tables_in(path)))
    batch = batches.files_of_batch(files)
    return {file: batch[1:] if file in batch else [] for file in files if file not in batch[1:]}


def _tables_in(path: Path) -> list[Path]:
    """List the file named, or a folder's tables, less hidden and lock files."""
    if not path.is_dir():
        return [path]
    files = sorted(
        file
        for file in path.rglob("*")
        if file.is_file()
        and suffix_of(file) in READERS
        and not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)
        and not is_companion(file, path)
    )
    if not files:
        raise WorkbenchError(f"The folder {path.name} holds no traces in {', '.join(READERS)} files.")
    return files
