"""Splitting labelled traces into train, dev and test."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from workbench.calibration.placement import SplitSettings, new_places
from workbench.calibration.split import WANTED_IN_TEST, Shares
from workbench.core.errors import WorkbenchError
from workbench.core.garbage import rare_collections
from workbench.core.labels import Mode, Part
from workbench.core.verdicts import Verdict
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import worn_tests
from workbench.store.labelling import counts, held_out, modes, picks, progress, splits


@dataclass(frozen=True, slots=True)
class SplitStatus:
    counts: Mapping[Part, Mapping[Verdict, int]]
    hunted_in_test: Mapping[Verdict, int]  # among `counts`; they correct no rate
    not_blind_in_test: Mapping[Verdict, int]  # among the rest; they count as skips
    waiting: int  # labelled since the last split
    held_out: int  # labelled, and in no part, because any part would leak or bias test
    shares: Shares
    seed: int
    test_groups: int  # conversations or questions that are independent of each other
    retired: int  # in no part, since they stay sealed for other modes
    # By the other mode's name. Only a project from before the split was shared has any.
    open_elsewhere: Mapping[str, int]  # in test here, and in train or dev there
    sealed_elsewhere: Mapping[str, int]  # the reverse

    @property
    def placed(self) -> int:
        return sum(sum(classes.values()) for classes in self.counts.values())

    @property
    def test_needs(self) -> dict[Verdict, int]:
        needs = {}
        for label, n in self.counts[Part.TEST].items():
            usable = n - self.hunted_in_test[label] - self.not_blind_in_test[label]
            needs[label] = max(WANTED_IN_TEST - usable, 0)
        return needs

    @property
    def lacking(self) -> dict[Part, list[Verdict]]:
        """The classes that train or dev has none of, although it has a share."""
        tuning = (part for part in (Part.TRAIN, Part.DEV) if self.placed and self.shares.of(part))
        missing = {part: [label for label, n in self.counts[part].items() if not n] for part in tuning}
        return {part: labels for part, labels in missing.items() if labels}

    def as_json(self) -> dict[str, Any]:
        names = ["test_needs", "lacking", *(field.name for field in fields(self) if field.name != "counts")]
        rest = {name: getattr(self, name) for name in names}
        return {part.value: classes for part, classes in self.counts.items()} | rest


class LabelGoal(NamedTuple):
    passes: int
    failures: int
    wanted: int  # of each
    is_split: bool
    all_labelled: bool
    waiting: int  # for the next split
    test_has_both: bool  # failures and passes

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
    """Give each labelled trace that has no part its part for life, in every failure mode.

    `shares` are the fractions for train, dev and test. They and the seed stay as they were last time.
    """
    if seed is not None and not 0 <= seed < 2**63:
        raise WorkbenchError("The seed must be a whole number from 0 to 2**63 - 1.")
    with store.write() as db:
        failure_mode = modes.named(db, mode)
        if not counts.of(db, failure_mode).classes:
            raise WorkbenchError(f"No trace has a label for {mode!r} yet. Label or import some first.")
        last = splits.saved_choices(db, failure_mode)
        chosen = Shares(*shares) if shares else last.shares
        settings = splits.settings_for(db, failure_mode, chosen, last.seed if seed is None else seed)
        _split_in(db, failure_mode, settings)
        return status_in(db, failure_mode)


def split_status(store: Store, mode: str) -> SplitStatus:
    """Count the passes and failures in each part, and what test still needs."""
    with store.read() as db:
        return status_in(db, modes.named(db, mode))


def retire_test_split(store: Store, mode: str) -> SplitStatus:
    """Move a worn test split into dev. New labels then fill a fresh one.

    If another failure mode has labels in the same batches, they stay sealed for it, in no part here.
    """
    with store.write() as db:
        failure_mode = modes.named(db, mode)
        if not splits.retire(db, failure_mode):
            raise WorkbenchError(f"The test split of {mode!r} is empty, so there is nothing to retire.")
        held_out.clear(db, failure_mode)  # those tied to both dev and test may now find a part
        modes.configure(db, failure_mode, test_round=failure_mode.test_round + 1)
        return status_in(db, modes.named(db, mode))


def status_in(db: Db, mode: Mode) -> SplitStatus:
    counted, settings = counts.of(db, mode), splits.saved_choices(db, mode)
    classes = counted.classes
    return SplitStatus(
        counts={part: {label: classes[part, label] for label in Verdict} for part in Part},
        hunted_in_test={label: counted.hunted_in_test(label) for label in Verdict},
        not_blind_in_test={label: counted.not_blind_in_test(label) for label in Verdict},
        waiting=counted.waiting,
        held_out=counted.held_out,
        shares=settings.shares,
        seed=settings.seed,
        test_groups=counted.groups_in_test,
        retired=counted.retired,
        open_elsewhere=counted.open_elsewhere,
        sealed_elsewhere=counted.sealed_elsewhere,
    )


def _split_in(db: Db, mode: Mode, settings: SplitSettings) -> None:
    picked = picks.listed(db, mode)
    places = new_places(picked, _filled(db, mode), settings, picks.shared_split(db, picked))
    worn_before = worn_tests.used_by(db, mode)
    splits.save_settings(db, mode, settings)
    splits.assign(db, mode, places)
    held_out.save(db, mode, {pick.trace.id for pick in picked if pick.label is not None} - places.keys())
    worn_tests.take_on(db, mode, worn_tests.used_by(db, mode) - worn_before)


def _filled(db: Db, mode: Mode) -> dict[tuple[Part, Hashable], int]:
    """Count the labels in each part. Hunted ones do not fill test, so that it gets the fair ones first."""
    counted = counts.of(db, mode)
    classes = counted.classes
    classes.subtract({(Part.TEST, label): counted.hunted_in_test(label) for label in Verdict})
    return {(part, label): n for (part, label), n in classes.items() if part}


def label_goal(store: Store, mode: str) -> LabelGoal:
    """Say how far the labelling is from enough."""
    with store.read() as db:
        failure_mode = modes.named(db, mode)
        counted = counts.of(db, failure_mode)
        classes = counted.classes
        return LabelGoal(
            passes=sum(n for (_, label), n in classes.items() if label is Verdict.PASS),
            failures=sum(n for (_, label), n in classes.items() if label is Verdict.FAIL),
            wanted=splits.saved_choices(db, failure_mode).shares.labels_wanted,
            is_split=any(part for part, _ in classes),
            all_labelled=progress.trace_count(db, most=counted.labelled) is not None,
            waiting=counted.waiting,
            test_has_both=all(classes[Part.TEST, label] for label in Verdict),
        )
