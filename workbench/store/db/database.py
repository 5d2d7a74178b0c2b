"""A project's database, opened on first use. The workflows that can start a project call `create`."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from copy import copy
from pathlib import Path
from typing import Self

from workbench.core.errors import WorkbenchError
from workbench.core.users import OWNER, User
from workbench.store.db.engines import postgres_engine, sqlite_engine, transaction
from workbench.store.db.sql import Db
from workbench.store.db.upgrade import DATABASE_FILE, bring_up_to_date
from workbench.store.labelling import counts


class Store:
    """A project folder or Postgres URL; by default `WORKBENCH_PROJECT`, else `./workbench-project`."""

    def __init__(self, location: str | os.PathLike[str] | None = None) -> None:
        place = os.fspath(location or os.environ.get("WORKBENCH_PROJECT") or "workbench-project")
        self.folder: Path | None = None
        if place.startswith(("postgres://", "postgresql://", "postgresql+psycopg://")):
            self.engine = postgres_engine(place)
        elif "://" in place:
            raise WorkbenchError("A project is a folder, or a URL that starts with postgresql://.")
        else:
            self.folder = Path(place).expanduser().resolve()
            self.engine = sqlite_engine(self.folder / DATABASE_FILE)
        self.location = str(self.folder or place)  # may hold a password: show `name` instead
        self.name = str(self.folder or self.engine.url.set(query={}))
        self.user = OWNER
        self._up_to_date = False

    @property
    def exists(self) -> bool:
        return self.folder is None or (self.folder / DATABASE_FILE).exists()

    def as_user(self, user: User) -> Self:
        """Return the same project, with what is done logged under this user and limited to their role."""
        view = copy(self)
        view.user = user
        return view

    def make_folder(self) -> None:
        try:
            if self.folder:
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise WorkbenchError(f"Cannot make a project folder at {self.name}: {error.strerror}.") from error

    def create(self) -> None:
        """Make the project if there is none, and migrate it if it is older than this program."""
        if self._up_to_date:
            return
        self.make_folder()
        bring_up_to_date(self.engine, backups=self.folder or Path.cwd())
        self._up_to_date = True

    def read(self) -> AbstractContextManager[Db]:
        return self._open(writes=False)

    @contextmanager
    def write(self) -> Iterator[Db]:
        """Open a write transaction. Processes take turns, so keep slow work outside and never nest two."""
        with self._open(writes=True) as db:
            yield db
            if db.in_transaction():  # a rehearsal has rolled back by now
                counts.refresh(db)

    def _open(self, *, writes: bool) -> AbstractContextManager[Db]:
        if not self.exists:
            raise WorkbenchError(f"There is no project at {self.name}. Import traces to start one.")
        self.create()
        return transaction(self.engine, writes=writes)
