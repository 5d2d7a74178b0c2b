"""What users set on one tuning, beside what they set on any run."""

from dataclasses import dataclass

from workbench.core.errors import WorkbenchError
from workbench.models.budget import Cap
from workbench.models.options import RunKeywords, RunOptions


@dataclass(frozen=True, slots=True)
class TuneOptions(RunOptions):
    max_calls: int | None = None
    writer: str | None = None  # PROVIDER:ID; by default the judge's own model, if it can write
    writer_base_url: str | None = None
    writer_key_env: str | None = None

    def new_cap(self) -> Cap:
        if self.max_calls is not None and self.max_calls < 0:
            raise WorkbenchError("The cap on calls must be 0 or more.")
        return Cap(self.max_cost, self.max_calls)


class TuneKeywords(RunKeywords, total=False):
    """The fields of TuneOptions, as keywords."""

    max_calls: int | None
    writer: str | None
    writer_base_url: str | None
    writer_key_env: str | None
