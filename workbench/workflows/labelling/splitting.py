"""Splitting labelled traces into train, dev and test."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from workbench.calibration.placement import new_places
from workbench.calibration.split import WANTED_IN_TEST, Shares
from workbench.core.errors import WorkbenchError
from workbench.core.garbage import rare_collections
from workbench.core.labels import Mode, Part, Sampling
from workbench.core.verdicts import Verdict
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.labelling import modes, picks, progress, splits
from workbench.store.labelling.splits import SplitSettings


@dataclass(frozen=True, slots=True)
class SplitStatus:
    counts: Mapping[Part, Mapping[Verdict, int]]
    hunted_in_test: Mapping[Verdict, int]  # among `counts`; they correct no rate
    waiting: int  # labelled, and placed or counted as fair by the next split
    held_out: int  # labelled, and in no part, because any part would leak or bias test
    shares: Shares
    seed: int
    test_groups: int  # conversations or questions that are independent of each other

    @property
    def placed(self) -> int:
        return sum(sum(classes.values()) for classes in self.counts.values())

    @property
    def test_needs(self) -> dict[Verdict, int]:
        fair = {label: n - self.hunted_in_test[label] for label, n in self.counts[Part.TEST].items()}
        return {label: max(WANTED_IN_TEST - n, 0) for label, n in fair.items()}

    def as_json(self) -> dict[str, Any]:
        names = ("test_needs", "hunted_in_test", "waiting", "held_out", "shares", "seed", "test_groups")
        rest = {name: getattr(self, name) for name in names}
        return {part.value: classes for part, classes in self.counts.items()} | rest


class LabelGoal(NamedTuple):
    passes: int
    failures: int
    wanted: int  # of each
    is_split: bool
    all_labelled: bool

    @property
    def reached(self) -> bool:
        return min(self.passes, self.failures) >= (1 if self.all_labelled else self.wanted)

    @property
    def in_words(self) -> str:
        return f"Aim for about {self.wanted} failures and {self.wanted} passes."


@rare_collections()
def split(
    store: Store, mode: str, *, seed: int | None = None, shares: tuple[float, float, float] | None = None
) -> SplitStatus:
    """Give each labelled trace that has no part its part for life.

    `shares` are the fractions for train, dev and test. They and the seed stay as they were last time.
    """
    if seed is not None and not 0 <= seed < 2**63:
        raise WorkbenchError("The seed must be a whole number from 0 to 2**63 - 1.")
    with store.write() as db:
        failure_mode = modes.named(db, mode)
        if not splits.class_counts(db, failure_mode):
            raise WorkbenchError(f"No trace has a label for {mode!r} yet. Label or import some first.")
        last = splits.saved_settings(db, failure_mode)
        chosen = Shares(*shares) if shares else last.shares
        # Traces that the random order is yet to reach need the same chance of test as the hunted ones had.
        reserve = last.reserve if splits.holds(db, failure_mode, Sampling.HUNTED) else chosen.test
        settings = SplitSettings(chosen, last.seed if seed is None else seed, reserve)
        splits.assign(
            db, failure_mode, new_places(picks.listed(db, failure_mode), _filled(db, failure_mode), *settings)
        )
        splits.save_settings(db, failure_mode, settings)
        return status_in(db, failure_mode)


def split_status(store: Store, mode: str) -> SplitStatus:
    """Count the passes and failures in each part, and what test still needs."""
    with store.read() as db:
        return status_in(db, modes.named(db, mode))


def retire_test_split(store: Store, mode: str) -> SplitStatus:
    """Move a worn test split into dev. New labels then fill a fresh one."""
    with store.write() as db:
        failure_mode = modes.named(db, mode)
        if not splits.move_test_to_dev(db, failure_mode):
            raise WorkbenchError(f"The test split of {mode!r} is empty, so there is nothing to retire.")
        modes.configure(db, failure_mode, test_round=failure_mode.test_round + 1)
        return status_in(db, modes.named(db, mode))


@rare_collections()
def status_in(db: Db, mode: Mode) -> SplitStatus:
    counts, settings = splits.class_counts(db, mode), splits.saved_settings(db, mode)
    unplaced = sum(counts[None, label] for label in Verdict)
    waiting, held_out = unplaced, 0
    # Otherwise no trace can be held out.
    if 0 < unplaced < counts.total() or splits.holds(db, mode, Sampling.HUNTED):
        picked = picks.listed(db, mode)
        places = new_places(picked, _filled(db, mode), *settings)
        waiting = sum(pick.trace.id in places for pick in picked if pick.place or pick.label is not None)
        held_out = sum(pick.trace.id not in places for pick in picked if pick.label is not None)
    hunted = splits.hunted_in_test(db, mode)
    return SplitStatus(
        counts={part: {label: counts[part, label] for label in Verdict} for part in Part},
        hunted_in_test={label: hunted[label] for label in Verdict},
        waiting=waiting,
        held_out=held_out,
        shares=settings.shares,
        seed=settings.seed,
        test_groups=splits.groups_in_test(db, mode),
    )


def _filled(db: Db, mode: Mode) -> dict[tuple[Part, Hashable], int]:
    """Count the labels in each part. Hunted ones do not fill test, so that it gets the fair ones first."""
    counts = splits.class_counts(db, mode)
    counts.subtract({(Part.TEST, label): n for label, n in splits.hunted_in_test(db, mode).items()})
    return {(part, label): n for (part, label), n in counts.items() if part}


def label_goal(store: Store, mode: str) -> LabelGoal:
    """Say how far the labelling is from enough. Unlike `split_status`, this reads no trace."""
    with store.read() as db:
        failure_mode = modes.named(db, mode)
        counts = splits.class_counts(db, failure_mode)
        return LabelGoal(
            passes=sum(n for (_, label), n in counts.items() if label is Verdict.PASS),
            failures=sum(n for (_, label), n in counts.items() if label is Verdict.FAIL),
            wanted=splits.saved_settings(db, failure_mode).shares.labels_wanted,
            is_split=any(part for part, _ in counts),
            all_labelled=progress.trace_count(db, most=progress.labelled(db, failure_mode)) is not None,
        )
