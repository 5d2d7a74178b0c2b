"""Experts' preferences from and to files."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.hashing import digest
from workbench.core.names import checked_name
from workbench.core.paths import File
from workbench.core.text import storable
from workbench.formats.recorded_matches import read_matches
from workbench.formats.writing import check_writable, write_rows, written
from workbench.pairwise.matches import DRAW, Match, rounded
from workbench.store.db.database import Store
from workbench.store.pairs import comparisons, pair_labels, pair_seal, pair_splits
from workbench.store.pairs.comparisons import Pair
from workbench.store.pairs.pair_labels import PairLabel
from workbench.workflows.pairs.comparisons import comparison_named
from workbench.workflows.pairs.pair_labelling import MAX_REASON

_COLUMNS = ("question_id", "question", "model_a", "model_b", "winner", "labeller", "reason", "part")
_WINNERS = {1.0: "model_a", 0.0: "model_b", DRAW: "tie"}


def import_pair_labels(
    store: Store,
    labels: File | Iterable[Match],
    comparison: str | None = None,
    *,
    labeller: str | None = None,
    random_sample: bool = False,
) -> int:
    """Add experts' preferences, in any form that `rank` reads, and return how many were new.

    A row names its question by id or by text. Only a `random_sample` of the pairs can correct a win rate.
    """
    found = comparison_named(store, comparison)
    matches = read_matches(Path(labels)) if isinstance(labels, str | PathLike) else list(labels)
    with store.write() as db:
        by_name: dict[tuple[str, str, str], list[Pair]] = {}
        for pair in comparisons.pairs_of(db, found):
            for question in {pair.question_id, pair.a.question.strip()}:
                by_name.setdefault((question, pair.model_a, pair.model_b), []).append(pair)
        entries: dict[tuple[int, str], PairLabel] = {}
        for given in matches:
            match = given if given.model_a < given.model_b else given.swapped()
            named = by_name.get(match[:3]) or by_name.get((match.question.strip(), *match[1:3]), [])
            if len(named) != 1:
                raise WorkbenchError(
                    f"There are {len(named) or 'no'} pairs of {match.model_a!r} and {match.model_b!r} on "
                    f"{(match.question_id or match.question)[:80]!r}. Name each question by its id."
                )
            if match.score_a is None:
                continue
            who = checked_name(labeller or match.judge or store.user.name, "labeller")
            key, score, reason = (
                named[0].key,
                rounded(match.score_a),
                storable(" ".join(match.critiques)[:MAX_REASON]),
            )
            uid = digest([key, who, score, reason, found.meaning, random_sample])
            entry = PairLabel(key, who, score, reason, drawn=random_sample, uid=uid)
            if entries.setdefault((key, who), entry).score_a != score:
                raise WorkbenchError(
                    f"{who!r} has two preferences for one pair on {match.question_id[:80]!r}. "
                    "Name each row's expert in a `labeller` column. Nothing was added."
                )
        return pair_labels.append(db, found, entries.values())


def export_pair_labels(store: Store, out: File, comparison: str | None = None) -> int:
    """Write the labels that stand, as a table that `rank` and the import read. It is an opening of test."""
    found = comparison_named(store, comparison)
    check_writable(Path(out))
    with store.write() as db:
        labelled, parts = pair_seal.open_all(db, found, store.user.name), pair_splits.parts_of(db, found)
    rows = (
        (
            question,
            a.question,
            *systems,
            _WINNERS[vote.score_a],
            vote.labeller,
            vote.reason,
            str(parts.get(question, "")),
        )
        for (_, question, *systems, a, _), votes in labelled
        for vote in votes
    )
    return write_rows(out, _COLUMNS, rows)


def pair_labels_as_csv(store: Store, comparison: str) -> bytes:
    """What `export_pair_labels` writes, for a download."""
    return written(".csv", lambda out: export_pair_labels(store, out, comparison))[0]
