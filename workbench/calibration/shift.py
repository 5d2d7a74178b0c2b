"""Whether a batch looks like the test split that its judge was validated on.

The correction assumes that failures look alike in both, and that good answers do, whatever their mix. Then
any trait's share of the batch is a blend of its shares of test failures and of test passes. A trait is a
sign of shift where the batch is far from every plausible blend, and chance cannot explain the distance.
"""

import math
import string
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np

from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import resampled
from workbench.calibration.draws import Share
from workbench.core.estimate import Estimate
from workbench.core.traces import Trace

LEAST_GAP = 0.2  # smaller differences in a trait's share are let be, however sure
LEAST_Z = 3.7  # strict, since many traits are tried
FEWEST_WORDS = 3  # of those that say little alone
SURELY_IMPOSSIBLE = 0.99
_STEPS = (100, 125, 160, 200, 250, 320, 400, 500, 640, 800)
_LENGTHS = (0, 8, 16, 24, 32, 40, 50, 64, 80, *(n * k for k in (1, 10) for n in _STEPS), 10_000)
_LEEWAY = 2  # steps of _LENGTHS, half as long again or a few words, by which lengths may move and be let be
_OPENING = 1000  # characters of a text that are read for words


class Aspect(StrEnum):
    SYSTEM = "system"
    LENGTH = "length"
    WORDING = "wording"
    QUESTIONS = "questions"
    RATE = "rate"


class Trait(NamedTuple):
    aspect: Aspect
    value: str | int  # a system, a least length or a word


_NEW_SYSTEM = Trait(Aspect.SYSTEM, "")


@dataclass(frozen=True, slots=True)
class Sign:
    """A trait's share of the batch, and the nearest share that the test split leads one to expect."""

    aspect: Aspect
    value: str | int
    found: float
    expected: float


@dataclass(frozen=True, slots=True)
class Profile:
    """How many of a set of traces have each trait."""

    traits: Counter[tuple[Aspect, Any]]
    n: int
    independent: float  # the effective number of traces, if those in one group were all alike

    @classmethod
    def of(cls, grouped: Sequence[tuple[Trace, str]]) -> Self:
        """From (trace, group) pairs."""
        traces = [trace for trace, _ in grouped]
        traits: Counter[tuple[Aspect, Any]] = Counter()
        for aspect, values in _VALUES.items():
            counts = Counter(chain.from_iterable(map(values, traces)))
            traits.update({(aspect, value): n for value, n in counts.items()})
        pairs = sum(size**2 for size in Counter(group for _, group in grouped).values())
        return cls(traits, len(grouped), len(grouped) ** 2 / max(pairs, 1))

    @property
    def systems(self) -> dict[str, int]:
        return {value: n for (aspect, value), n in self.traits.items() if aspect is Aspect.SYSTEM}


def signs_of_shift(failures: Profile, passes: Profile, batch: Profile, corrected: Estimate) -> list[Sign]:
    """The strongest sign in each aspect, from the profiles of the test split's two classes."""
    if not (failures.n and passes.n and batch.n):
        return []
    known = failures.systems | passes.systems
    counts = batch.traits.copy()
    counts[_NEW_SYSTEM] = sum(n for system, n in batch.systems.items() if system not in known)
    candidates = {
        Trait(*trait) for each in (failures.traits, passes.traits, counts) for trait in _common(each)
    }

    def nearest_blend(trait: Trait, found: float) -> tuple[float, float]:
        """The share, and how many independent test traces stand behind it."""
        in_failures, in_passes = failures.traits[trait] / failures.n, passes.traits[trait] / passes.n
        slope = in_passes - in_failures
        mix = (found - in_failures) / slope if slope else corrected.value
        mix = min(max(mix, corrected.low), corrected.high)
        return in_failures + mix * slope, 1 / (
            (1 - mix) ** 2 / failures.independent + mix**2 / passes.independent
        )

    signs = []
    for trait in candidates:
        if trait.aspect is Aspect.SYSTEM and not (known and batch.systems):
            continue
        found = counts[trait] / batch.n
        blends = [nearest_blend(near, found) for near in _near(trait)]
        one_side = len({found > share for share, _ in blends}) == 1
        if one_side and all(_differ(found, batch.independent, *blend) for blend in blends):
            signs.append(Sign(*trait, found, blends[0][0]))
    signs.sort(key=lambda sign: (round(abs(sign.found - sign.expected), 9), sign.found, str(sign.value)))
    weak = Counter(sign.aspect for sign in signs if _weak_alone(sign))
    strongest = {s.aspect: s for s in signs if not _weak_alone(s) or weak[s.aspect] >= FEWEST_WORDS}
    return [strongest[aspect] for aspect in Aspect if aspect in strongest]


def impossible_rate(test: Confusion, observed: Share) -> list[Sign]:
    """With its TPR and TNR, a judge passes between 1 - TPR and TNR of any batch."""
    rate, tpr, tnr = resampled(test, observed)
    if np.mean(rate > tnr) > SURELY_IMPOSSIBLE:
        return [Sign(Aspect.RATE, "most", observed.value, test.passes_confirmed / test.passes)]
    if np.mean(rate < 1 - tpr) > SURELY_IMPOSSIBLE:
        return [Sign(Aspect.RATE, "least", observed.value, test.failures_missed / test.failures)]
    return []


def _weak_alone(sign: Sign) -> bool:
    """A topic that labellers sought out, or fixed text in nearly every answer, such as a month or name."""
    in_fixed_text = sign.aspect is Aspect.WORDING and abs(sign.found - sign.expected) > 0.8
    return in_fixed_text or sign.aspect is Aspect.QUESTIONS


def _common(traits: Counter[tuple[Aspect, Any]]) -> Iterable[tuple[Aspect, Any]]:
    """A trait that is rare on both sides cannot be LEAST_GAP apart."""
    traces = traits[Aspect.LENGTH, 0]
    return (trait for trait, n in traits.items() if n >= LEAST_GAP * traces)


def _near(trait: Trait) -> list[Trait]:
    """The trait, and those so like it that a difference must hold against them too."""
    if trait.aspect is not Aspect.LENGTH:
        return [trait]
    at = _LENGTHS.index(int(trait.value))
    return [trait, *(Trait(Aspect.LENGTH, n) for n in _LENGTHS[max(at - _LEEWAY, 0) : at + _LEEWAY + 1])]


def _differ(first: float, n_first: float, second: float, n_second: float) -> bool:
    """Two proportions, by size of the gap and by a z test with continuity correction."""
    scale = 1 / n_first + 1 / n_second
    pooled = (first * n_first + second * n_second) / (n_first + n_second)
    gap = abs(first - second)
    return gap >= LEAST_GAP and gap - scale / 2 > LEAST_Z * math.sqrt(pooled * (1 - pooled) * scale)


def _words(text: str) -> Iterable[str]:
    """Without numbers, ids and addresses, which differ between any two batches."""
    return filter(str.isalpha, {word.strip(string.punctuation) for word in text[:_OPENING].lower().split()})


_VALUES: dict[Aspect, Callable[[Trace], Iterable[str | int]]] = {
    Aspect.SYSTEM: lambda trace: [trace.model] if trace.model else [],
    Aspect.LENGTH: lambda trace: _LENGTHS[: bisect(_LENGTHS, len(trace.answer or ""))],
    Aspect.WORDING: lambda trace: _words(trace.answer or ""),
    Aspect.QUESTIONS: lambda trace: _words(trace.question),
}
