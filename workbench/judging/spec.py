"""Everything that decides a judge's verdicts, and its fingerprint."""

from pydantic import BaseModel, ConfigDict

from workbench.core.hashing import digest


class JudgeSpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str  # PROVIDER:ID

    @property
    def fingerprint(self) -> str:
        # Without defaults, so that a setting added later leaves stored fingerprints as they are.
        return digest(self.model_dump(mode="json", exclude_defaults=True), size=8)
