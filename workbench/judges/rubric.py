"""What makes a judge a scorer: its criteria and scale, the prompt they give, and the score in a reply."""

from functools import lru_cache

from pydantic import BaseModel, ConfigDict, Field

from workbench.core.traces import Trace
from workbench.core.verdicts import NoVerdict
from workbench.judges.parsing.scores import read_category, read_rating
from workbench.judges.parsing.verdicts import without_reasoning
from workbench.models.calls import Reply
from workbench.prompts.renderer import Renderer
from workbench.prompts.scores import SCORE_LISTS
from workbench.prompts.view import view
from workbench.scoring.geval import MIN_MASS, expected_score
from workbench.scoring.scale import Method, Scale, Score

OVERLAP_MODEL = "rule:overlap"


class ScoredExample(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    question: str
    answer: str
    score: str
    reason: str = ""
    reference: str = ""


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

    @property
    def weighed(self) -> tuple[str, ...]:
        """The labels whose probabilities are asked for."""
        return self.labels if self.method is Method.GEVAL else ()

    def score_of(self, reply: Reply) -> Score:
        if reply.cause is not None:
            return Score(NoVerdict(reply.cause, reply.text), model=reply.model)
        if self.method is Method.GEVAL:
            score = expected_score(reply.probabilities, self.scale.points, self.min_mass)
        else:
            read = read_rating if self.method is Method.RATING else read_category
            score = read(without_reasoning(reply.text) or "", self.scale)
        return Score(score.value, score.label, score.critique or reply.text, reply.model)


@lru_cache(maxsize=32)
def rubric_renderer(rubric: Rubric, template: str) -> Renderer:
    examples = tuple(
        view(Trace("", each.question, each.answer, (each.reference,) if each.reference else ()))
        | {"score": each.score, "reason": each.reason}
        for each in rubric.examples
    )
    constants = {
        "criteria": rubric.criteria,
        "low": f"{rubric.scale.low:g}",
        "high": f"{rubric.scale.high:g}",
        "labels": ", ".join(rubric.labels),
        "options": "\n".join(f"- {label}" for label in rubric.labels),
        "examples": examples,
    }
    return Renderer(template, constants, lists=SCORE_LISTS)
