"""`workbench score`"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

import typer

from workbench.cli.command import Output, command, in_sections, progress_bar, quoted
from workbench.cli.options import (
    DryRun,
    Where,
    conditions,
    given,
    option,
)
from workbench.cli.scores import scorers
from workbench.core.errors import WorkbenchError
from workbench.models.options import RunKeywords

if TYPE_CHECKING:
    from workbench.store.db.database import Store

app = typer.Typer()
app.add_typer(scorers.app, name="scorer")
_figures = partial(option, panel="Figures")
_recorded = partial(option, panel="Scores recorded elsewhere")


@command(app, "score")
def score(
    store: "Store",
    scorer: Annotated[str | None, typer.Argument(help="A name from `workbench scorer add`.")] = None,
    batch: Annotated[str | None, typer.Option(metavar="NAME", help="The traces to score.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write each trace's score.")] = None,
    by: Annotated[str | None, _figures("COL", "Means by this metadata column, or by system.")] = None,
    rating: Annotated[
        str | None, _figures("COL", "Experts' ratings: in --ratings, or else in the metadata.")
    ] = None,
    ratings: Annotated[Path | None, _figures("FILE", "A table of experts' ratings, joined by id.")] = None,
    ratings_where: Annotated[
        list[str] | None, _figures("COL=VALUE", "Read only these ratings. Repeatable.")
    ] = None,
    rating_scale: Annotated[
        str | None, _figures("SCALE", "The experts' scale. Default: the scorer's.")
    ] = None,
    id: Annotated[
        str | None, _figures("COL", "The files' id column, or A+B. Default: id, trace_id or text_id.")
    ] = None,
    whole: Annotated[
        bool, typer.Option("--all", help="Break down all of a large batch.", rich_help_panel="Figures")
    ] = False,
    recorded: Annotated[
        Path | None, _recorded("FILE", "A table. With SCORER and --batch it is kept.")
    ] = None,
    value: Annotated[str | None, _recorded("COL", "The column of scores.")] = None,
    probabilities: Annotated[
        str | None, _recorded("NAME", "The labels' probability columns, as p_{}.")
    ] = None,
    scale: Annotated[str | None, _recorded("SCALE", "Such as 1-5, or bad=0,good=1.")] = None,
    min_mass: Annotated[float | None, _recorded("P", "No score under this total probability.")] = None,
    where: Where = None,
    dry_run: DryRun = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Score a batch, or read recorded scores: means, and correlation with experts' ratings."""
    from workbench.formats.writing import check_writable
    from workbench.reports.scores import score_sections
    from workbench.workflows.scores import score_results
    from workbench.workflows.scores.recorded_scores import import_scores, score_recorded
    from workbench.workflows.scores.scoring import quote_scorer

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
        check_writable(out)
    if recorded and not (scorer or batch):
        summary = score_recorded(recorded, out=out, **columns, **figures)
        return in_sections(summary, score_sections(summary))
    if not (scorer and batch):
        raise WorkbenchError("Name a scorer and a --batch, or only a file of scores with --recorded.")
    if dry_run:
        return quoted(quote_scorer(store, scorer, batch, **run_options))
    if recorded:
        import_scores(store, scorer, batch, recorded, id=id, **columns)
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
    return in_sections(result, score_sections(result.summary), result.run.problem)
