"""Commands: compare, rank, and `workbench pairs ...` for checking the pairwise judge."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli.command import Output, command, progress_bar, table
from workbench.cli.runs import DEFAULT, Concurrency, MaxCost, Price, Retry, Scheduler, Timeout
from workbench.core.errors import WorkbenchError
from workbench.core.plain import counted, jsonable

if TYPE_CHECKING:
    from workbench.store.database import Store
    from workbench.workflows.comparing import ComparisonRun
    from workbench.workflows.pair_labelling import PairSplit

app = typer.Typer()
pairs = typer.Typer(
    help="Read a comparison's matches, and check its judge against experts.", no_args_is_help=True
)
app.add_typer(pairs, name="pairs")
Named = Annotated[
    str | None,
    typer.Option("--comparison", "--name", metavar="NAME", help="Default: the project's only one."),
]
Unseal = Annotated[bool, typer.Option("--unseal", help="Include the test pairs' matches, which is logged.")]


def _text(metavar: str, help_: str, *names: str) -> typer.models.OptionInfo:
    return typer.Option(*names, metavar=metavar, help=help_)  # type: ignore[no-any-return]


@command(app, "compare")
def compare(
    store: "Store",
    files: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME=]FILE...", help="Systems' outputs.")
    ] = None,
    model: Annotated[str | None, _text("PROVIDER:ID", "The judge; `overlap` needs no key.")] = None,
    name: Annotated[
        str, _text("NAME", "The comparison to make or add to.", "--name", "--comparison")
    ] = "comparison",
    baseline: Annotated[str | None, _text("SYSTEM", "Let the others meet only this one.")] = None,
    schedule: Annotated[str | None, _text("all|baseline|sample", "Who meets whom. Default: all.")] = None,
    sample: Annotated[int | None, _text("N", "Questions for each pair of systems.")] = None,
    order: Annotated[
        str | None, _text("agree|both|random", "Default: agree, where a win needs both orders.")
    ] = None,
    by_row_order: Annotated[
        bool, typer.Option("--by-row-order", help="Join files that have no identity.")
    ] = False,
    criteria: Annotated[str | None, _text("TEXT", "What makes an answer better.")] = None,
    template: Annotated[Path | None, _text("FILE", "Your own prompt.")] = None,
    examples: Annotated[int | None, _text("N", "Labelled train pairs to show the judge.")] = None,
    weighted: Annotated[
        bool | None, typer.Option(help="Weigh preferences by the labels' probabilities.")
    ] = None,
    base_url: Annotated[str | None, _text("URL", "An OpenAI-compatible server.")] = None,
    key_env: Annotated[str | None, _text("NAME", "The variable that holds the key.")] = None,
    temperature: float | None = None,
    max_tokens: int | None = None,
    allow_self_judging: Annotated[
        bool | None, typer.Option(help="Let a model judge its own answers.")
    ] = None,
    concurrency: Concurrency = DEFAULT.concurrency,
    max_cost: MaxCost = None,
    input_price: Price = None,
    output_price: Price = None,
    retry: Retry = False,
    timeout: Timeout = DEFAULT.timeout,
    scheduler: Scheduler = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Set it up, and only estimate the cost.")
    ] = False,
) -> Output:
    """Judge systems' answers in pairs. Adding a system reuses every earlier match."""
    from dataclasses import asdict

    from workbench.judging.options import RunOptions
    from workbench.judging.wording import estimate_sentence
    from workbench.reports.leaderboard import standings_blocks
    from workbench.reports.text import as_text
    from workbench.workflows.comparing import plan_comparison, run_comparison
    from workbench.workflows.comparisons import set_up_comparison
    from workbench.workflows.ranking import leaderboard

    options = asdict(RunOptions(concurrency, max_cost, input_price, output_price, retry, timeout, scheduler))
    settings = {
        "template": template and template.read_text(encoding="utf-8-sig", errors="replace"),
        "base_url": base_url,
        "key_env": key_env,
        "temperature": temperature,
        "max_tokens": max_tokens,
        "allow_self_judging": allow_self_judging,
    }
    found = set_up_comparison(
        store,
        files or [],
        model,
        name=name,
        baseline=baseline,
        schedule=schedule,
        sample=sample,
        order=order,
        by_row_order=by_row_order,
        criteria=criteria,
        weighted=weighted,
        examples=examples,
        **{setting: value for setting, value in settings.items() if value is not None},
    )
    plan = plan_comparison(store, found.name, **options)
    ahead = f"{counted(plan.pairs, 'pair')}, {counted(plan.to_judge, 'verdict')} to get. {estimate_sentence(plan.cost)}"
    if dry_run:
        return Output(plan, ahead.strip())
    typer.echo(ahead.strip(), err=True)
    with progress_bar("Comparing") as report:
        run = run_comparison(store, found.name, progress=report, **options)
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
    comparison: Named = None,
    baseline: Annotated[str | None, _text("SYSTEM", "Give win rates against this one.")] = None,
    difficulty: Annotated[
        Path | None, _text("FILE", "Each instruction's difficulty, for length control.")
    ] = None,
    resamples: Annotated[int, typer.Option(min=100, max=100_000, help="For the ratings' intervals.")] = 1000,
    out: Annotated[
        Path | None, _text("PATH", "A .json, .csv or .html file, or a folder for all three.")
    ] = None,
) -> Output:
    """Score `model_a, model_b, winner` tables, AlpacaEval annotations or, without files, a comparison."""
    from workbench.reports.leaderboard import method_blocks, standings_blocks
    from workbench.reports.text import as_text
    from workbench.workflows import ranking

    targets = ranking.export_paths(out) if out else []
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
    written = ranking.write_leaderboard(board, out) if out else []
    text = as_text([*standings_blocks(board), method_blocks(board)[0]])
    return Output(
        board.as_json() | {"written": written}, "\n".join([text, *(f"Wrote {path}." for path in written)])
    )


@command(pairs, "list")
def list_(store: "Store") -> Output:
    """List the comparisons."""
    from workbench.workflows.comparisons import compared_systems, list_comparisons

    header = ("name", "systems", "judge", "schedule", "order")
    rows = [
        (each.name, list(compared_systems(store, each.name)), each.judge["model"], each.schedule, each.order)
        for each in list_comparisons(store)
    ]
    text = table(
        [name.capitalize() for name in header], [(name, ", ".join(own), *rest) for name, own, *rest in rows]
    )
    return Output({"comparisons": [dict(zip(header, row, strict=True)) for row in rows]}, text)


@command(pairs, "matches")
def matches(
    store: "Store",
    comparison: Named = None,
    system: Annotated[str | None, _text("NAME", "Only this system's.")] = None,
    search: Annotated[str, _text("TEXT", "Only those whose question or id has this.")] = "",
    limit: Annotated[int, typer.Option(min=1)] = 20,
    unseal: Unseal = False,
) -> Output:
    """Read matches, with the judge's critiques."""
    from workbench.workflows.ranking import leaderboard

    board = leaderboard(store, comparison, resamples=1, unseal=unseal)
    found = board.find(system, search)
    texts = [
        "\n".join(
            [
                f"{each.question_id}: {each.question}",
                f"{each.model_a}: {each.answer_a}",
                f"{each.model_b}: {each.answer_b}",
                *each.critiques,
                f"Result: {each.result}",
            ]
        )
        for each in found[:limit]
    ]
    total = f"{len(texts):,} of {counted(len(found), 'match', 'matches')}; {board.sealed:,} more are sealed in test."
    return Output(
        {"matches": found[:limit], "total": len(found), "sealed": board.sealed}, "\n\n".join([*texts, total])
    )


@command(pairs, "import")
def import_(
    store: "Store",
    file: Path,
    comparison: Named = None,
    labeller: Annotated[str | None, _text("NAME", "Default: the file's labeller column.")] = None,
    random_sample: Annotated[
        bool, typer.Option("--random-sample", help="The pairs were drawn at random.")
    ] = False,
) -> Output:
    """Add experts' preferences from a `question_id, model_a, model_b, winner` table."""
    from workbench.workflows.pair_labelling import import_pair_labels

    added = import_pair_labels(store, file, comparison, labeller=labeller, random_sample=random_sample)
    return Output({"added": added}, f"Added {counted(added, 'label')}.")


@command(pairs, "split")
def split(store: "Store", comparison: Named = None, seed: int = 0) -> Output:
    """Assign newly labelled pairs to train, dev and test."""
    from workbench.workflows.pair_labelling import split_pairs

    return _split_output(split_pairs(store, comparison, seed=seed))


@command(pairs, "retire")
def retire(store: "Store", comparison: Named = None) -> Output:
    """Move a worn test split into dev."""
    from workbench.workflows.pair_labelling import retire_test_pairs

    return _split_output(retire_test_pairs(store, comparison))


@command(pairs, "check")
def check(
    store: "Store",
    comparison: Named = None,
    on: Annotated[str, _text("dev|test", "Opening test is logged.")] = "dev",
    runs: Annotated[int, _text("N", "Judge each pair this often, for bias and variance.")] = 1,
    out: Annotated[Path | None, _text("FILE", "Write an HTML report.")] = None,
    concurrency: Concurrency = DEFAULT.concurrency,
    max_cost: MaxCost = None,
    input_price: Price = None,
    output_price: Price = None,
) -> Output:
    """Hold the judge against the experts, and correct the win rates."""
    from workbench.reports.html import as_html
    from workbench.reports.pair_check import pair_check_document
    from workbench.reports.text import as_text
    from workbench.workflows.pair_checking import check_pair_judge

    if out and (out.suffix.lower() != ".html" or not out.parent.is_dir()):
        raise WorkbenchError("Name a report that ends in .html, in a folder that exists.")
    prices = {"max_cost": max_cost, "input_price": input_price, "output_price": output_price}
    with progress_bar("Judging") as report:
        result = check_pair_judge(
            store, comparison, on, runs=runs, progress=report, concurrency=concurrency, **prices
        )
    document = pair_check_document(result)
    if out:
        out.write_text(as_html(document), encoding="utf-8")
    return Output(result, as_text(block for section in document.sections for block in section.blocks))


def _split_output(status: "PairSplit") -> Output:
    return Output(
        status, f"Labelled pairs: {status.train:,} in train, {status.dev:,} in dev, {status.test:,} in test."
    )


def _summary(run: "ComparisonRun") -> str:
    from workbench.judging.prices import dollars
    from workbench.judging.wording import no_verdict_sentence

    lines = [
        f"{run.comparison}: {run.judged:,} judged, {run.cached:,} reused, "
        f"{counted(run.identical, 'identical pair')} drawn. Cost: {dollars(run.cost)}.",
        no_verdict_sentence(run.causes),
    ]
    if not run.complete:
        lines += [run.stopped or f"Last error: {run.last_error}", "Run it again to judge the rest."]
    return "\n".join(filter(None, lines))
