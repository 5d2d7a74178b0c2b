"""Experts' preferences on a comparison's pairs, and their split into train, dev and test."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from workbench.calibration.groups import trace_groups
from workbench.calibration.split import Group, Shares, place_groups
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part
from workbench.core.text import storable
from workbench.core.traces import Trace
from workbench.pairwise.matches import DRAW
from workbench.pairwise.orders import coin
from workbench.store.db.database import Store
from workbench.store.pairs import comparisons, pair_labels, pair_seal, pair_splits
from workbench.store.pairs.comparisons import Comparison, Pair
from workbench.store.pairs.pair_labels import SKIP, UNDO, LabelledPair, PairLabel
from workbench.store.pairs.pair_seal import Opening
from workbench.workflows.labelling.leases import ClientState, OutOfReach, lease
from workbench.workflows.pairs.listing import comparison_named

MAX_REASON = 5000
_LEFT_SHARES = {"a": 1.0, "b": 0.0, "tie": DRAW}


class BlindPair(NamedTuple):
    """Two answers on sides that are shuffled for each expert. It does not say whose they are."""

    id: str
    left: Trace
    right: Trace


class PairChoice(NamedTuple):
    uid: str  # a choice that is sent twice is written once
    id: str
    choice: str  # "a" (left), "b", "tie", "skip" or "undo"
    reason: str = ""
    replaces: str | None = None  # the uid of the choice that this one changes or undoes


@dataclass(frozen=True, slots=True)
class PairSplit:
    """Counts of labelled pairs."""

    train: int
    dev: int
    test: int
    waiting: int  # in no part yet
    test_openings: list[Opening]


def pairs_to_label(
    store: Store, comparison: str | None = None, client: ClientState | None = None
) -> list[BlindPair]:
    """Draw the user's next pairs at random. One in four goes to up to three experts."""
    compared, user = comparison_named(store, comparison), store.user.name
    client = client or ClientState(user, 10)

    def find(taken: set[str]) -> list[BlindPair]:
        with store.read() as db:
            pairs = pair_labels.next_pairs(db, compared, user, _keys(taken), client.want)
        return [_blind(pair, user) for pair in pairs]

    return lease(("pairs", store.name, compared.id), client, find, lambda pair: pair.id)


def pairs_out_of_reach(store: Store, comparison: Comparison, held: Iterable[str]) -> OutOfReach:
    """Count what is left once `pairs_to_label` has run out, besides the pairs that the user holds."""
    with store.read() as db:
        return OutOfReach(*pair_labels.lacking_votes(db, comparison, store.user.name, _keys(held)))


def label_pairs(store: Store, comparison: str | None, choices: Iterable[PairChoice]) -> dict[str, str]:
    """Save the user's choices on pairs from `pairs_to_label`. Return why, by uid, for those refused."""
    compared, choices = comparison_named(store, comparison), list(choices)
    entries, refused = [], {}
    with store.write() as db:
        alive = pair_labels.existing(db, compared, {_key(chosen.id) or 0 for chosen in choices})
        for chosen in choices:
            key = _key(chosen.id)
            if key is None or key not in alive:
                refused[chosen.uid] = "That pair is not in this comparison."
            elif chosen.choice not in (*_LEFT_SHARES, SKIP, UNDO) or len(chosen.reason) > MAX_REASON:
                refused[chosen.uid] = (
                    f"Choose A, B or tie, with a reason of at most {MAX_REASON:,} characters."
                )
            elif chosen.replaces and pair_labels.is_corrected(db, chosen.replaces, unless=chosen.uid):
                refused[chosen.uid] = "You have corrected this label since, and that stands."
            else:
                entries.append(_as_label(key, store.user.name, chosen))
        pair_labels.append(db, compared, entries)
    return refused


def own_pair_count(store: Store, comparison: Comparison) -> int:
    with store.read() as db:
        return pair_labels.count_of(db, comparison, store.user.name)


def split_pairs(store: Store, comparison: str | None = None, *, seed: int = 0) -> PairSplit:
    """Give each labelled pair that has no part its part for life. A question's pairs stay together."""
    compared = comparison_named(store, comparison)
    with store.write() as db:
        labelled, placed = pair_labels.labelled_pairs(db, compared), pair_splits.parts_of(db, compared)
        if not labelled:
            raise WorkbenchError(f"No pair of {compared.name!r} has a label yet. Label some first.")
        questions = next(iter(comparisons.outputs_of(db, compared).values()))
        traces = {key: questions[key].trace._replace(answer=None) for key in sorted(questions)}
        pair_splits.assign(db, compared, _places(traces, labelled, placed, seed))
    return pair_split_status(store, compared.name)


def pair_split_status(store: Store, comparison: str | None = None) -> PairSplit:
    """Count the labelled pairs in each part, and list who opened test."""
    compared = comparison_named(store, comparison)
    with store.read() as db:
        placed = pair_splits.parts_of(db, compared)
        counts = Counter(map(placed.get, pair_labels.labelled_questions(db, compared)))
        log = [opening._replace(result=None) for opening in pair_seal.log(db, compared)]
    return PairSplit(counts[Part.TRAIN], counts[Part.DEV], counts[Part.TEST], counts[None], log)


def retire_test_pairs(store: Store, comparison: str | None = None) -> PairSplit:
    """Move a worn test split into dev. New labels then fill a fresh one."""
    compared = comparison_named(store, comparison)
    with store.write() as db:
        if not pair_splits.move_test_to_dev(db, compared):
            raise WorkbenchError(
                f"The test split of {compared.name!r} is empty, so there is nothing to retire."
            )
        comparisons.save(db, compared.name, test_round=compared.test_round + 1)
    return pair_split_status(store, compared.name)


def dev_pairs(store: Store, comparison: str | None = None) -> list[LabelledPair]:
    """List the labelled pairs of dev, each with its experts' votes, in a fixed random order."""
    compared = comparison_named(store, comparison)
    with store.read() as db:
        return pair_labels.labelled(db, compared, Part.DEV)


def _places(
    traces: Mapping[str, Trace], labelled: Iterable[Pair], placed: Mapping[str, Part], seed: int
) -> dict[str, Part]:
    """Place the questions without reading the labels, so that each part stays a random sample."""
    sizes, keys = Counter(pair.question_id for pair in labelled), list(traces)
    asked = [trace._replace(question=trace.question or key) for key, trace in traces.items()]
    groups, members = [], []
    for positions in trace_groups(asked):
        together = [keys[at] for at in positions]
        taken = {placed[key] for key in together if key in placed}
        size = sum(sizes[key] for key in together if key not in placed)
        if size:
            # Questions that join two parts would leak, so they never go to test.
            allowed = tuple(taken or Part) if len(taken) < 2 else (Part.DEV,)
            groups.append(Group(Counter({"pair": size}), allowed))
            members.append(together)
    before: Counter[tuple[Part, Hashable]] = Counter()
    for key, part in placed.items():
        before[part, "pair"] += sizes[key]
    parts = place_groups(groups, before, Shares(), seed)
    return {key: part for together, part in zip(members, parts, strict=True) for key in together}


def _blind(pair: Pair, labeller: str) -> BlindPair:
    left, right = (side._replace(id="", model="", time="", metadata={}) for side in (pair.a, pair.b))
    if _swapped(labeller, pair.key):
        left, right = right, left
    return BlindPair(str(pair.key), left, right)


def _as_label(key: int, labeller: str, chosen: PairChoice) -> PairLabel:
    if chosen.choice in (SKIP, UNDO):
        return PairLabel(key, labeller, None, act=chosen.choice, uid=chosen.uid)
    swapped, left_share = _swapped(labeller, key), _LEFT_SHARES[chosen.choice]
    score_a = 1 - left_share if swapped else left_share
    reason = storable(chosen.reason.strip())
    return PairLabel(key, labeller, score_a, reason, swapped=swapped, drawn=True, uid=chosen.uid)


def _swapped(labeller: str, key: int) -> bool:
    return coin("sides", labeller, key)


def _keys(ids: Iterable[str]) -> list[int]:
    return [key for key in map(_key, ids) if key is not None]


def _key(id_: str) -> int | None:
    try:
        key = int(id_)
    except ValueError:
        return None
    if abs(key) >= 2**63:
        return None
    return key
