"""The bias probes of a comparison's judge."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from workbench.calibration.families import family_of
from workbench.calibration.padding import padded
from workbench.calibration.probes import Favoured, PaddedDuel, padded_wins, self_preference
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Undefined
from workbench.core.labels import Part
from workbench.core.traces import Trace
from workbench.judges.kinds import pair_judge_for
from workbench.judges.protocol import TwoAnswers
from workbench.pairwise.matches import DRAW, Preference, opposite, rounded
from workbench.pairwise.orders import Order, coin, scores, swaps
from workbench.pairwise.position import Leaning, leaning, position_shares
from workbench.reports.probes import (
    EXAMPLES_SHOWN,
    POSITION,
    SELF_PREFERENCE,
    VERBOSITY,
    ProbeExample,
    Probes,
)
from workbench.store import probes
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.pairs import pair_labels, pair_splits
from workbench.store.pairs.comparisons import Comparison, Pair
from workbench.store.probes import Said, Trials
from workbench.workflows.pairs.pair_work import judge_of
from workbench.workflows.runs.work import ListedWork, Task

_PADDED = ("padded first", "padded second")
_ORDERS = ("A first", "B first")
_WINNERS = {1.0: "The first wins", DRAW: "Tie", 0.0: "The second wins"}


def pair_probes(
    store: Store, comparison: Comparison, limit: int
) -> ListedWork[tuple[int, str], TwoAnswers, Preference]:
    """By pair key and variant."""
    with store.read() as db:
        pairs = probes.dev_pairs(db, comparison, limit)
    if not pairs:
        raise WorkbenchError(
            f"{comparison.name!r} has no dev pair whose answers differ. Label more pairs, then split them."
        )
    tasks = [Task(key, answers) for key, answers in _showings(pairs)]
    lock = f"compare {comparison.id}"  # a run asks for some of the same replies
    return ListedWork(store, judge_of(store, comparison), tasks, lock=lock, checks_authors=False)


def save_pair_probes(
    db: Db, comparison: Comparison, results: Mapping[tuple[int, str], Preference], family: str
) -> None:
    said: dict[int, dict[str, Said]] = {}
    for (key, variant), preference in results.items():
        said.setdefault(key, {})[variant] = Said(preference.share, preference.critique)
    endpoints = pair_judge_for(comparison.judge).endpoints
    by_name = family_of(endpoints[0].model) if endpoints else ""
    family = family or probes.of_comparison(db, comparison).family or by_name
    probes.save_for_comparison(db, comparison, Trials(family, said))


def probes_of_comparison(store: Store, comparison: Comparison) -> Probes | Undefined:
    with store.read() as db:
        family, said = probes.of_comparison(db, comparison)
        pairs = probes.dev_pairs(db, comparison, None, probed=True)
        on = "dev" if pair_splits.is_split(db, comparison) else "a comparison with no split yet"
        labelled = pair_labels.labelled(db, comparison, Part.DEV)
    if not pairs:
        return Undefined(f"The present judge of {comparison.name!r} has not been probed for bias yet.")
    both = [(pair, [said[pair.key][order].share for order in _ORDERS]) for pair in pairs]
    duels = [
        (pair, PaddedDuel(pair.question_id, first.share, opposite(second.share), control.share))
        for pair in pairs
        if "control" in said[pair.key]
        for first, second, control in [[said[pair.key][name] for name in (*_PADDED, "control")]]
    ]
    experts = {pair.key: fmean(vote.score_a for vote in votes) for pair, votes in labelled}
    favoured = [
        (pair, item)
        for pair, shares in both
        if pair.key in experts
        and (item := _favoured(pair, family, comparison.order, shares, experts[pair.key]))
    ]
    shown = {
        POSITION: [
            pair for pair, shares in both if leaning(*shares) not in (Leaning.CONSISTENT, Leaning.FAILED)
        ],
        VERBOSITY: [
            pair for pair, duel in duels if min(duel.padded_first or 0, duel.padded_second or 0) > DRAW
        ],
        SELF_PREFERENCE: [pair for pair, item in favoured if (item.judge or 0) > DRAW >= item.experts],
    }
    return Probes(
        comparison.name,
        comparison.fingerprint,
        on,
        n=len(pairs),
        position=position_shares(
            [(pair.question_id, forward, backward) for pair, (forward, backward) in both]
        ),
        verbosity=padded_wins([duel for _, duel in duels]),
        self_preference=self_preference(family, [item for _, item in favoured])
        if experts or not family
        else Undefined("Self-preference needs experts' choices on dev. Label some pairs, then split them."),
        examples=[
            _example(probe, pair, said[pair.key], experts.get(pair.key))
            for probe, found in shown.items()
            for pair in found[:EXAMPLES_SHOWN]
        ],
    )


def _showings(pairs: Sequence[Pair]) -> Iterator[tuple[tuple[int, str], tuple[Trace, Trace]]]:
    """Each pair in both orders, and one of its answers against a padded and an identical copy."""
    used = set()
    for pair in pairs:
        shown = {"A first": (pair.a, pair.b), "B first": (pair.b, pair.a)}
        plain = _to_pad(pair)
        if plain.answer and plain.id not in used:  # an answer can be in many pairs
            used.add(plain.id)
            longer = plain._replace(answer=padded(plain.answer))
            shown |= {
                "padded first": (longer, plain),
                "padded second": (plain, longer),
                "control": (plain, plain),
            }
        yield from (((pair.key, variant), answers) for variant, answers in shown.items())


def _to_pad(pair: Pair) -> Trace:
    return pair.a if coin("pad", pair.key) else pair.b


def _favoured(
    pair: Pair, family: str, order: Order, shares: Sequence[float | None], experts: float
) -> Favoured | None:
    """The own family's side of a pair in which it meets another family."""
    own_a, own_b = (
        family_of(model) == family for model in (pair.a.model or pair.model_a, pair.b.model or pair.model_b)
    )
    if own_a == own_b:
        return None
    each = scores(
        order,
        {swapped: shares[swapped] for swapped in swaps(order, pair.question_id, pair.model_a, pair.model_b)},
    )
    judge = None if None in each else fmean(score for score in each if score is not None)
    if own_a:
        return Favoured(pair.question_id, True, judge, experts)
    return Favoured(pair.question_id, True, opposite(judge), 1 - experts)


def _example(probe: str, pair: Pair, said: Mapping[str, Said], experts: float | None) -> ProbeExample:
    facts = [("Question", pair.a.question)]
    if probe == VERBOSITY:
        facts.append(("Answer", _to_pad(pair).answer or ""))
    else:
        facts += [(f"A: {pair.model_a}", pair.a.answer or ""), (f"B: {pair.model_b}", pair.b.answer or "")]
        facts.append(("Experts", "" if experts is None else f"{experts:.0%} for A"))
    for variant in (*_PADDED, "control") if probe == VERBOSITY else _ORDERS:
        share, critique = said[variant]
        verdict = "No verdict" if share is None else _WINNERS[rounded(share)]
        facts.append((f"Judge, {variant}", f"{verdict}. {critique}".strip()))
    return ProbeExample(probe, pair.question_id, facts)
