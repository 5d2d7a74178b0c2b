"""Experts' preferences from and to files."""

from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path

from workbench.core.errors import WorkbenchError
from workbench.core.names import checked_name
from workbench.core.paths import File
from workbench.core.text import storable
from workbench.formats.recorded_matches import LABEL_ID, RecordedLabel, read_pair_labels
from workbench.formats.writing import check_writable, write_rows, written
from workbench.pairwise.matches import DRAW, Match, rounded
from workbench.store.db.database import Store
from workbench.store.pairs import comparisons, pair_labels, pair_seal, pair_splits
from workbench.store.pairs.comparisons import Pair
from workbench.store.pairs.pair_labels import PairLabel
from workbench.workflows.data.intake.staging import readable_path
from workbench.workflows.pairs.listing import comparison_named
from workbench.workflows.pairs.pair_labelling import MAX_REASON

_COLUMNS = ("question_id", "question", "model_a", "model_b", "winner", "labeller", "reason", "part", LABEL_ID)
_WINNERS = {1.0: "model_a", 0.0: "model_b", DRAW: "tie"}
_PairsByName = dict[tuple[str, str, str], list[Pair]]  # by the question's id or text, and the two systems


def import_pair_labels(
    store: Store,
    labels: File | Iterable[Match],
    comparison: str | None = None,
    *,
    labeller: str | None = None,
    random_sample: bool = False,
    winners: str | None = None,
) -> int:
    """Add experts' preferences, in any form that `rank` reads, and return how many were new.

    A row names its question by id or by text. Only a `random_sample` of the pairs can correct a win rate.
    A row replaces its labeller's earlier choice, unless it is our export of a label that has changed since.
    `winners` is as for `rank`.
    """
    compared = comparison_named(store, comparison)
    if isinstance(labels, str | PathLike):
        preferences = read_pair_labels(readable_path(store, labels), winners)
    else:
        preferences = list(map(RecordedLabel, labels))
    with store.write() as db:
        pairs_by_name = _by_name(comparisons.pairs_of(db, compared))
        histories = pair_labels.histories(db, compared)
        scores: dict[tuple[int, str], float] = {}
        entries = []
        for given, label_id in preferences:
            match = given if given.model_a < given.model_b else given.swapped()
            key = _pair_of(match, pairs_by_name).key
            if match.score_a is None:
                continue
            who = checked_name(labeller or match.judge or store.user.name, "labeller")
            score = rounded(match.score_a)
            if (key, who) not in scores:
                scores[key, who] = score
                reason = storable(" ".join(match.critiques)[:MAX_REASON])
                entry = PairLabel(key, who, score, reason, drawn=random_sample)
                entries.append(_what_is_new(entry, label_id, histories[key, who]))
            elif scores[key, who] != score:
                raise WorkbenchError(
                    f"{who!r} has two preferences for one pair on {match.question_id[:80]!r}. "
                    "Name each row's expert in a `labeller` column. Nothing was added."
                )
        return pair_labels.append(db, compared, filter(None, entries))


def _what_is_new(entry: PairLabel, label_id: int | None, history: dict[int, PairLabel]) -> PairLabel | None:
    """Return the label to append after the labeller's earlier ones on the pair, if it says anything new."""
    if not history:
        return entry
    *replaced_ids, latest_id = history
    latest = history[latest_id]
    if label_id in replaced_ids and history[label_id].score_a == entry.score_a:
        return None  # the export is older than a correction
    # How the pair was picked does not change with a new word on it.
    updated = replace(entry, drawn=entry.drawn or latest.drawn)
    if any(label.reason == entry.reason and label.score_a != entry.score_a for label in history.values()):
        updated = replace(updated, reason="")  # it explained another choice
    if entry.score_a == latest.score_a:
        updated = replace(updated, reason=updated.reason or latest.reason, swapped=latest.swapped)
    if updated == latest:
        return None
    return updated


def export_pair_labels(store: Store, out: File, comparison: str | None = None) -> int:
    """Write the labels that stand, as a table that `rank` and the import read. It is an opening of test."""
    store.user.require_owner("name a file on the server")
    return _export(store, Path(out), comparison)


def pair_labels_as_csv(store: Store, comparison: str) -> bytes:
    """Return what `export_pair_labels` writes, for a download."""
    content, _ = written(".csv", lambda out: _export(store, out, comparison))
    return content


def _export(store: Store, out: Path, comparison: str | None) -> int:
    compared = comparison_named(store, comparison)
    check_writable(out)
    with store.write() as db:
        labelled = pair_seal.open_all(db, compared, store.user.name)
        parts = pair_splits.parts_of(db, compared)
    rows = (
        (
            pair.question_id,
            pair.a.question,
            pair.model_a,
            pair.model_b,
            _WINNERS[vote.score_a],
            vote.labeller,
            vote.reason,
            str(parts.get(pair.question_id, "")),
            vote.id,
        )
        for pair, votes in labelled
        for vote in votes
    )
    return write_rows(out, _COLUMNS, rows)


def _by_name(pairs: Iterable[Pair]) -> _PairsByName:
    by_name: _PairsByName = {}
    for pair in pairs:
        for question in {pair.question_id, pair.a.question.strip()}:
            by_name.setdefault((question, pair.model_a, pair.model_b), []).append(pair)
    return by_name


def _pair_of(match: Match, by_name: _PairsByName) -> Pair:
    by_id = by_name.get((match.question_id, match.model_a, match.model_b))
    candidates = by_id or by_name.get((match.question.strip(), match.model_a, match.model_b), [])
    if len(candidates) != 1:
        raise WorkbenchError(
            f"There are {len(candidates) or 'no'} pairs of {match.model_a!r} and {match.model_b!r} on "
            f"{(match.question_id or match.question)[:80]!r}. Name each question by its id."
        )
    return candidates[0]
