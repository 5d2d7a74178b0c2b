"""Users' Python functions as judges, of one trace or of two."""

import time
from collections.abc import Callable, Sequence
from functools import cached_property
from numbers import Integral, Real
from typing import Any

from workbench.core.text import storable
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Verdict
from workbench.judges.functions import handed_over
from workbench.judges.parsing.preferences import share_named
from workbench.judges.protocol import NOTHING_TO_JUDGE, PairJudge, PassFailJudge, TwoAnswers, with_step
from workbench.models.calls import Reply
from workbench.pairwise.matches import Preference


class FunctionJudge(PassFailJudge):
    kind = "python"
    settings = frozenset({"source"})
    runs_code = True

    @property
    def summary(self) -> str:
        return f"Calls the function {self.spec.model}."

    @cached_property
    def _function(self) -> Callable[..., Any]:
        return handed_over(self.spec.model, self.spec.source)

    def read(self, item: Trace, replies: Sequence[Reply]) -> Outcome:
        function = self._function  # failing to find it stops the run
        if not self.spec.scope.covers(item):
            return Outcome(NOTHING_TO_JUDGE[self.spec.scope])
        try:
            return _as_outcome(function(item), item)
        except Exception as error:
            return Outcome(_as_no_verdict(error))


class FunctionPairJudge(PairJudge):
    kind = "python"

    @cached_property
    def _function(self) -> Callable[..., Any]:
        return handed_over(self.spec.model, self.spec.source)

    def read(self, item: TwoAnswers, replies: Sequence[Reply]) -> Preference:
        function, start = self._function, time.perf_counter()
        try:
            return _as_preference(function(*item))._replace(seconds=time.perf_counter() - start)
        except Exception as error:
            return Preference(_as_no_verdict(error))


def _as_no_verdict(error: Exception) -> NoVerdict:
    return NoVerdict(Cause.ERROR, storable(f"{type(error).__name__}: {error}"))


def _as_outcome(result: object, trace: Trace, critique: str = "") -> Outcome:
    match result:
        case Verdict() | NoVerdict():
            return Outcome(result, critique)
        case str() if result.lower() in ("pass", "fail"):
            return Outcome(Verdict(result.lower()), critique)
        case (verdict, str(reason)):
            return _as_outcome(verdict, trace, storable(reason))
        case (verdict, str(reason), step):
            number = int(step) if isinstance(step, Integral) else None
            return with_step(_as_outcome(verdict, trace, storable(reason)), number, trace)
    # True could mean "passes" as well as "shows the failure".
    detail = f"The function returned {result!r:.80}. Return 'pass' or 'fail', alone or with a critique."
    return Outcome(NoVerdict(Cause.UNPARSED, detail))


def _as_preference(result: object, critique: str = "") -> Preference:
    match result:
        case tuple((choice, reason)):
            return _as_preference(choice, str(reason))
        case NoVerdict():
            return Preference(result, critique)
        case Real() if not isinstance(result, bool):
            share: float | None = float(result)
        case _:
            share = share_named(result)
    if share is not None and 0 <= share <= 1:
        return Preference(share, critique)
    detail = f"The function returned {result!r:.80}. Return 'A', 'B', 'tie' or A's share from 0 to 1."
    return Preference(NoVerdict(Cause.UNPARSED, detail), critique)
