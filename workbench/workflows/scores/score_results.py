"""A scorer's figures on a batch or in a file, and its scores trace by trace."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, TypedDict, Unpack

from workbench.core.errors import NotFoundError, WorkbenchError
from workbench.core.intervals import effect_in_whole
from workbench.core.keywords import only
from workbench.core.paths import File
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict
from workbench.formats.scores import number_text, read_ratings
from workbench.formats.tables.json_values import cell_text, pick
from workbench.formats.writing import write_rows, written
from workbench.models.options import RunKeywords
from workbench.scoring.experts import RatingReader
from workbench.scoring.mean import Moments, Unknown, mean_score
from workbench.scoring.scale import Scale, Score
from workbench.scoring.summary import Observation, ScoreSummary, design_effects, summarise
from workbench.store import scores
from workbench.store.data import batches, scopes
from workbench.store.data.scopes import Scope
from workbench.store.db.database import Store
from workbench.store.scores import Listing, Scored, Totals
from workbench.workflows.data.intake.staging import readable_path
from workbench.workflows.runs.judging import Progress
from workbench.workflows.scores.scorers import rubric_of
from workbench.workflows.scores.scoring import ScoreRun, batch_rows, run_scorer, scorer_and_batch

SAMPLE = 10_000  # of a larger batch, so that a million traces take no longer
SYSTEM = "system"  # the model that wrote the answer, as a column
_NONE = "(none)"
_COLUMNS = ("id", "score", "label", "no_score", "critique", "question", "answer")


@dataclass(frozen=True, slots=True)
class Breakdown:
    """What to work out beside the mean."""

    by: str | None = None  # a metadata column, or "system"
    rating: str | None = None  # the column of experts' ratings: in `ratings` if given, else in the metadata
    ratings: File | None = None
    rating_scale: str | None = None  # the experts' scale, where it is not the scorer's
    ratings_where: Mapping[str, str] | None = None  # the rows of `ratings` to read
    id: str | None = None  # the column of `ratings` that holds trace ids

    def filed(self) -> Mapping[str, Sequence[str]] | None:
        if self.ratings is None:
            return None
        return read_ratings(self.ratings, self.rating, self.id, self.ratings_where)


@dataclass(frozen=True, slots=True)
class ScoreResult:
    summary: ScoreSummary
    run: ScoreRun

    def as_json(self) -> dict[str, Any]:
        summary = {field.name: getattr(self.summary, field.name) for field in fields(self.summary)}
        return summary | {"run": self.run}


class BreakdownKeywords(TypedDict, total=False):
    """The fields of Breakdown."""

    by: str | None
    rating: str | None
    ratings: File | None
    rating_scale: str | None
    ratings_where: Mapping[str, str] | None
    id: str | None


class ScoreKeywords(BreakdownKeywords, RunKeywords, total=False):
    """What to work out, and how to run."""


def score(
    store: Store,
    scorer: str,
    batch: str,
    *,
    whole: bool = False,
    progress: Progress | None = None,
    **options: Unpack[ScoreKeywords],
) -> ScoreResult:
    """Score what is not scored yet of a batch, and sum it up.

    The options are those of `score_summary` and of `run_judge`.
    """
    breakdown = only(BreakdownKeywords, options)
    _breakdown(store, breakdown).filed()  # so that a bad file is refused before any call
    run = run_scorer(store, scorer, batch, progress=progress, **only(RunKeywords, options))
    return ScoreResult(score_summary(store, scorer, batch, whole=whole, **breakdown), run)


def score_summary(
    store: Store, scorer: str, batch: str, *, whole: bool = False, **breakdown: Unpack[BreakdownKeywords]
) -> ScoreSummary:
    """Work out the mean of a batch's stored scores. It makes no call.

    `by` names a column for means by category. `rating` names the column of experts' ratings, which is in the
    file `ratings` (joined by its `id` column, and narrowed by `ratings_where={column: value}`) or else in the
    metadata; `rating_scale` is the experts' scale.
    Figures from metadata use a random 10,000 traces of a larger batch, unless you ask for it `whole`.
    """
    version, within = scorer_and_batch(store, scorer, batch)
    scale, wanted = rubric_of(version).scale, _breakdown(store, breakdown)
    if whole or within.size <= SAMPLE:
        return replace(
            summary_of(version.name, scale, batch_rows(store, version, within), wanted), batch=batch
        )
    sample = list(batch_rows(store, version, within, SAMPLE))
    summary = summary_of(version.name, scale, sample, Breakdown(wanted.by) if wanted.ratings else wanted)
    with store.read() as db:
        summary = _of_all(summary, sample, scores.totals(db, version, within))
        filed = wanted.filed()
        if filed:  # a sample would hold few of the rated traces
            rows = scores.by_id(db, version, within, filed)
            rated = summary_of(version.name, scale, rows, replace(wanted, by=None))
            summary = replace(summary, experts=rated.experts, off_scale=rated.off_scale)
    return replace(summary, batch=batch, sampled=SAMPLE, sampled_from=within.size)


def _breakdown(store: Store, given: BreakdownKeywords) -> Breakdown:
    breakdown = Breakdown(**given)
    if breakdown.ratings is not None:
        readable_path(store, breakdown.ratings)
    return breakdown


def scored_traces(
    store: Store, scorer: str, batch: str, listing: str = Listing.LOWEST, *, start: int = 0, size: int = 50
) -> list[tuple[Trace, Score]]:
    """List a page of the traces outside test: the "lowest" scores, the "highest", or "no score"."""
    if listing not in list(Listing):
        raise NotFoundError("listing", listing, (choice.value for choice in Listing))
    version, within = scorer_and_batch(store, scorer, batch)
    with store.read() as db:
        return scores.ranked(db, version, within, Listing(listing), max(start, 0), max(size, 0))


def export_scores(store: Store, scorer: str, batch: str, out: File) -> int:
    """Write a batch's scores as .csv, .jsonl, .xlsx or .parquet, but for sealed ones. Returns how many."""
    store.user.require_owner("write files on the server")
    return write_scores(batch_rows(store, *scorer_and_batch(store, scorer, batch)), out)


def scores_as_csv(store: Store, scorer: str, batch: str) -> bytes:
    """Return what `export_scores` writes, for a download."""
    rows = batch_rows(store, *scorer_and_batch(store, scorer, batch))
    content, _ = written(".csv", partial(write_scores, rows))
    return content


def score_columns(store: Store, batch: str) -> list[str]:
    """List the columns that `by` and `rating` can name, as far as a sample of the batch shows."""
    with store.read() as db:
        sample = scopes.sample(db, Scope.of_batch(batches.named(db, batch)), 500)
    return sorted({column for trace in sample for column in _columns(trace)})


def write_scores(rows: Iterable[Scored], out: File) -> int:
    cells = (
        (trace.id, *_cells(given), trace.question, trace.answer)
        for trace, given, sealed in rows
        if given and not sealed
    )
    return write_rows(out, _COLUMNS, cells)


def summary_of(name: str, scale: Scale, rows: Iterable[Scored], wanted: Breakdown) -> ScoreSummary:
    """Sum up the rows. Sealed ones count only overall, since a mean of a few would give verdicts away."""
    filed = wanted.filed()
    reader = RatingReader(scale, Scale.parse(wanted.rating_scale) if wanted.rating_scale else None)
    unseen = set(filter(None, (wanted.by, wanted.rating if filed is None else None)))
    columns: dict[str, None] = {}
    shared: dict[tuple[str, ...], tuple[str, ...]] = {}  # one copy of each, however large the batch
    observations, sealed, joined = [], 0, False
    for trace, given, in_test in rows:
        if unseen:
            columns |= dict.fromkeys(_columns(trace))
            unseen = {column for column in unseen if column not in columns and not _values(trace, column)}
        joined = joined or filed is None or trace.id in filed
        sealed += in_test and given is not None
        categories: tuple[str, ...] = ()
        ratings: Sequence[str] = ()
        if not in_test:
            if wanted.by:
                categories = tuple(dict.fromkeys(_values(trace, wanted.by) or [_NONE]))
            if filed is None:
                ratings = list(map(number_text, _values(trace, wanted.rating)))
            else:
                ratings = filed.get(trace.id, ())
        observations.append(
            Observation(
                _observed(given),
                sys.intern(given.label) if given else "",
                trace.group,
                shared.setdefault(categories, categories),
                reader.mean(trace.id, ratings),
            )
        )
    if unseen:
        raise NotFoundError("column", min(unseen), list(columns)[:60])
    if filed is not None and not joined:
        raise WorkbenchError(
            "No id in the ratings file is the id of one of these traces. Name its id column (--id)."
        )
    summary = summarise(name, scale, observations, wanted.by or "")
    return replace(summary, sealed=sealed, off_scale=reader.off_scale)


def _of_all(summary: ScoreSummary, sample: Sequence[Scored], totals: Totals) -> ScoreSummary:
    """Put the whole batch's mean and counts into a sample's summary."""
    seen = [Observation(_observed(row.score), group=row.trace.group) for row in sample]
    in_known, in_all = design_effects(seen, summary.scale)
    no_score, failed = sum(totals.causes.values()), totals.causes.get(Cause.ERROR, 0)
    unknown = Unknown(no_score - failed, totals.unscored + failed)
    known = Moments(
        totals.scored, totals.mean, totals.variance, effect_in_whole(in_known, summary.scored, totals.scored)
    )
    mean = mean_score(
        known, unknown, summary.scale, effect_in_whole(in_all, len(seen), known.n + unknown.total)
    )
    return replace(
        summary, mean=mean, scored=known.n, no_score=no_score, causes=totals.causes, unscored=totals.unscored
    )


def _observed(given: Score | None) -> float | Cause | None:
    if given is None:
        return None
    return given.value.cause if isinstance(given.value, NoVerdict) else given.value


def _columns(trace: Trace) -> list[str]:
    if trace.model:
        return [*trace.metadata, SYSTEM]
    return list(trace.metadata)


def _values(trace: Trace, column: str | None) -> Sequence[str]:
    """Read a cell's values. A list is several categories, or several experts' ratings."""
    if not column:
        return ()
    value = pick(dict(trace.metadata), column)
    if value is None and column in (SYSTEM, "model"):
        value = trace.model
    return list(filter(None, map(cell_text, value if isinstance(value, list) else [value])))


def _cells(given: Score) -> tuple[float | None, str, str, str]:
    if isinstance(given.value, NoVerdict):
        return None, given.label, given.value.cause.value, given.critique or given.value.detail
    return given.value, given.label, "", given.critique
