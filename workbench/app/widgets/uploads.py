"""Uploads as files, for the readers that take a path."""

import copyreg
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from streamlit.runtime.uploaded_file_manager import UploadedFile

from workbench.core.errors import WorkbenchError
from workbench.workflows.data.intake.staging import upload_folder


def share_uploaded_bytes() -> None:
    """Streamlit deep-copies a widget's value in each run. Let an upload's copies share its bytes."""
    copyreg.pickle(UploadedFile, lambda upload: (_upload_of, (upload.getvalue(), vars(upload))))


def _upload_of(content: bytes, attributes: dict[str, Any]) -> UploadedFile:
    upload = UploadedFile.__new__(UploadedFile)
    io.BytesIO.__init__(upload, content)  # copied only if it is written to
    vars(upload).update(attributes)
    return upload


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
