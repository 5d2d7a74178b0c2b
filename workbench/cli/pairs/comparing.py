"""Commands: compare and rank."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Unpack

import typer

from workbench.cli.command import ModelOptions, Output, Store, as_text, command, progress_bar
from workbench.cli.console import echo
from workbench.cli.options import Comparison, DryRun, Winners, given, option
from workbench.core.errors import WorkbenchError
from workbench.core.plain import counted, jsonable
from workbench.judges import kinds
from workbench.models import prices
from workbench.models.options import RunKeywords
from workbench.reports import leaderboard as leaderboard_words
from workbench.reports import runs as run_words
from workbench.workflows.pairs import comparing, comparisons, leaderboard_files, ranking

app = typer.Typer()


@command(app, "compare")
def compare(
    store: Store,
    model_options: ModelOptions,
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME=]FILE...", help="Systems' outputs.")
    ] = None,
    batch: Annotated[
        list[str] | None, option("[NAME=]BATCH", "An imported batch of outputs. Repeatable.")
    ] = None,
    model: Annotated[str | None, option("PROVIDER:ID", "The judge; `overlap` needs no key.")] = None,
    name: Annotated[
        str, option("NAME", "The comparison to make or add to.", "--name", "--comparison")
    ] = "comparison",
    baseline: Annotated[str | None, option("SYSTEM", "Let the others meet only this one.")] = None,
    schedule: Annotated[str | None, option("all|baseline|sample", "Who meets whom. Default: all.")] = None,
    sample: Annotated[int | None, option("N", "Questions for each pair of systems.")] = None,
    order: Annotated[
        str | None, option("agree|both|random", "Default: agree, where a win needs both orders.")
    ] = None,
    by_row_order: Annotated[
        bool, typer.Option("--by-row-order", help="Join files that have no identity.")
    ] = False,
    criteria: Annotated[str | None, option("TEXT", "What makes an answer better.")] = None,
    same_meaning: Annotated[
        bool | None,
        typer.Option("--same-meaning/--new-meaning", help="Whether new criteria keep the labels."),
    ] = None,
    examples: Annotated[int | None, option("N", "Labelled train pairs to show the judge.")] = None,
    weighted: Annotated[
        bool | None, typer.Option(help="Weigh preferences by the labels' probabilities.")
    ] = None,
    dry_run: DryRun = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Judge systems' answers in pairs. Adding a system reuses every earlier match."""
    settings = model_options | given(
        name=name,
        batches=batch,
        baseline=baseline,
        schedule=schedule,
        sample=sample,
        order=order,
        by_row_order=by_row_order,
        criteria=criteria,
        same_meaning=same_meaning,
        weighted=weighted,
        examples=examples,
    )
    if dry_run:
        plan = comparing.plan_compare(store, files or [], model, **settings, **run_options)
        return Output(plan, _ahead(plan))
    compared = comparisons.set_up_comparison(store, files or [], model, **settings)
    name = compared.name
    if kinds.pair_judge_for(compared.judge).endpoints:  # the others cost nothing
        echo(_ahead(comparing.plan_comparison(store, name, **run_options)), err=True)
    with progress_bar("Comparing") as report:
        run = comparing.run_comparison(store, name, progress=report, **run_options)
    if not run.complete:
        return Output(run, _summary(run), ok=False)
    board = ranking.leaderboard(store, name)
    text = f"{_summary(run)}\n\n{as_text(leaderboard_words.standings_blocks(board))}"
    return Output(jsonable(run) | {"systems": board.systems, "position": board.position}, text)


@command(app, "rank")
def rank(
    store: Store,
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE...", help="Recorded comparisons.")
    ] = None,
    comparison: Comparison = None,
    baseline: Annotated[str | None, option("SYSTEM", "Give win rates against this one.")] = None,
    difficulty: Annotated[
        Path | None, option("FILE", "Each instruction's difficulty, for length control.")
    ] = None,
    winners: Winners = None,
    resamples: Annotated[int, typer.Option(min=100, max=100_000, help="For the ratings' intervals.")] = 1000,
    out: Annotated[
        Path | None, option("PATH", "A .json, .csv or .html file, or a folder for all three.")
    ] = None,
) -> Output:
    """Rank systems by their matches.

    It reads `model_a, model_b, winner` tables, AlpacaEval annotations or, without files, a comparison.
    """
    targets = leaderboard_files.export_paths(out) if out else []
    if files and comparison:
        raise WorkbenchError("Rank either files or a comparison, not both.")
    sources = {path.resolve() for path in [*(files or []), difficulty] if path}
    for target in targets:
        if target.resolve() in sources:
            raise WorkbenchError(f"{target.resolve()} is one of the files to read. Write somewhere else.")
    if files:
        board = ranking.rank(
            files, baseline=baseline, difficulty=difficulty, resamples=resamples, winners=winners
        )
    else:
        unseal = any(path.suffix.lower() == ".json" for path in targets)
        board = ranking.leaderboard(
            store, comparison, baseline=baseline, difficulty=difficulty, resamples=resamples, unseal=unseal
        )
    written = leaderboard_files.write_leaderboard(board, out) if out else []
    text = as_text([*leaderboard_words.standings_blocks(board), leaderboard_words.method_blocks(board)[0]])
    return Output(
        board.as_json() | {"written": written}, "\n".join([text, *(f"Wrote {path}." for path in written)])
    )


def _ahead(plan: comparing.ComparisonPlan) -> str:
    return f"{counted(plan.to_judge, 'verdict')} to get. {run_words.estimate_sentence(plan.cost)}".strip()


def _summary(run: comparing.ComparisonRun) -> str:
    lines = [
        f"{run.comparison}: {run.judged:,} judged, {run.cached:,} reused, "
        f"{counted(run.identical, 'identical pair')} drawn. Cost: {prices.dollars(run.cost)}.",
        run_words.no_verdict_sentence(run.causes),
    ]
    if not run.complete:
        lines += [run.stopped or f"Last error: {run.last_error}", "Run it again to judge the rest."]
    return "\n".join(filter(None, lines))
