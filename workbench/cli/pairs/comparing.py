"""Commands: compare and rank."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

import typer

from workbench.cli.command import Output, command, progress_bar
from workbench.cli.options import (
    BaseUrl,
    Comparison,
    DryRun,
    KeyEnv,
    MaxTokens,
    ReasoningEffort,
    SelfJudging,
    Template,
    given,
    option,
    template_in,
)
from workbench.cli.pairs.checking import pairs
from workbench.core.errors import WorkbenchError
from workbench.core.plain import counted, jsonable
from workbench.models.options import RunKeywords

if TYPE_CHECKING:
    from workbench.store.db.database import Store
    from workbench.workflows.pairs.comparing import ComparisonRun

app = typer.Typer()
app.add_typer(pairs, name="pairs")


@command(app, "compare")
def compare(
    store: "Store",
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME=]FILE...", help="Systems' outputs.")
    ] = None,
    batch: Annotated[list[str] | None, option("NAME", "An imported batch of outputs. Repeatable.")] = None,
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
    template: Template = None,
    examples: Annotated[int | None, option("N", "Labelled train pairs to show the judge.")] = None,
    weighted: Annotated[
        bool | None, typer.Option(help="Weigh preferences by the labels' probabilities.")
    ] = None,
    base_url: BaseUrl = None,
    key_env: KeyEnv = None,
    temperature: float | None = None,
    max_tokens: MaxTokens = None,
    reasoning_effort: ReasoningEffort = None,
    allow_self_judging: SelfJudging = None,
    dry_run: DryRun = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Judge systems' answers in pairs. Adding a system reuses every earlier match."""
    from workbench.reports.leaderboard import standings_blocks
    from workbench.reports.runs import estimate_sentence
    from workbench.reports.text import as_text
    from workbench.workflows.pairs.comparing import plan_compare, plan_comparison, run_comparison
    from workbench.workflows.pairs.comparisons import set_up_comparison
    from workbench.workflows.pairs.ranking import leaderboard

    settings = given(
        template=template_in(template),
        base_url=base_url,
        key_env=key_env,
        temperature=temperature,
        max_tokens=max_tokens,
        reasoning_effort=reasoning_effort,
        allow_self_judging=allow_self_judging,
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
        plan = plan_compare(store, files or [], model, **settings, **run_options)
    else:
        found = set_up_comparison(store, files or [], model, **settings)
        plan = plan_comparison(store, found.name, **run_options)
    ahead = f"{counted(plan.to_judge, 'verdict')} to get. {estimate_sentence(plan.cost)}"
    if dry_run:
        return Output(plan, ahead.strip())
    typer.echo(ahead.strip(), err=True)
    with progress_bar("Comparing") as report:
        run = run_comparison(store, found.name, progress=report, **run_options)
    if not run.complete:
        return Output(run, _summary(run), ok=False)
    board = leaderboard(store, found.name)
    text = f"{_summary(run)}\n\n{as_text(standings_blocks(board))}"
    return Output(jsonable(run) | {"systems": board.systems, "position": board.position}, text)


@command(app, "rank")
def rank(
    store: "Store",
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE...", help="Recorded comparisons.")
    ] = None,
    comparison: Comparison = None,
    baseline: Annotated[str | None, option("SYSTEM", "Give win rates against this one.")] = None,
    difficulty: Annotated[
        Path | None, option("FILE", "Each instruction's difficulty, for length control.")
    ] = None,
    resamples: Annotated[int, typer.Option(min=100, max=100_000, help="For the ratings' intervals.")] = 1000,
    out: Annotated[
        Path | None, option("PATH", "A .json, .csv or .html file, or a folder for all three.")
    ] = None,
) -> Output:
    """Score `model_a, model_b, winner` tables, AlpacaEval annotations or, without files, a comparison."""
    from workbench.reports.leaderboard import method_blocks, standings_blocks
    from workbench.reports.text import as_text
    from workbench.workflows.pairs import ranking
    from workbench.workflows.pairs.leaderboard_files import export_paths, write_leaderboard

    targets = export_paths(out) if out else []
    if files and comparison:
        raise WorkbenchError("Rank either files or a comparison, not both.")
    if taken := {path.resolve() for path in targets} & {
        path.resolve() for path in [*(files or []), difficulty] if path
    }:
        raise WorkbenchError(f"{taken.pop()} is one of the files to read. Write somewhere else.")
    if files:
        board = ranking.rank(files, baseline=baseline, difficulty=difficulty, resamples=resamples)
    else:
        unseal = any(path.suffix.lower() == ".json" for path in targets)
        board = ranking.leaderboard(
            store, comparison, baseline=baseline, difficulty=difficulty, resamples=resamples, unseal=unseal
        )
    written = write_leaderboard(board, out) if out else []
    text = as_text([*standings_blocks(board), method_blocks(board)[0]])
    return Output(
        board.as_json() | {"written": written}, "\n".join([text, *(f"Wrote {path}." for path in written)])
    )


def _summary(run: "ComparisonRun") -> str:
    from workbench.models.prices import dollars
    from workbench.reports.runs import no_verdict_sentence

    lines = [
        f"{run.comparison}: {run.judged:,} judged, {run.cached:,} reused, "
        f"{counted(run.identical, 'identical pair')} drawn. Cost: {dollars(run.cost)}.",
        no_verdict_sentence(run.causes),
    ]
    if not run.complete:
        lines += [run.stopped or f"Last error: {run.last_error}", "Run it again to judge the rest."]
    return "\n".join(filter(None, lines))
