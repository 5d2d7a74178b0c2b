"""A pass/fail judge at work: the request for a trace, and the outcome of a reply."""

from collections.abc import Callable
from functools import lru_cache, partial

from workbench.core.errors import WorkbenchError
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Verdict
from workbench.judges.parsing.verdicts import MIN_LABEL_MASS, parse_reply
from workbench.judges.rubric import rubric_renderer
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Reply, Request
from workbench.prompts.renderer import PromptTooLongError, Renderer
from workbench.prompts.view import view
from workbench.scoring.overlap import overlap_score

# The critique comes first, so that the model has reasoned before it decides.
VERDICT_SCHEMA = {
    "type": "object",
    "properties": {"critique": {"type": "string"}, "verdict": {"type": "string", "enum": ["Pass", "Fail"]}},
    "required": ["critique", "verdict"],
    "additionalProperties": False,
}
_NO_ANSWER = Outcome(NoVerdict(Cause.NO_ANSWER, "The trace ends without an answer."))


@lru_cache(maxsize=32)
def renderer_for(spec: JudgeSpec) -> Renderer:
    if spec.rubric:
        return rubric_renderer(spec.rubric, spec.template)
    labels = {Verdict.PASS: spec.pass_label, Verdict.FAIL: spec.fail_label}
    examples = [
        view(example.trace) | {"verdict": labels[example.verdict], "reason": example.reason}
        for example in spec.examples
    ]
    constants = {
        name: getattr(spec, name) for name in ("definition", "exclusions", "pass_label", "fail_label")
    }
    return Renderer(spec.template, constants | {"examples": tuple(examples)})


def request_for(spec: JudgeSpec, trace: Trace, repeat: int = 0) -> Request | Outcome:
    """What to ask the model or, for a trace that cannot be put to it, the outcome."""
    if trace.answer is None:
        return _NO_ANSWER
    renderer = renderer_for(spec)
    try:
        text = renderer.render(view(trace))
    except WorkbenchError as error:
        cause = Cause.TOO_LONG if isinstance(error, PromptTooLongError) else Cause.ERROR
        return Outcome(NoVerdict(cause, str(error)))
    request = partial(Request, renderer.prefix, text, repeat=repeat, about=(trace.id,))
    if spec.rubric:
        return request(labels=spec.rubric.weighed)
    if spec.answers == "probability":
        return request(labels=(spec.pass_label, spec.fail_label))
    return request(schema=VERDICT_SCHEMA)


def outcome_of(spec: JudgeSpec, reply: Reply) -> Outcome:
    if reply.cause is not None:
        return Outcome(NoVerdict(reply.cause, reply.text), model=reply.model)
    if spec.rubric and spec.pass_from is not None:
        return spec.rubric.score_of(reply).at_threshold(spec.pass_from)
    if spec.answers == "probability":
        return _by_probability(spec, reply)
    return Outcome(*parse_reply(reply.text), model=reply.model)


def verdict_at(threshold: float, fail_probability: float) -> Verdict:
    return Verdict.FAIL if fail_probability >= threshold else Verdict.PASS


def _by_probability(spec: JudgeSpec, reply: Reply) -> Outcome:
    passing, failing = (reply.probabilities.get(label, 0.0) for label in (spec.pass_label, spec.fail_label))
    if not passing + failing >= MIN_LABEL_MASS:
        detail = (
            f"The model gave {spec.pass_label!r} and {spec.fail_label!r} a probability of only "
            f"{passing + failing:.1%} together. Ask for one of the two words at the end of the template."
        )
        return Outcome(NoVerdict(Cause.UNPARSED, detail), reply.text, model=reply.model)
    probability = failing / (passing + failing)
    return Outcome(verdict_at(spec.threshold, probability), "", probability, reply.model)


def local_judge(spec: JudgeSpec) -> Callable[[Trace], Outcome]:
    """A judge that has no endpoint, as a function. A recorded judge knows nothing about a new trace."""
    if spec.kind == "rule" and (pass_from := spec.pass_from) is not None:
        return lambda trace: overlap_score(trace).at_threshold(pass_from)
    if spec.kind == "rule":
        from workbench.judges.rules import rule_judge

        by_rules = rule_judge(spec.keywords, spec.patterns, spec.exceptions)
        return lambda trace: _NO_ANSWER if trace.answer is None else by_rules(trace.answer)
    if spec.kind == "python":
        from workbench.judges.functions import function_judge

        by_function = function_judge(spec.model, spec.source)
        return lambda trace: _NO_ANSWER if trace.answer is None else by_function(trace)
    if spec.kind == "recorded":
        return lambda _: Outcome(NoVerdict(Cause.NOT_RECORDED, "No verdict was imported for this trace."))
    raise TypeError(f"{spec.model} is a model: ask it with request_for.")
