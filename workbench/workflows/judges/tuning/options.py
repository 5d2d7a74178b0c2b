"""What users set on one tuning, beside what they set on any run."""

from dataclasses import dataclass

from workbench.core.errors import WorkbenchError
from workbench.models.options import RunKeywords, RunOptions


@dataclass(frozen=True, slots=True)
class TuneOptions(RunOptions):
    max_calls: int | None = None
    revisions: int = 4  # how often the writer is asked for rules, at most
    writer: str | None = None  # PROVIDER:ID; by default the judge's own model, if it can write
    writer_base_url: str | None = None
    writer_key_env: str | None = None

    def __post_init__(self) -> None:
        RunOptions.__post_init__(self)
        if self.max_calls is not None and self.max_calls < 0:
            raise WorkbenchError("The cap on calls must be 0 or more.")
        if self.revisions < 0:
            raise WorkbenchError("The number of revisions must be 0 or more.")


class TuneKeywords(RunKeywords, total=False):
    """The fields of TuneOptions, as keywords."""

    max_calls: int | None
    revisions: int
    writer: str | None
    writer_base_url: str | None
    writer_key_env: str | None
