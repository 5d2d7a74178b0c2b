"""The share of traces that the judge passed, and how many independent traces those are worth."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from workbench.calibration.draws import Share
from workbench.core.estimate import Statistic
from workbench.core.intervals import design_effect, effect_in_whole, group_counts, wilson
from workbench.core.traces import Trace
from workbench.core.verdicts import Tally, Verdict

SAMPLE = 1000  # traces read for their groups and systems, however large the batch


class Judged(NamedTuple):
    """What tells how alike traces are."""

    group: str  # or its id, if it has none
    content_hash: str
    verdict: Verdict | None


class Sampled(NamedTuple):
    trace: Trace
    verdict: Verdict | None  # None where the judge gave none, has not run, or the trace is sealed
    risk: float | None  # see `Outcome.risk`

    @property
    def judged(self) -> Judged:
        return Judged(self.trace.group or self.trace.id, self.trace.content_hash, self.verdict)


def passed_share(tally: Tally, sample: Sequence[Judged]) -> Share:
    """Count the passes among the traces with a verdict, and judge from a random sample how alike they are.

    Traces of one named group are as alike as their verdicts show. Copies of one exchange are wholly alike:
    the judge is right on all of them, or wrong on all.
    """
    judged = [item for item in sample if item.verdict is not None]
    by_group = group_counts((item.group, item.verdict is Verdict.PASS) for item in judged)
    copies = Counter(item.content_hash for item in judged)
    of_copies = sum(n**2 for n in copies.values()) / max(len(judged), 1)
    decided = tally.passed + tally.flagged
    effect = max(design_effect(by_group), of_copies)
    return Share(
        tally.passed,
        decided,
        effect_in_whole(effect, len(judged), decided),
        commonest_hit=_most_copies(judged, Verdict.PASS, tally.passed),
        commonest_miss=_most_copies(judged, Verdict.FAIL, tally.flagged),
    )


def _most_copies(sample: Sequence[Judged], verdict: Verdict, in_whole: int) -> int:
    """Estimate how often the commonest exchange with this verdict recurs in the whole set."""
    copies = Counter(item.content_hash for item in sample if item.verdict is verdict)
    most = max(copies.values(), default=0)
    return round(most / copies.total() * in_whole) if most > 1 else 0


def observed_pass_rate(passed: Share) -> Statistic:
    empty = "No trace here has a verdict yet. Run the judge on the batch."
    return wilson(passed.hits, passed.n, design_effect=passed.design_effect, if_empty=empty)
