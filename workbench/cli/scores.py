"""Commands: score and probe. Those that make scorers are in `scorers`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workbench.cli import scorers
from workbench.cli.command import Output, command, progress_bar
from workbench.core.errors import WorkbenchError

if TYPE_CHECKING:
    from collections.abc import Iterable

    from workbench.reports.document import Section
    from workbench.store.database import Store

app = typer.Typer()
app.add_typer(scorers.app, name="scorer")


def _figures(help_: str, metavar: str = "COL") -> Any:
    return typer.Option(help=help_, metavar=metavar, rich_help_panel="Figures")


def _recorded(help_: str, metavar: str = "COL") -> Any:
    return typer.Option(help=help_, metavar=metavar, rich_help_panel="Scores recorded elsewhere")


@command(app, "score")
def score(
    store: "Store",
    scorer: Annotated[str | None, typer.Argument(help="A name from `workbench scorer add`.")] = None,
    batch: Annotated[str | None, typer.Option(metavar="NAME", help="The traces to score.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write each trace's score.")] = None,
    by: Annotated[str | None, _figures("Means by this metadata column, or by system.")] = None,
    rating: Annotated[
        str | None, _figures("Experts' ratings: in --ratings, or else in the metadata.")
    ] = None,
    ratings: Annotated[Path | None, _figures("A table of experts' ratings, joined by id.", "FILE")] = None,
    rating_scale: Annotated[
        str | None, _figures("The experts' scale. Default: the scorer's.", "SCALE")
    ] = None,
    id: Annotated[
        str | None, _figures("The id column of the files. Default: id, trace_id or text_id.")
    ] = None,
    whole: Annotated[
        bool, typer.Option("--all", help="Break down all of a large batch.", rich_help_panel="Figures")
    ] = False,
    recorded: Annotated[
        Path | None, _recorded("A table. With SCORER and --batch it is kept.", "FILE")
    ] = None,
    value: Annotated[str | None, _recorded("The column of scores.")] = None,
    probabilities: Annotated[
        str | None, _recorded("The labels' probability columns, as p_{}.", "NAME")
    ] = None,
    scale: Annotated[str | None, _recorded("Such as 1-5, or bad=0,good=1.", "SCALE")] = None,
    min_mass: Annotated[float | None, _recorded("No score under this total probability.", "P")] = None,
    where: Annotated[list[str] | None, _recorded("Read only such rows. Repeatable.", "COL=VALUE")] = None,
    **run_options: Any,
) -> Output:
    """Score a batch, or read recorded scores: means, and correlation with experts' ratings."""
    from workbench.formats.writing import check_writable
    from workbench.reports.scores import score_sections
    from workbench.workflows import score_results
    from workbench.workflows.recorded_scores import import_scores, score_recorded

    figures: dict[str, Any] = {
        "by": by,
        "rating": rating,
        "ratings": ratings,
        "rating_scale": rating_scale,
        "id": id,
    }
    columns: dict[str, Any] = {
        "value": value,
        "probabilities": probabilities,
        "scale": scale,
        "min_mass": min_mass,
    }
    columns = scorers.given(
        **columns, where=where and dict(condition.partition("=")[::2] for condition in where)
    )
    if out:
        check_writable(out)
    if recorded and not (scorer or batch):
        summary = score_recorded(recorded, out=out, **columns, **figures)
        return Output(summary, sections_text(score_sections(summary)))
    if not (scorer and batch):
        raise WorkbenchError("Name a scorer and a --batch, or only a file of scores with --recorded.")
    if recorded:
        import_scores(store, scorer, batch, recorded, id=id, **columns)
    elif columns:
        raise WorkbenchError(
            f"--{min(columns).replace('_', '-')} goes with --recorded. See `workbench scorer add`."
        )
    with progress_bar("Scoring") as report:
        result = score_results.score(
            store, scorer, batch, progress=report, whole=whole, **figures, **run_options
        )
    if out:
        score_results.export_scores(store, scorer, batch, out)
    problem = result.run.problem
    return Output(result, sections_text(score_sections(result.summary), problem), ok=not problem)


@command(app, "probe")
def probe(
    store: "Store",
    name: Annotated[str | None, typer.Argument(help="A pass/fail judge, or a comparison.")] = None,
    pairwise: Annotated[
        bool, typer.Option("--pairwise", help="The comparison, if a judge has its name.")
    ] = False,
    limit: Annotated[int, typer.Option(metavar="N", help="The most dev traces or pairs.")] = 500,
    family: Annotated[
        str | None, typer.Option(help="The judge's model family, if its name does not tell.")
    ] = None,
    recorded: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Matches judged elsewhere in both orders, as for rank."),
    ] = None,
    **run_options: Any,
) -> Output:
    """Probe a judge on dev for position bias, verbosity bias and self-preference."""
    from workbench.reports.probes import probe_sections
    from workbench.workflows import probing

    if recorded and not name:
        found = probing.probe_recorded(recorded)
    elif name and not recorded:
        with progress_bar("Probing") as report:
            found = probing.probe(
                store, name, pairwise=pairwise, limit=limit, family=family, progress=report, **run_options
            )
    else:
        raise WorkbenchError("Name either a judge or a comparison, or a file of matches with --recorded.")
    return Output(
        found, sections_text(probe_sections(found) if found.n else [], found.problem), ok=not found.problem
    )


def sections_text(sections: "Iterable[Section]", problem: str | None = None) -> str:
    from workbench.reports.text import as_text

    parts = [
        f"{section.title}\n{'=' * len(section.title)}\n{as_text(section.blocks)}" for section in sections
    ]
    return "\n\n".join(filter(None, [*parts, problem]))
