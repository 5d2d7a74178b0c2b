"""A model that scores an answer on its rubric's scale."""

from functools import cached_property

from workbench.core.errors import WorkbenchError
from workbench.core.traces import Trace
from workbench.core.verdicts import NoVerdict
from workbench.judges.model_access import check_model
from workbench.judges.parsing.scores import read_category, read_rating
from workbench.judges.protocol import NO_ANSWER, AsksOneModel, PromptTexts, ScoringJudge
from workbench.judges.spec import MAX_EXAMPLES, JudgeSpec
from workbench.models.calls import Reply, Request
from workbench.prompts.renderer import Renderer
from workbench.prompts.scores import SCORE_LISTS
from workbench.prompts.view import view
from workbench.scoring.geval import expected_score
from workbench.scoring.scale import Method, Score


class ModelScorer(AsksOneModel[Trace, Score], ScoringJudge):
    def __init__(self, spec: JudgeSpec) -> None:
        super().__init__(spec)
        assert spec.rubric
        self._rubric = spec.rubric

    @cached_property
    def renderer(self) -> Renderer:
        rubric = self._rubric
        constants = {
            "criteria": rubric.criteria,
            "low": f"{rubric.scale.low:g}",
            "high": f"{rubric.scale.high:g}",
            "labels": ", ".join(rubric.labels),
            "options": "\n".join(f"- {label}" for label in rubric.labels),
            "examples": tuple(
                view(example.trace) | {"score": example.score, "reason": example.reason}
                for example in rubric.examples
            ),
        }
        return Renderer(self.spec.template, constants, lists=SCORE_LISTS)

    def request_for(self, item: Trace) -> Request | NoVerdict:
        if item.answer is None:
            return NO_ANSWER
        labels = self._rubric.labels if self._rubric.method is Method.GEVAL else ()
        return Request(self.renderer.prefix, self.renderer.render(view(item)), labels=labels)

    def read_reply(self, reply: Reply) -> Score:
        rubric = self._rubric
        if reply.cause is not None:
            return Score(NoVerdict(reply.cause, reply.text), model=reply.model)
        if rubric.method is Method.GEVAL:
            score = expected_score(reply.probabilities, rubric.scale.points, rubric.min_mass)
        elif rubric.method is Method.RATING:
            score = read_rating(reply.text, rubric.scale)
        else:
            score = read_category(reply.text, rubric.scale)
        return Score(score.value, score.label, score.critique or reply.text, reply.model)

    def unasked(self, reason: NoVerdict) -> Score:
        return Score(reason)

    def prompt_texts(self) -> PromptTexts:
        spec, rubric = self.spec, self._rubric
        examples = [text for example in rubric.examples for text in (example.question, example.answer)]
        return PromptTexts(spec.template + rubric.criteria, examples, (spec.definition, spec.exclusions))

    def check(self) -> None:
        rubric = self._rubric
        check_model(self.endpoints[0])
        names = self.renderer.names
        if rubric.examples and "examples" not in names:
            raise WorkbenchError(
                "The template does not show examples. Loop over `examples` in it, or give none."
            )
        if "criteria" in names and not rubric.criteria.strip():
            raise WorkbenchError("Give the scorer criteria: what makes an answer score high or low.")
        if rubric.method is Method.GEVAL and self.spec.provider == "anthropic":
            raise WorkbenchError(
                "Anthropic's models give no probabilities. Use a rating or a category instead."
            )
        if len(rubric.examples) > MAX_EXAMPLES:
            raise WorkbenchError(f"A scorer takes at most {MAX_EXAMPLES} examples.")
        for number, example in enumerate(rubric.examples, 1):
            is_off_scale = isinstance(rubric.scale.value_of(example.score), NoVerdict)
            if is_off_scale or (rubric.labels and example.score not in rubric.labels):
                raise WorkbenchError(
                    f"Example {number}: {example.score!r} is not on the scale {rubric.scale}."
                )
