"""A pairwise judge: its settings, the request for two answers, and the judges that ask no model."""

import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from numbers import Real
from typing import Any, NamedTuple

from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict
from workbench.judges import functions
from workbench.judges.parsing.preferences import LABELS, share_named
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Request
from workbench.pairwise.matches import DRAW, Preference
from workbench.prompts.pairs import pair_renderer, pair_view
from workbench.prompts.renderer import PromptTooLongError
from workbench.scoring.overlap import overlap_score

PairFunction = Callable[[Trace, Trace], Any]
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
        return partial(_by_overlap, cache(_overlap))  # each answer meets every other system's, in two orders
    function = functions.handed_over(spec.model, spec.source)

    def judge(first: Trace, second: Trace) -> Preference:
        start = time.perf_counter()
        try:
            return _as_preference(function(first, second))._replace(seconds=time.perf_counter() - start)
        except Exception as error:
            return Preference(NoVerdict(Cause.ERROR, f"{type(error).__name__}: {error}"))

    return judge


def _overlap(answer: str | None, references: tuple[str, ...]) -> float | NoVerdict:
    return overlap_score(Trace("", "", answer, references=references)).value


def _by_overlap(overlap: Callable[..., float | NoVerdict], first: Trace, second: Trace) -> Preference:
    references = first.references or second.references
    a, b = overlap(first.answer, references), overlap(second.answer, references)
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
