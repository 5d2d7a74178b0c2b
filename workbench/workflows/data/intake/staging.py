"""Files that are not yet part of a project: uploads, and the database of a first import."""

import io
import shutil
import weakref
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from tempfile import gettempdir
from typing import IO, Any, Self, TypeVar

from workbench.core.errors import WorkbenchError
from workbench.core.paths import File
from workbench.formats.tables.frames import frame_as_jsonl
from workbench.store.db import unfinished
from workbench.store.db.database import Store
from workbench.store.db.upgrade import DATABASE_FILE

T = TypeVar("T")


def upload_folder() -> AbstractContextManager[Path]:
    """Make a private folder for files that a visitor sent."""
    temporary = Path(gettempdir())
    unfinished.clear_elsewhere([temporary])
    return unfinished.unfinished_folder(temporary, "upload")


def readable_path(store: Store, file: File) -> Path:
    """Return the path if this user may read it. Only the owner may name a file that is not an upload."""
    path = Path(file)
    if not any(unfinished.has_purpose(folder, "upload") for folder in path.resolve().parents):
        store.user.require_owner("name a file on the server")
    return path


class Upload:
    """Files that a visitor sent, kept in a private folder for as long as this object lives."""

    def __init__(self, files: Iterable[tuple[str, IO[bytes]]]) -> None:
        cleanup = ExitStack()
        private = cleanup.enter_context(upload_folder())
        weakref.finalize(self, cleanup.close)
        self.skipped_file = private / "skipped.jsonl"
        folder = private / "upload"
        folder.mkdir()
        saved = []
        for name, content in files:
            saved.append(folder / (Path(name.replace("\\", "/")).name or "file"))
            try:
                with saved[-1].open("xb") as file:
                    content.seek(0)
                    shutil.copyfileobj(content, file)
            except (OSError, ValueError) as error:
                raise WorkbenchError(
                    f"Cannot keep {name!r}. Give each file a plain name of its own."
                ) from error
        self.path = saved[0] if len(saved) == 1 else folder

    @classmethod
    def of_frame(cls, frame: Any) -> Self:
        return cls([("imported.jsonl", io.BytesIO(frame_as_jsonl(frame)))])


def as_first_write(store: Store, work: Callable[[Store], T]) -> T:
    """Do the work on a project that appears only if it succeeds."""
    folder = store.folder
    if folder:
        unfinished.clear_project(folder)
    if store.exists or folder is None:
        return work(store)
    new_folders = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with unfinished.unfinished_folder(folder, "import") as place:
            draft = Store(place).as_user(store.user)
            try:
                draft.create()
                result = work(draft)
            finally:
                draft.engine.dispose()  # the last connection to close folds the log into the database
            if not (folder / DATABASE_FILE).exists() and not Path(place, f"{DATABASE_FILE}-wal").exists():
                Path(place, DATABASE_FILE).rename(folder / DATABASE_FILE)
                return result
    except OSError as error:
        raise WorkbenchError(f"Cannot make a project at {store.name}: {error.strerror}.") from error
    finally:
        with suppress(OSError):  # a folder that holds a project stays
            for path in new_folders:
                path.rmdir()
    return work(store)  # someone else made the project meanwhile
