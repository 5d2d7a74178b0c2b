"""A model that says which of two answers is the better."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.traces import Trace
from workbench.core.verdicts import NoVerdict
from workbench.judges.model_access import check_model
from workbench.judges.parsing.preferences import LABELS, read_preference
from workbench.judges.protocol import AsksOneModel, PairJudge, PromptTexts, TwoAnswers
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Reply, Request
from workbench.pairwise.matches import DRAW, Preference
from workbench.prompts.pairs import pair_renderer, pair_view
from workbench.prompts.renderer import Renderer

_SCHEMA = {
    "type": "object",
    "properties": {"critique": {"type": "string"}, "winner": {"type": "string", "enum": ["A", "B", "tie"]}},
    "required": ["critique", "winner"],
    "additionalProperties": False,
}
_WINNERS = {1.0: "A", 0.0: "B", DRAW: "tie"}


class PairExample(NamedTuple):
    first: Trace
    second: Trace
    share: float  # the first answer's
    reason: str


class ModelPairJudge(AsksOneModel[TwoAnswers, Preference], PairJudge):
    def __init__(self, spec: JudgeSpec, examples: Sequence[PairExample]) -> None:
        super().__init__(spec)
        self._examples = examples
        self._is_weighted = spec.answers == "probability"

    @cached_property
    def renderer(self) -> Renderer:
        examples = [
            pair_view(example.first, example.second)
            | {"winner": _WINNERS[example.share], "reason": example.reason}
            for example in self._examples
        ]
        return pair_renderer(self.spec.template, self.spec.definition, examples)

    def request_for(self, item: TwoAnswers) -> Request:
        prefix, text = self.renderer.prefix, self.renderer.render(pair_view(*item))
        if self._is_weighted:
            return Request(prefix, text, labels=LABELS)
        return Request(prefix, text, schema=_SCHEMA)

    def read_reply(self, reply: Reply) -> Preference:
        return read_preference(reply, weighted=self._is_weighted)

    def unasked(self, reason: NoVerdict) -> Preference:
        return Preference(reason)

    def prompt_texts(self) -> PromptTexts:
        return PromptTexts(f"{self.spec.definition}\n{self.spec.template}")

    def check(self) -> None:
        if self._is_weighted and self.spec.provider == "anthropic":
            raise WorkbenchError(
                "Anthropic's models give no probabilities. Judge without weighted preferences."
            )
        check_model(self.endpoints[0])
        pair_renderer(self.spec.template, self.spec.definition)
