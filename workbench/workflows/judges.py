"""Making judges and their versions."""

from workbench.core.labels import Mode
from workbench.core.names import checked_name
from workbench.judging.spec import JudgeSpec
from workbench.store import judges
from workbench.store.judges import Version
from workbench.store.sql import Db


def save_version(db: Db, name: str, mode: Mode, spec: JudgeSpec, author: str) -> Version:
    return judges.save(
        db, checked_name(name, "judge"), mode, spec.fingerprint, spec.model_dump(mode="json"), author
    )


def recorded_version(db: Db, name: str, mode: Mode, author: str) -> Version:
    """The judge that holds verdicts imported under this name."""
    return save_version(db, name, mode, JudgeSpec(model=f"recorded:{name}"), author)
