"""An audit of the difference between two batches, as it stands."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from workbench.calibration.audited_change import (
    LabelledPair,
    change_draws,
    known_change,
    traces_by_stratum,
    typical_task_size,
)
from workbench.calibration.draws import Draws, confidence_at_look
from workbench.calibration.pair_strata import JUDGED, Makeup, PairStratum, allocate_pairs, expected_pass_rates
from workbench.calibration.strata import Mistakes
from workbench.calibration.task_counts import Unit, Units
from workbench.core.estimate import Estimate
from workbench.core.verdicts import Verdict

METHOD = "Audit of changed pairs, stratified, mid-p"
_GUESS = 4  # in a forecast, the guess at a stratum weighs as much as so many labelled pairs


class PairCounts(NamedTuple):
    """One stratum. What the experts found is None where it is sealed."""

    stratum: PairStratum
    pairs: int
    drawn: int
    labelled: int
    worse: int | None
    better: int | None


@dataclass(frozen=True)
class PairedAudit:
    """It is a fact about two batches and a failure mode, whichever judge guided it."""

    guide: str  # what the strata follow, in words
    seed: int
    mistakes: Mistakes
    sizes: Mapping[PairStratum, int] = field(repr=False)  # the changed pairs at the draw
    makeups: Mapping[Makeup, int] = field(repr=False)
    tasks: Sequence[tuple[LabelledPair, ...]] = field(
        default=(), repr=False
    )  # the draws, by independent task
    skipped: int = 0  # this and `tied` count answers, as `drawn` and `waiting` do
    tied: int = 0
    late: int = 0  # traces that joined either batch after the draw; `makeups` has them as unmatched
    sealed: bool = False  # some draws have joined the test split since, so their strata stay unseen
    look: int = 1
    before_top_up: "PairedAudit | None" = field(default=None, repr=False)

    @property
    def _pairs(self) -> list[LabelledPair]:
        return [pair for task in self.tasks for pair in task]

    @property
    def drawn(self) -> int:
        return 2 * len(self._pairs)

    @property
    def drawable(self) -> int:
        return 2 * sum(self.sizes.values())

    @property
    def waiting(self) -> int:
        return sum((pair.before is None) + (pair.after is None) for pair in self._pairs) - self.skipped

    @property
    def is_conclusive(self) -> bool:
        """Whether the experts have seen every draw, and labelled most."""
        return self.waiting == self.tied and self.drawn > 2 * (self.skipped + self.tied)

    @property
    def quoted(self) -> "PairedAudit":
        """The last look that is conclusive, or else the present one."""
        if self.before_top_up and not self.is_conclusive and self.before_top_up.quoted.is_conclusive:
            return self.before_top_up.quoted
        return self

    def draws(self) -> Draws:
        return change_draws(self.makeups, Counter(self.tasks))

    @cached_property
    def change(self) -> Estimate:
        """Each top-up is another chance to show a change, so the interval asks for more after each."""
        ends = self.draws().around(known_change(self.makeups, self._pairs), confidence_at_look(self.look))
        return Estimate(*ends, self.drawn - self.waiting - self.skipped, METHOD)

    @property
    def known_part(self) -> Estimate:
        """The change as if the unmatched tasks, and the pairs that lack a label, had never been there."""
        tasks = [tuple(pair for pair in task if pair.is_known) for task in self.tasks]
        known = {PairStratum.IDENTICAL, *(pair.stratum for task in tasks for pair in task)}
        return replace(self, tasks=tasks, skipped=0).only(*known).change

    def only(self, *strata: PairStratum) -> "PairedAudit":
        """Return the audit as if the batches had no other pairs."""
        makeups = Counter[Makeup]()
        for makeup, count in self.makeups.items():
            makeups[tuple(part for part in makeup if part[0] in strata)] += count
        tasks = [tuple(pair for pair in task if pair.stratum in strata) for task in self.tasks]
        return replace(self, makeups=makeups, tasks=tasks)

    @property
    def units_by_guide(self) -> Units:
        """The tasks as they were at the draw, with the change that the guide's verdicts showed."""
        units = Units()
        for makeup, count in self.only(*JUDGED).makeups.items():
            traces = defaultdict(float, makeup)
            size, gained = sum(traces.values()), traces[PairStratum.FIXED] - traces[PairStratum.BROKE]
            units[Unit(size, size - traces[PairStratum.IDENTICAL], gained)] += count
        return units

    @property
    def unknown_share(self) -> float:
        """The share of the traces whose change can only be bounded. A pair with one label is half known."""
        traces, open_ends = traces_by_stratum(self.makeups), defaultdict(list)
        for pair in self._pairs:
            open_ends[pair.stratum].append((pair.most - pair.least) / 2)
        unknown = 0.0
        for stratum in traces.keys() - {PairStratum.IDENTICAL}:
            ends = open_ends[stratum] or [1]
            unknown += traces[stratum] * sum(ends) / len(ends)
        return unknown / sum(traces.values())

    @property
    def strata(self) -> list[PairCounts]:
        counts = []
        for stratum, size in self.sizes.items():
            drawn = [pair for pair in self._pairs if pair.stratum is stratum]
            gains = Counter(pair.least for pair in drawn if pair.is_known)
            row = PairCounts(stratum, size, len(drawn), gains.total(), gains[-1], gains[1])
            if stratum is PairStratum.TEST:
                row = row._replace(worse=None, better=None)
            counts.append(row)
        return counts

    def forecast(self, labels: int) -> Estimate:
        """The interval with so many labels in all, if those to come are like those so far, or as guessed."""
        together = typical_task_size(self.makeups)
        sample: dict[tuple[LabelledPair, ...], float] = {}
        for stratum, count in allocate_pairs(self.sizes, self.mistakes, labels // 2).items():
            design_effect = 1 + (together - 1) * count / self.sizes[stratum]
            for pair, share in self._outlook(stratum).items():
                if count * share:
                    sample[(pair,)] = share * count / design_effect
        look = self.look + (self.is_conclusive and labels > self.drawn)
        low, high = change_draws(self.makeups, sample, resamples=4000).ends(confidence_at_look(look))
        return Estimate(float(low + high) / 2, float(low), float(high), labels, METHOD)

    def _outlook(self, stratum: PairStratum) -> dict[LabelledPair, float]:
        """The share of a stratum's pairs with each outcome. Skips are expected to go on."""
        seen: dict[LabelledPair, float] = defaultdict(float)
        passes_before, passes_after = expected_pass_rates(stratum, self.mistakes)
        for before, chance in ((Verdict.PASS, passes_before), (Verdict.FAIL, 1 - passes_before)):
            seen[LabelledPair(stratum, before, Verdict.PASS)] += _GUESS * chance * passes_after
            seen[LabelledPair(stratum, before, Verdict.FAIL)] += _GUESS * chance * (1 - passes_after)
        for pair in self._pairs:
            if pair.stratum is stratum and (pair.is_known or self.is_conclusive):
                seen[pair._replace(weight=1.0)] += 1
        return {pair: count / sum(seen.values()) for pair, count in seen.items()}

    def reversed(self) -> "PairedAudit":
        """Return the audit with the batch and the baseline in each other's place."""
        sizes = {stratum.reversed: size for stratum, size in self.sizes.items()}
        return replace(
            self,
            sizes={stratum: sizes[stratum] for stratum in PairStratum if stratum in sizes},
            makeups={
                tuple((stratum.reversed, size) for stratum, size in makeup): count
                for makeup, count in self.makeups.items()
            },
            tasks=[
                tuple(LabelledPair(p.stratum.reversed, p.after, p.before, p.weight) for p in task)
                for task in self.tasks
            ],
            before_top_up=self.before_top_up and self.before_top_up.reversed(),
        )

    def as_json(self) -> dict[str, Any]:
        names = ("guide", "seed", "drawn", "waiting", "tied", "skipped", "late", "look")
        strata = [] if self.sealed else [counts._asdict() for counts in self.strata]
        return {name: getattr(self, name) for name in names} | {"strata": strata}
