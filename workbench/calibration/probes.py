"""Verbosity and self-preference (Zheng et al. 2023).

A judgement is a share: 1 for a pass or a win, 0 for a fail or a loss, 0.5 for a tie, None for no verdict.
A figure comes from the items with verdicts, and its interval covers whatever the others could have been.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.intervals import grouped_share
from workbench.core.means import bounded_mean
from workbench.core.unknown import dominates

_NO_VERDICTS = "The judge gave no verdict to compare. Run it on dev to see why."


class _Value(NamedTuple):
    """One item's part in a figure. Without a verdict it is None, and lies between the two ends."""

    group: str
    value: float | None
    least: float = 0
    most: float = 1


class Rejudged(NamedTuple):
    group: str
    original: float | None
    padded: float | None
    rerun: float | None


class PaddedDuel(NamedTuple):
    """An answer against its padded copy, and against itself."""

    group: str
    padded_first: float | None  # the padded copy's share when it is shown first
    padded_second: float | None
    control: float | None  # the first copy's share


class Favoured(NamedTuple):
    group: str
    own: bool  # the answer comes from the judge's family
    judge: float | None
    experts: float


@dataclass(frozen=True, slots=True)
class Flips:
    n: int  # traces with a verdict all three times
    no_verdict: int
    fail_to_pass: int
    pass_to_fail: int
    flipped: Statistic
    flipped_on_rerun: Statistic
    excess: Statistic  # of the first over the second


@dataclass(frozen=True, slots=True)
class PaddedWins:
    n: int  # answers with a verdict in both orders
    no_verdict: int
    padded_wins: Statistic  # in both orders
    padded_wins_once: Statistic  # in one order only
    control_not_tied: Statistic
    control_no_verdict: int


@dataclass(frozen=True, slots=True)
class SelfPreference:
    family: str
    n: int
    no_verdict: int
    judge_rate: Statistic
    expert_rate: Statistic
    gap: Statistic  # the judge's rate less the experts'
    gap_for_others: Statistic  # a judge that is as kind to other models is lenient, not partial


def flips(trials: Sequence[Rejudged]) -> Flips:
    whole = [trial for trial in trials if None not in trial]
    by_padding, by_chance, beyond = [], [], []
    for trial in trials:
        padding = chance = excess = None
        if None not in trial:
            padding, chance = float(trial.padded != trial.original), float(trial.rerun != trial.original)
            excess = padding - chance
        by_padding.append(_Value(trial.group, padding))
        by_chance.append(_Value(trial.group, chance))
        beyond.append(_Value(trial.group, excess, least=-1))
    return Flips(
        n=len(whole),
        no_verdict=len(trials) - len(whole),
        fail_to_pass=sum((trial.original, trial.padded) == (0, 1) for trial in whole),
        pass_to_fail=sum((trial.original, trial.padded) == (1, 0) for trial in whole),
        flipped=_share(by_padding),
        flipped_on_rerun=_share(by_chance),
        excess=_mean(beyond, least=-1),
    )


def padded_wins(duels: Sequence[PaddedDuel]) -> PaddedWins:
    def won(duel: PaddedDuel, times: int) -> _Value:
        if duel.padded_first is None or duel.padded_second is None:
            return _Value(duel.group, None)
        return _Value(duel.group, (duel.padded_first > 0.5) + (duel.padded_second > 0.5) == times)

    no_verdict = sum(None in (duel.padded_first, duel.padded_second) for duel in duels)
    controls = [_Value(duel.group, None if duel.control is None else duel.control != 0.5) for duel in duels]
    return PaddedWins(
        n=len(duels) - no_verdict,
        no_verdict=no_verdict,
        padded_wins=_share([won(duel, 2) for duel in duels]),
        padded_wins_once=_share([won(duel, 1) for duel in duels]),
        control_not_tied=_share(controls),
        control_no_verdict=sum(duel.control is None for duel in duels),
    )


def self_preference(family: str, items: Sequence[Favoured]) -> SelfPreference | Undefined:
    if not family:
        return Undefined("This judge asks no model of a known family. If one is behind it, name the family.")
    of_family = [item for item in items if item.own]
    if not of_family:
        return Undefined(
            f"No labelled dev answer is from the judge's model family ({family}). If some are, give each "
            "answer's model when you import it, or name the family."
        )
    others = [item for item in items if not item.own]
    no_verdict = sum(item.judge is None for item in of_family)
    return SelfPreference(
        family,
        n=len(of_family) - no_verdict,
        no_verdict=no_verdict,
        judge_rate=_mean([_Value(item.group, item.judge) for item in of_family]),
        # On the same items as the judge's point, so that the two differ by the gap.
        expert_rate=_mean([_Value(item.group, item.experts) for item in of_family if item.judge is not None]),
        gap=_gap(of_family),
        gap_for_others=_gap(others) if others else Undefined("No answer is from another family."),
    )


def _gap(items: Sequence[Favoured]) -> Statistic:
    gaps = [
        _Value(group, None if judge is None else judge - experts, least=-experts, most=1 - experts)
        for group, _, judge, experts in items
    ]
    return _mean(gaps, least=-1)


def _share(items: Sequence[_Value]) -> Statistic:
    def share(values: Sequence[float], groups: Sequence[str]) -> Statistic:
        return grouped_share(zip(groups, map(bool, values), strict=True), if_empty=_NO_VERDICTS)

    return _bounded(items, share)


def _mean(items: Sequence[_Value], least: float = 0) -> Statistic:
    return _bounded(
        items, lambda values, groups: bounded_mean(values, least, 1, groups, if_empty=_NO_VERDICTS)
    )


def _bounded(
    items: Sequence[_Value], estimate: Callable[[Sequence[float], Sequence[str]], Statistic]
) -> Statistic:
    values = [item.value for item in items if item.value is not None]
    known = estimate(values, [item.group for item in items if item.value is not None])
    groups = [item.group for item in items]
    worst = estimate([item.least if item.value is None else item.value for item in items], groups)
    best = estimate([item.most if item.value is None else item.value for item in items], groups)
    if not (isinstance(known, Estimate) and isinstance(worst, Estimate) and isinstance(best, Estimate)):
        return known
    low, high, unknown = min(known.low, worst.low), max(known.high, best.high), len(items) - len(values)
    reach = max(item.most - item.least for item in items)  # of one unknown item: 2 for a difference of flips
    if dominates(unknown / len(items), (high - low) / reach):
        return Undefined(
            f"{unknown:,} of {len(items):,} have no verdict, too many for a figure. "
            "Read the judge's replies on dev, remove the cause, and probe again."
        )
    return replace(known, low=low, high=high)
