"""What makes a judge a scorer: its criteria, its scale and its examples."""

from pydantic import BaseModel, ConfigDict, Field

from workbench.core.traces import Trace
from workbench.scoring.geval import MIN_MASS
from workbench.scoring.scale import Method, Scale

OVERLAP_MODEL = "rule:overlap"


class ScoredExample(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    question: str
    answer: str
    score: str
    reason: str = ""
    reference: str = ""

    @property
    def trace(self) -> Trace:
        return Trace("", self.question, self.answer, (self.reference,) if self.reference else ())


class Rubric(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: Method
    scale: Scale
    criteria: str = ""
    examples: tuple[ScoredExample, ...] = ()
    min_mass: float = Field(default=MIN_MASS, ge=0, le=1)

    @property
    def labels(self) -> tuple[str, ...]:
        """From worst to best. A rating has none."""
        points = {} if self.method is Method.RATING else self.scale.points
        return tuple(sorted(points, key=points.__getitem__))
