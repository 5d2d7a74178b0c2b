"""The bias probes of a comparison's judge."""

from collections.abc import Mapping, Sequence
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
from workbench.store.probes import Said
from workbench.workflows.pairs.matches import mean_if_known
from workbench.workflows.pairs.pair_work import judge_of
from workbench.workflows.runs.work import ListedWork, Task

_PADDED = ("padded first", "padded second", "control")
_NO_CHOICES = Undefined("Self-preference needs experts' choices on dev. Label some pairs, then split them.")
_ORDERS = ("A first", "B first")
_WINNERS = {1.0: "The first wins", DRAW: "Tie", 0.0: "The second wins"}


def pair_probes(
    store: Store, comparison: Comparison, limit: int
) -> ListedWork[tuple[int, str], TwoAnswers, Preference]:
    with store.read() as db:
        pairs = probes.dev_pairs(db, comparison, limit)
    if not pairs:
        raise WorkbenchError(
            f"{comparison.name!r} has no dev pair whose answers differ. Label more pairs, then split them."
        )
    return ListedWork(store, judge_of(store, comparison), _tasks(pairs), checks_authors=False)


def save_pair_probes(
    db: Db, comparison: Comparison, results: Mapping[tuple[int, str], Preference], family: str
) -> None:
    said = {key: Said(preference.share, preference.critique) for key, preference in results.items()}
    endpoints = pair_judge_for(comparison.judge).endpoints
    by_name = family_of(endpoints[0].model) if endpoints else ""
    family = family or probes.of_comparison(db, comparison).family or by_name
    probes.save_for_comparison(db, comparison, family, said)


def probes_of_comparison(store: Store, comparison: Comparison) -> Probes | Undefined:
    with store.read() as db:
        family, said = probes.of_comparison(db, comparison)
        pairs = probes.dev_pairs(db, comparison, None, probed=True)
        on = "dev" if pair_splits.is_split(db, comparison) else "a comparison with no split yet"
        labelled = pair_labels.labelled(db, comparison, Part.DEV)
    if not pairs:
        return Undefined(f"The present judge of {comparison.name!r} has not been probed for bias yet.")
    experts = {pair.key: fmean(vote.score_a for vote in votes) for pair, votes in labelled}
    both_orders, duels, favoured = [], [], []
    biased: dict[str, list[Pair]] = {POSITION: [], VERBOSITY: [], SELF_PREFERENCE: []}
    for pair in pairs:
        forward, backward = (said[pair.key][order].share for order in _ORDERS)
        both_orders.append((pair.question_id, forward, backward))
        if leaning(forward, backward) not in (Leaning.CONSISTENT, Leaning.FAILED):
            biased[POSITION].append(pair)
        if "control" in said[pair.key]:
            first, second, control = (said[pair.key][variant].share for variant in _PADDED)
            duel = PaddedDuel(pair.question_id, first, opposite(second), control)
            duels.append(duel)
            if min(duel.padded_first or 0, duel.padded_second or 0) > DRAW:
                biased[VERBOSITY].append(pair)
        own_side = _favoured(pair, family, comparison.order, (forward, backward), experts.get(pair.key))
        if own_side:
            favoured.append(own_side)
            if (own_side.judge or 0) > DRAW >= own_side.experts:
                biased[SELF_PREFERENCE].append(pair)
    return Probes(
        comparison.name,
        comparison.fingerprint,
        on,
        n=len(pairs),
        position=position_shares(both_orders),
        verbosity=padded_wins(duels),
        self_preference=self_preference(family, favoured) if experts or not family else _NO_CHOICES,
        examples=[
            _example(probe, pair, said[pair.key], experts.get(pair.key))
            for probe in biased
            for pair in biased[probe][:EXAMPLES_SHOWN]
        ],
    )


def _tasks(pairs: Sequence[Pair]) -> list[Task[tuple[int, str], TwoAnswers]]:
    """Show each pair in both orders, and one of its answers against a padded and an identical copy."""
    tasks, used = [], set()
    for pair in pairs:
        shown = {"A first": (pair.a, pair.b), "B first": (pair.b, pair.a)}
        plain = _to_pad(pair)
        if plain.answer and plain.id not in used:  # an answer can be in many pairs
            used.add(plain.id)
            longer = plain._replace(answer=padded(plain.answer))
            shown["padded first"], shown["padded second"] = (longer, plain), (plain, longer)
            shown["control"] = (plain, plain)
        tasks += [Task((pair.key, variant), answers) for variant, answers in shown.items()]
    return tasks


def _to_pad(pair: Pair) -> Trace:
    return pair.a if coin("pad", pair.key) else pair.b


def _favoured(
    pair: Pair, family: str, order: Order, shares: Sequence[float | None], experts: float | None
) -> Favoured | None:
    """Score the side of the judge's family, in a labelled pair in which it meets another family."""
    own_a = family_of(pair.a.model or pair.model_a) == family
    own_b = family_of(pair.b.model or pair.model_b) == family
    if experts is None or own_a == own_b:
        return None
    orders = swaps(order, pair.question_id, pair.model_a, pair.model_b)
    judge = mean_if_known(scores(order, {swapped: shares[swapped] for swapped in orders}))
    if own_a:
        return Favoured(pair.question_id, True, judge, experts)
    return Favoured(pair.question_id, True, opposite(judge), 1 - experts)


def _example(probe: str, pair: Pair, said: Mapping[str, Said], experts: float | None) -> ProbeExample:
    facts = [("Question", pair.a.question)]
    if probe == VERBOSITY:
        variants: Sequence[str] = _PADDED
        facts.append(("Answer", _to_pad(pair).answer or ""))
    else:
        variants = _ORDERS
        facts += [(f"A: {pair.model_a}", pair.a.answer or ""), (f"B: {pair.model_b}", pair.b.answer or "")]
        facts.append(("Experts", "" if experts is None else f"{experts:.0%} for A"))
    for variant in variants:
        share, critique = said[variant]
        verdict = "No verdict" if share is None else _WINNERS[rounded(share)]
        facts.append((f"Judge, {variant}", f"{verdict}. {critique}".strip()))
    return ProbeExample(probe, pair.question_id, facts)
