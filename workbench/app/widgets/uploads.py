"""Uploads as files, for the readers that take a path."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFile

from workbench.core.errors import WorkbenchError
from workbench.workflows.data.intake.staging import upload_folder


@contextmanager
def as_files(uploads: Sequence[UploadedFile]) -> Iterator[list[Path]]:
    """Write the uploads to disk under their own names, for the length of the block."""
    with upload_folder() as top:
        paths = [Path(top, f"file {at}", Path(upload.name).name) for at, upload in enumerate(uploads, 1)]
        for path, upload in zip(paths, uploads, strict=True):
            path.parent.mkdir()
            path.write_bytes(upload.getvalue())
        try:
            yield paths
        except WorkbenchError as error:
            raise WorkbenchError(str(error).replace(f"{top}/", "")) from None
