"""An audit as it stands: what the experts found in each stratum, and what is still missing."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from workbench.calibration.audit import audit_draws, audited_pass_rate
from workbench.calibration.draws import Draws
from workbench.calibration.looks import error_in_rounds, rounds_after
from workbench.calibration.strata import Mistakes, Stratum
from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.unknown import dominates


class AuditDecision(StrEnum):
    """Where the pass rate stands to an audit's limit."""

    ABOVE = "above"
    BELOW = "below"
    TOO_NEAR = "too near"  # after the last round


@dataclass(frozen=True, slots=True)
class StratumCounts:
    stratum: Stratum
    size: int
    drawn: int = 0
    labelled: int = 0
    failures: int = 0
    skipped: int = 0

    @property
    def failures_to_show(self) -> int | None:
        return None if self.stratum is Stratum.TEST else self.failures

    @property
    def unknown(self) -> float:
        """How many of its traces the labels so far say nothing about."""
        return self.size * (1 - self.labelled / self.drawn) if self.drawn else self.size


@dataclass(frozen=True)
class Audit:
    """It is a fact about a batch and a failure mode, whichever judge guided it."""

    guide: str  # what the strata follow, in words
    seed: int
    mistakes: Mistakes
    strata: tuple[StratumCounts, ...]
    sealed: bool = False  # some draws have joined the test split since, so their strata stay unseen
    tied: int = 0  # of the waiting draws, those whose votes are split evenly
    look: int = 1  # goes up with each top-up of an audit that had given a rate
    before_top_up: "Audit | None" = None
    limit: float | None = None  # it asks for rounds of labels until the rate is clearly above or below this
    errors: tuple[float, ...] = ()  # with a limit: what each look up to this one has spent, on either side

    def column(self, name: str) -> list[int]:
        return [getattr(counts, name) for counts in self.strata]

    def size_of(self, *strata: Stratum) -> int:
        return sum(counts.size for counts in self.strata if counts.stratum in strata)

    def only(self, *strata: Stratum) -> "Audit":
        kept = tuple(counts for counts in self.strata if counts.stratum in strata)
        return replace(self, strata=kept, before_top_up=None)

    def as_labelled(self) -> "Audit":
        """Return the audit as if the draws with no label had never been drawn."""
        strata = tuple(replace(counts, drawn=counts.labelled, skipped=0) for counts in self.strata)
        return replace(self, strata=strata, tied=0, before_top_up=None)

    @property
    def drawn(self) -> int:
        return sum(self.column("drawn")) - self.size_of(Stratum.TEST)

    @property
    def drawable(self) -> int:
        return sum(self.column("size")) - self.size_of(Stratum.TEST)

    @property
    def skipped(self) -> int:
        return sum(self.column("skipped"))

    @property
    def waiting(self) -> int:
        return sum(self.column("drawn")) - sum(self.column("labelled")) - self.skipped

    @property
    def late(self) -> int:
        return self.size_of(Stratum.LATE)

    @property
    def finished(self) -> bool:
        return not self.waiting and not self.late

    @property
    def unknown_share(self) -> float:
        return sum(counts.unknown for counts in self.strata) / max(sum(self.column("size")), 1)

    @property
    def is_mostly_known(self) -> bool:
        rate = self.pass_rate
        return isinstance(rate, Estimate) and not dominates(self.unknown_share, rate.width)

    @property
    def is_conclusive(self) -> bool:
        """Whether the experts have seen every draw, and labelled enough to tell of the batch as it was."""
        if self.waiting > self.tied:
            return False
        if self.late:
            return self.only(*set(Stratum) - {Stratum.LATE}).is_mostly_known
        return self.is_mostly_known

    @property
    def is_spoilt_by_skips(self) -> bool:
        """Whether the experts have seen every draw, and skipped or tied on too many for a rate."""
        return self.waiting == self.tied and not self.is_conclusive

    @property
    def is_mostly_labelled(self) -> bool:
        return self.drawn > 2 * (self.waiting + self.skipped)

    @property
    def quoted(self) -> "Audit":
        """The last look that is conclusive, or else the present one."""
        if self.before_top_up and not self.is_conclusive and self.before_top_up.quoted.is_conclusive:
            return self.before_top_up.quoted
        return self

    @property
    def confidence(self) -> float:
        """The level of its interval. One that decides when to stop must hold at whichever look that is."""
        return 1 - 2 * self.errors[-1] if self.errors else 0.95

    def confidence_after(self, more: int) -> float:
        if not (self.errors and more):
            return self.confidence
        return 1 - 2 * error_in_rounds(self.errors, self.drawn + more, self.drawable)

    @property
    def rounds_left(self) -> list[int]:
        """The labels in all after each round that could follow. Late traces always get one."""
        rounds = rounds_after(self.drawn, self.drawable)
        if self.late and not rounds:
            return [self.drawn]
        return rounds

    @property
    def decision(self) -> AuditDecision | None:
        """It goes by the headline's interval, as a gate does. None while it is open, or without a limit."""
        quoted = self.quoted
        if self.limit is None or not (quoted.is_conclusive and quoted.is_mostly_known):
            return None
        assert isinstance(quoted.pass_rate, Estimate)
        if quoted.pass_rate.low >= self.limit:
            return AuditDecision.ABOVE
        if quoted.pass_rate.high < self.limit:
            return AuditDecision.BELOW
        if quoted is self and not self.rounds_left:
            return AuditDecision.TOO_NEAR
        return None

    @property
    def next_round(self) -> int | None:
        """The labels in all to draw now, if the experts have seen every draw and more could decide."""
        if self.limit is None or self.waiting > self.tied or self.decision or self.is_held_up_by_skips:
            return None
        return next(iter(self.rounds_left), None)

    @property
    def is_held_up_by_skips(self) -> bool:
        """Whether more draws would only bring more skips. One small round can be spoilt by chance."""
        if not self.is_spoilt_by_skips:
            return False
        twice = self.before_top_up is not None and self.before_top_up.is_spoilt_by_skips
        return twice or not self.is_mostly_labelled or not self.rounds_left

    @cached_property
    def pass_rate(self) -> Statistic:
        counts = map(self.column, ("size", "labelled", "failures"))
        rate = audited_pass_rate(*counts, drawn=self.column("drawn"), confidence=self.confidence)
        if isinstance(rate, Undefined) or self.finished:
            return rate
        return replace(rate, note=f"The audit is not finished. {rate.note}")

    def draws(self, seed: int = 0) -> Draws:
        sizes, drawn, labelled, failures = np.array(
            [self.column(name) for name in ("size", "drawn", "labelled", "failures")]
        )
        return audit_draws(np.random.default_rng(seed), sizes, drawn, failures, drawn - labelled)

    def as_json(self) -> dict[str, Any]:
        names: tuple[str, ...] = ("guide", "seed", "drawn", "waiting", "tied", "skipped", "finished", "look")
        names += ("limit", "decision")
        strata = [asdict(counts) | {"failures": counts.failures_to_show} for counts in self.strata]
        return {name: getattr(self, name) for name in names} | {"strata": [] if self.sealed else strata}


def undrawn(sizes: Mapping[Stratum, int], mistakes: Mistakes) -> Audit:
    """Make an audit that is only being planned."""
    strata = tuple(StratumCounts(stratum, size) for stratum, size in sizes.items() if size)
    return Audit("", 0, mistakes, strata)
