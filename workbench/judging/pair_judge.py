"""A pairwise judge: its settings, the request for two answers, and the judges that ask no model."""

import time
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

from workbench.core.errors import WorkbenchError
from workbench.core.traces import Trace
from workbench.core.users import User
from workbench.core.verdicts import Cause, NoVerdict
from workbench.judging import functions, settings
from workbench.judging.calls import Request
from workbench.judging.pair_replies import LABELS, share_named
from workbench.judging.rubric import OVERLAP_MODEL
from workbench.judging.spec import JudgeSpec
from workbench.pairwise.matches import DRAW, Preference
from workbench.prompts.pairs import DEFAULT_CRITERIA, DEFAULT_TEMPLATES, pair_renderer, pair_view
from workbench.prompts.renderer import PromptTooLongError
from workbench.scoring.overlap import overlap_score

PairFunction = Callable[[Trace, Trace], Any]
SETTINGS = ("template", "base_url", "key_env", "temperature", "max_tokens", "allow_self_judging")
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


def revised_judge(
    user: User,
    previous: JudgeSpec | None,
    model: str | PairFunction | None,
    weighted: bool | None,
    criteria: str | None,
    changes: Mapping[str, Any],
) -> JudgeSpec:
    """The previous judge with these changes, checked. Its `definition` holds the criteria."""
    if unknown := sorted(set(changes).difference(SETTINGS)):
        raise WorkbenchError(f"A comparison has no setting named {unknown[0]!r}.")
    if model is None and previous is None:
        raise WorkbenchError(
            "Say which model judges: openai:ID, anthropic:ID, hf:ID, python:NAME or overlap."
        )
    name, changes = _named(user, previous, model, dict(changes))
    spec = settings.revised(previous, name, changes)
    settings.check_rights(user, previous, spec)
    if (endpoint := spec.endpoint) is None:
        if weighted:
            raise WorkbenchError(
                "Only a model gives probabilities. A function may return a share from 0 to 1."
            )
        return spec
    if weighted is None:  # small local models write no usable critique
        weighted = previous.answers == "probability" if previous and previous.endpoint else name[:3] == "hf:"
    answers = "probability" if weighted else "verdict"
    if not spec.template or spec.template in DEFAULT_TEMPLATES.values():
        spec = spec.changed(template=DEFAULT_TEMPLATES[answers])
    spec = spec.changed(answers=answers, definition=(criteria or spec.definition or DEFAULT_CRITERIA).strip())
    if weighted and spec.provider == "anthropic":
        raise WorkbenchError("Anthropic's models give no probabilities. Judge without weighted preferences.")
    settings.check_access(endpoint)
    pair_renderer(spec.template, spec.definition)
    return spec


def _named(
    user: User, previous: JudgeSpec | None, model: str | PairFunction | None, changes: dict[str, Any]
) -> tuple[str, dict[str, Any]]:
    if model is None and previous:
        return previous.model, changes
    if isinstance(model, str):
        if model.strip().lower() in ("overlap", OVERLAP_MODEL):
            return OVERLAP_MODEL, changes
        name = settings.model_id(model)
        if name.startswith("rule:"):
            raise WorkbenchError(
                "Keyword rules cannot compare two answers. For a keyless judge, use overlap."
            )
        if not name.startswith("python:"):
            return name, changes
        if not (previous and previous.model == name):
            user.require_owner("make a Python function a judge")  # importing it runs code
    function: Any = functions.imported(name) if isinstance(model, str) else model
    name, source = functions.hand_over(function)
    return name, changes | {"source": source}


def request_maker(
    spec: JudgeSpec, examples: Sequence[PairExample]
) -> Callable[[Trace, Trace, int], Request | Preference]:
    """A function of the first answer, the second and the run. It gives a Preference where it cannot ask."""
    shown = [
        pair_view(each.first, each.second) | {"winner": _WINNERS[each.share], "reason": each.reason}
        for each in examples
    ]
    renderer = pair_renderer(spec.template, spec.definition, shown)
    weighted = spec.answers == "probability"

    def request(first: Trace, second: Trace, repeat: int) -> Request | Preference:
        try:
            text = renderer.render(pair_view(first, second))
        except PromptTooLongError as error:
            return Preference(NoVerdict(Cause.TOO_LONG, str(error)))
        schema, labels = (None, LABELS) if weighted else (_SCHEMA, ())
        return Request(renderer.prefix, text, schema, labels, repeat, about=(first.id, second.id))

    return request


def local_pair_judge(spec: JudgeSpec) -> Callable[[Trace, Trace], Preference]:
    if spec.kind == "rule":
        return _by_overlap
    function = functions.handed_over(spec.model, spec.source)

    def judge(first: Trace, second: Trace) -> Preference:
        start = time.perf_counter()
        try:
            return _as_preference(function(first, second))._replace(seconds=time.perf_counter() - start)
        except Exception as error:
            return Preference(NoVerdict(Cause.ERROR, f"{type(error).__name__}: {error}"))

    return judge


def _by_overlap(first: Trace, second: Trace) -> Preference:
    references = first.references or second.references
    a, b = (overlap_score(trace._replace(references=references)).value for trace in (first, second))
    if isinstance(a, NoVerdict) or isinstance(b, NoVerdict):
        return Preference(a if isinstance(a, NoVerdict) else b, cost=0.0)
    critique = f"Words shared with the reference (F1): A {a:.2f}, B {b:.2f}."
    return Preference(DRAW if a == b else float(a > b), critique, cost=0.0)


def _as_preference(result: object, critique: str = "") -> Preference:
    if isinstance(result, tuple) and len(result) == 2:
        return _as_preference(result[0], str(result[1]))
    share = (
        float(result) if isinstance(result, Real) and not isinstance(result, bool) else share_named(result)
    )
    if share is not None and 0 <= share <= 1:
        return Preference(share, critique)
    detail = f"The function returned {result!r:.80}. Return 'A', 'B', 'tie' or A's share from 0 to 1."
    return Preference(
        result if isinstance(result, NoVerdict) else NoVerdict(Cause.UNPARSED, detail), critique
    )
