"""Verbosity and self-preference (Zheng et al. 2023).

A judgement is a share: 1 for a pass or a win, 0 for a fail or a loss, 0.5 for a tie, None for no verdict.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from workbench.core.estimate import Statistic, Undefined
from workbench.core.intervals import grouped_share
from workbench.core.means import bounded_mean

_NO_VERDICTS = "The judge gave no verdict to compare. Run it on dev to see why."

_share = partial(grouped_share, if_empty=_NO_VERDICTS)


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
    whole = [each for each in trials if None not in each]
    by_padding = [each.padded != each.original for each in whole]
    by_chance = [each.rerun != each.original for each in whole]
    groups = [each.group for each in whole]
    beyond = [padding - chance for padding, chance in zip(by_padding, by_chance, strict=True)]
    return Flips(
        n=len(whole),
        no_verdict=len(trials) - len(whole),
        fail_to_pass=sum((each.original, each.padded) == (0, 1) for each in whole),
        pass_to_fail=sum((each.original, each.padded) == (1, 0) for each in whole),
        flipped=_share(zip(groups, by_padding, strict=True)),
        flipped_on_rerun=_share(zip(groups, by_chance, strict=True)),
        excess=bounded_mean(beyond, -1, 1, groups, if_empty=_NO_VERDICTS),
    )


def padded_wins(duels: Sequence[PaddedDuel]) -> PaddedWins:
    wins = [
        (group, (first > 0.5) + (second > 0.5))
        for group, first, second, _ in duels
        if first is not None and second is not None
    ]
    controls = [(each.group, each.control != 0.5) for each in duels if each.control is not None]
    return PaddedWins(
        n=len(wins),
        no_verdict=len(duels) - len(wins),
        padded_wins=_share((group, times == 2) for group, times in wins),
        padded_wins_once=_share((group, times == 1) for group, times in wins),
        control_not_tied=_share(controls),
        control_no_verdict=len(duels) - len(controls),
    )


def self_preference(family: str, items: Sequence[Favoured]) -> SelfPreference | Undefined:
    if not family:
        return Undefined("This judge asks no model of a known family. If one is behind it, name the family.")
    if not (own := [each for each in items if each.own]):
        return Undefined(
            f"No labelled dev answer is from the judge's model family ({family}). If some are, give each "
            "answer's model when you import it, or name the family."
        )
    judged = [(group, judge, experts) for group, _, judge, experts in own if judge is not None]
    groups, by_judge, by_experts = zip(*judged, strict=True) if judged else ((), (), ())
    return SelfPreference(
        family,
        n=len(judged),
        no_verdict=len(own) - len(judged),
        judge_rate=bounded_mean(by_judge, 0, 1, groups, if_empty=_NO_VERDICTS),
        expert_rate=bounded_mean(by_experts, 0, 1, groups, if_empty=_NO_VERDICTS),
        gap=_gap(own, _NO_VERDICTS),
        gap_for_others=_gap([each for each in items if not each.own], "No answer is from another family."),
    )


def _gap(items: Sequence[Favoured], if_empty: str) -> Statistic:
    gaps = [each.judge - each.experts for each in items if each.judge is not None]
    groups = [each.group for each in items if each.judge is not None]
    return bounded_mean(gaps, -1, 1, groups, if_empty=if_empty)
