"""The projects in `tests/store/released`, one for each released format."""

import gzip
from pathlib import Path

from workbench.store.db.copying import copy_rows
from workbench.store.db.engines import postgres_engine, sqlite_engine

RELEASED = Path(__file__).parents[1] / "store" / "released"
FORMATS = sorted(file.name.partition(".")[0] for file in RELEASED.glob("*.db.gz"))


def unpack(stored_format, folder):
    """Make the folder a project in that format, and return its database file."""
    file = folder / "workbench.db"
    file.write_bytes(gzip.decompress((RELEASED / f"{stored_format}.db.gz").read_bytes()))
    return file


def copy_to_postgres(file, url):
    """The copy keeps the file's format, so that opening it migrates it on Postgres."""
    engines = sqlite_engine(file), postgres_engine(url)
    copy_rows(*engines)
    for engine in engines:
        engine.dispose()
