"""`workbench score`"""

from pathlib import Path
from typing import Annotated, Unpack

import typer

from workbench.cli.command import Output, Store, command, in_sections, progress_bar, quoted
from workbench.cli.options import DryRun, Where, conditions, given, option
from workbench.core.errors import WorkbenchError
from workbench.formats import writing
from workbench.models.options import RunKeywords
from workbench.reports import scores as score_words
from workbench.workflows.scores import recorded_scores, score_results, scoring

app = typer.Typer()


@command(app, "score")
def score(
    store: Store,
    scorer: Annotated[str | None, typer.Argument(help="A name from `workbench scorer add`.")] = None,
    batch: Annotated[str | None, option("NAME", "The traces to score.")] = None,
    out: Annotated[Path | None, option("FILE", "Write each trace's score.")] = None,
    by: Annotated[str | None, option("COL", "Means by this metadata column, or by system.")] = None,
    rating: Annotated[
        str | None, option("COL", "Experts' ratings: in --ratings, or else in the metadata.")
    ] = None,
    ratings: Annotated[Path | None, option("FILE", "A table of experts' ratings, joined by id.")] = None,
    ratings_where: Annotated[
        list[str] | None, option("COL=VALUE", "Read only these ratings. Repeatable.")
    ] = None,
    rating_scale: Annotated[str | None, option("SCALE", "The experts' scale. Default: the scorer's.")] = None,
    id: Annotated[
        str | None, option("COL", "The files' id column, or A+B. Default: id, trace_id or text_id.")
    ] = None,
    whole: Annotated[bool, typer.Option("--all", help="Break down all of a large batch.")] = False,
    recorded: Annotated[Path | None, option("FILE", "A table. With SCORER and --batch it is kept.")] = None,
    value: Annotated[str | None, option("COL", "The column of scores.")] = None,
    probabilities: Annotated[str | None, option("NAME", "The labels' probability columns, as p_{}.")] = None,
    scale: Annotated[str | None, option("SCALE", "Such as 1-5, or bad=0,good=1.")] = None,
    min_mass: Annotated[float | None, option("P", "No score under this total probability.")] = None,
    where: Where = None,
    dry_run: DryRun = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Score a batch, or read recorded scores. It gives means, and correlation with experts' ratings."""
    figures = given(
        by=by,
        rating=rating,
        ratings=ratings,
        ratings_where=conditions(ratings_where),
        rating_scale=rating_scale,
        id=id,
    )
    columns = given(
        value=value, probabilities=probabilities, scale=scale, min_mass=min_mass, where=conditions(where)
    )
    if dry_run and recorded:
        raise WorkbenchError("Recorded scores cost nothing. Leave --dry-run out.")
    if out:
        writing.check_writable(out)
    if recorded and not (scorer or batch):
        summary = recorded_scores.score_recorded(recorded, out=out, **columns, **figures)
        return in_sections(summary, score_words.score_sections(summary))
    if not (scorer and batch):
        raise WorkbenchError("Name a scorer and a --batch, or only a file of scores with --recorded.")
    if dry_run:
        return quoted(scoring.quote_scorer(store, scorer, batch, **run_options))
    if recorded:
        recorded_scores.import_scores(store, scorer, batch, recorded, id=id, **columns)
    elif columns:
        raise WorkbenchError(
            f"--{min(columns).replace('_', '-')} goes with --recorded. See `workbench scorer add`, "
            "or --ratings-where."
        )
    with progress_bar("Scoring") as report:
        result = score_results.score(
            store, scorer, batch, progress=report, whole=whole, **figures, **run_options
        )
    if out:
        score_results.export_scores(store, scorer, batch, out)
    return in_sections(result, score_words.score_sections(result.summary), result.run.problem)
