"""A model as a pass/fail judge. It writes a verdict, or gives the probabilities of two words."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Scope
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Verdict
from workbench.judges.model_access import check_model
from workbench.judges.parsing.steps import parse_step
from workbench.judges.parsing.verdicts import MIN_LABEL_MASS, parse_reply
from workbench.judges.protocol import NOTHING_TO_JUDGE, AsksOneModel, PassFailJudge, PromptTexts, with_step
from workbench.judges.spec import MAX_EXAMPLES, ModelSettings
from workbench.judges.thresholds import Threshold
from workbench.models.calls import Reply, Request
from workbench.prompts.leaks import said_in
from workbench.prompts.renderer import Renderer
from workbench.prompts.view import view


def _schema(fields: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


# The critique comes first, so that the model has reasoned before it decides.
_VERDICT_FIELDS = {"critique": {"type": "string"}, "verdict": {"type": "string", "enum": ["Pass", "Fail"]}}
VERDICT_SCHEMA = _schema(_VERDICT_FIELDS)
_SCHEMA_WITH_STEP = _schema(_VERDICT_FIELDS | {"first_wrong_step": {"type": "integer"}})  # 0 for none


class ModelJudge(AsksOneModel[Trace, Outcome], PassFailJudge):
    settings = ModelSettings.__optional_keys__ | {
        "answers",
        "pass_label",
        "fail_label",
        "threshold",
        "examples",
        "rubric",
        "pass_from",
        "pass_up_to",
    }

    @property
    def summary(self) -> str:
        return f"Asks {self.spec.model} about each {self.spec.scope}."

    @property
    def model_name(self) -> str:
        return self.spec.model

    @property
    def shown_names(self) -> frozenset[str]:
        return self.renderer.names

    @cached_property
    def renderer(self) -> Renderer:
        spec = self.spec
        labels = {Verdict.PASS: spec.pass_label, Verdict.FAIL: spec.fail_label}
        examples = tuple(
            view(example.trace)
            | {"verdict": labels[example.verdict], "reason": example.reason, "step": example.step}
            for example in spec.examples
        )
        constants = spec.model_dump(include={"definition", "exclusions", "pass_label", "fail_label"})
        return Renderer(spec.template, constants | {"examples": examples})

    def request_for(self, item: Trace) -> Request | NoVerdict:
        if not self.spec.scope.covers(item):
            return NOTHING_TO_JUDGE[self.spec.scope]
        prefix, text = self.renderer.prefix, self.renderer.render(view(item))
        if self.spec.answers == "probability":
            return Request(prefix, text, labels=(self.spec.pass_label, self.spec.fail_label))
        return Request(prefix, text, schema=_SCHEMA_WITH_STEP if self._asks_for_step else VERDICT_SCHEMA)

    def read(self, item: Trace, replies: Sequence[Reply]) -> Outcome:
        outcome = super().read(item, replies)
        if outcome.verdict is Verdict.FAIL and self._asks_for_step:
            return with_step(outcome, parse_step(replies[0].text), item)
        return outcome

    def read_reply(self, reply: Reply) -> Outcome:
        if reply.cause is not None:
            return Outcome(NoVerdict(reply.cause, reply.text), model=reply.model)
        if self.spec.answers == "probability":
            return self._by_probability(reply)
        verdict, critique = parse_reply(reply.text)
        return Outcome(verdict, critique, model=reply.model)

    def unasked(self, reason: NoVerdict) -> Outcome:
        return Outcome(reason)

    def prompt_texts(self) -> PromptTexts:
        spec = self.spec
        examples = [text for example in spec.examples for text in said_in(example.trace)]
        return PromptTexts(spec.template, examples, (spec.definition, spec.exclusions))

    def check(self) -> None:
        spec = self.spec
        check_model(self.endpoints[0])
        if len(spec.examples) > MAX_EXAMPLES:
            raise WorkbenchError(
                f"A judge takes at most {MAX_EXAMPLES} examples. A few clear ones work best."
            )
        names = self.renderer.names
        if spec.answers == "probability":
            self._check_labels(names)
        elif (spec.pass_label, spec.fail_label, spec.threshold) != ("Pass", "Fail", 0.5):
            raise WorkbenchError(
                "Only a judge that answers by probability has a threshold and its own labels."
            )

    @property
    def _asks_for_step(self) -> bool:
        """A model that is shown no numbered steps could only guess at a number."""
        return self.spec.scope is Scope.CONVERSATION and "steps" in self.renderer.names

    def _check_labels(self, names: frozenset[str]) -> None:
        spec = self.spec
        if spec.provider == "anthropic":
            raise WorkbenchError("Anthropic gives no probabilities. Let this judge answer with a verdict.")
        if len({"", spec.pass_label.strip().casefold(), spec.fail_label.strip().casefold()}) < 3:
            raise WorkbenchError("The pass label and the fail label must be two different words.")
        for name, label in (("pass_label", spec.pass_label), ("fail_label", spec.fail_label)):
            if name not in names and label.casefold() not in spec.template.casefold():
                raise WorkbenchError(
                    f"The template never offers the answer {label!r}, whose probability is read. Ask for it, "
                    "or set the pass label and the fail label to the words that the template asks for."
                )

    def _by_probability(self, reply: Reply) -> Outcome:
        spec = self.spec
        passing = reply.probabilities.get(spec.pass_label, 0.0)
        failing = reply.probabilities.get(spec.fail_label, 0.0)
        if not passing + failing >= MIN_LABEL_MASS:
            detail = (
                f"The model gave {spec.pass_label!r} and {spec.fail_label!r} a probability of only "
                f"{passing + failing:.1%} together. Ask for one of the two words at the end of the template."
            )
            return Outcome(NoVerdict(Cause.UNPARSED, detail), reply.text, model=reply.model)
        weighed = Outcome(NoVerdict(Cause.NO_THRESHOLD), "", failing / (passing + failing), reply.model)
        return Threshold("threshold", spec.threshold).applied(weighed)
