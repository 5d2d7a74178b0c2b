"""Files that are not yet part of a project: uploads, and the database of a first import."""

import io
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, Self, TypeVar

from workbench.core.errors import WorkbenchError
from workbench.formats.tables.frames import frame_as_jsonl
from workbench.store.db.database import Store
from workbench.store.db.upgrade import DATABASE_FILE

T = TypeVar("T")


class Upload:
    """Files that a visitor sent, kept in a private folder for as long as this object lives."""

    def __init__(self, files: Iterable[tuple[str, IO[bytes]]]) -> None:
        self._folder = TemporaryDirectory(prefix="workbench-upload-")
        self.skipped_file = Path(self._folder.name) / "skipped.jsonl"
        folder = Path(self._folder.name) / "upload"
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
    if store.exists or store.folder is None:
        return work(store)
    folder = store.folder
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".unfinished-import-", dir=folder) as place:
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
            for each in made:
                each.rmdir()
    return work(store)  # someone else made the project meanwhile
