"""Splitting labelled traces into train, dev and test."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from workbench.calibration.groups import trace_groups
from workbench.calibration.split import WANTED_IN_TEST, Group, Shares, place_groups
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Mode, Part
from workbench.core.verdicts import Verdict
from workbench.store import modes, progress, splits
from workbench.store.database import Store
from workbench.store.sql import Db


@dataclass(frozen=True, slots=True)
class SplitStatus:
    counts: Mapping[Part, Mapping[Verdict, int]]
    waiting: int  # labelled, and placed by the next split
    held_out: int  # labelled, and in no part, because any part would leak or bias test
    shares: Shares
    seed: int
    test_groups: int  # conversations or questions that are independent of each other

    @property
    def placed(self) -> int:
        return sum(sum(classes.values()) for classes in self.counts.values())

    @property
    def test_needs(self) -> dict[Verdict, int]:
        return {label: max(WANTED_IN_TEST - n, 0) for label, n in self.counts[Part.TEST].items()}

    def as_json(self) -> dict[str, Any]:
        rest = {
            name: getattr(self, name)
            for name in ("test_needs", "waiting", "held_out", "shares", "seed", "test_groups")
        }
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


def split(
    store: Store, mode: str, *, seed: int | None = None, shares: tuple[float, float, float] | None = None
) -> SplitStatus:
    """Give each labelled trace that has no part its part for life.

    `shares` are the fractions for train, dev and test. They and the seed stay as they were last time.
    """
    if seed is not None and not 0 <= seed < 2**63:
        raise WorkbenchError("The seed must be a whole number from 0 to 2**63 - 1.")
    with store.write() as db:
        found = modes.named(db, mode)
        if not splits.class_counts(db, found):
            raise WorkbenchError(f"No trace has a label for {mode!r} yet. Label or import some first.")
        last_shares, last_seed = _settings(db, found)
        chosen = Shares(*shares) if shares else last_shares
        seed = last_seed if seed is None else seed
        splits.assign(db, found, _places(db, found, chosen, seed))
        splits.save_settings(db, found, seed=seed, **asdict(chosen))
        return status_in(db, found)


def split_status(store: Store, mode: str) -> SplitStatus:
    """The class counts of each part, and what test still needs."""
    with store.read() as db:
        return status_in(db, modes.named(db, mode))


def retire_test_split(store: Store, mode: str) -> SplitStatus:
    """Move a worn test split into dev. New labels then fill a fresh one."""
    with store.write() as db:
        found = modes.named(db, mode)
        if not splits.move_test_to_dev(db, found):
            raise WorkbenchError(f"The test split of {mode!r} is empty, so there is nothing to retire.")
        modes.configure(db, found, test_round=found.test_round + 1)
        return status_in(db, modes.named(db, mode))


def status_in(db: Db, mode: Mode) -> SplitStatus:
    counts = splits.class_counts(db, mode)
    shares, seed = _settings(db, mode)
    unplaced = sum(counts[None, label] for label in Verdict)
    # Only a trace tied to one already placed can be held out.
    waiting = len(_places(db, mode, shares, seed)) if 0 < unplaced < counts.total() else unplaced
    by_part = {part: {label: counts[part, label] for label in Verdict} for part in Part}
    return SplitStatus(by_part, waiting, unplaced - waiting, shares, seed, splits.groups_in_test(db, mode))


def _settings(db: Db, mode: Mode) -> tuple[Shares, int]:
    saved = splits.saved_settings(db, mode)
    seed = saved.pop("seed", 0)
    return Shares(**saved), seed


def _places(db: Db, mode: Mode, shares: Shares, seed: int) -> list[tuple[str, Part, str]]:
    """(trace id, part, cluster) for each labelled trace that can be placed."""
    old = splits.assigned(db, mode)
    new = splits.labelled(db, mode, None)
    groups, members = [], []
    for positions in trace_groups([*(trace for trace, _, _ in old), *(item.trace for item in new)]):
        anchors = [old[index] for index in positions if index < len(old)]
        joining = [new[index - len(old)] for index in positions if index >= len(old)]
        allowed = tuple(part for part in Part if all(part is taken for _, taken, _ in anchors))
        if allowed == (Part.TEST,):
            joining = [item for item in joining if not item.found_by.follows_verdicts]
        elif any(item.found_by.follows_verdicts for item in joining):
            allowed = tuple(part for part in allowed if part is not Part.TEST)
        if joining and allowed:
            groups.append(Group(Counter(item.verdict for item in joining), allowed))
            members.append((joining, anchors[0][2] if anchors else joining[0].trace.id))
    placed: dict[tuple[Part, Hashable], int] = {
        (part, label): n for (part, label), n in splits.class_counts(db, mode).items() if part
    }
    parts = place_groups(groups, placed, shares, seed)
    return [
        (item.trace.id, part, cluster)
        for (joining, cluster), part in zip(members, parts, strict=True)
        for item in joining
    ]


def label_goal(store: Store, mode: str) -> LabelGoal:
    """Unlike `split_status`, it reads no trace."""
    with store.read() as db:
        found = modes.named(db, mode)
        counts = splits.class_counts(db, found)
        passes, failures = (sum(n for (_, label), n in counts.items() if label is each) for each in Verdict)
        wanted, is_split = _settings(db, found)[0].labels_wanted, any(part for part, _ in counts)
        all_labelled = progress.trace_count(db, most=progress.labelled(db, found)) is not None
        return LabelGoal(passes, failures, wanted, is_split, all_labelled)
