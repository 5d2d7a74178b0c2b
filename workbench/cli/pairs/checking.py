"""`workbench pairs ...`: a comparison's matches, and checking its judge."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Unpack

import typer

from workbench.cli.command import Output, Store, command, in_sections, progress_bar, table
from workbench.cli.options import Comparison, Winners, option
from workbench.core.errors import WorkbenchError
from workbench.core.plain import counted, jsonable
from workbench.models.options import RunKeywords
from workbench.reports import html
from workbench.reports import pair_check as pair_check_words
from workbench.workflows.pairs import (
    listing,
    pair_checking,
    pair_label_files,
    pair_labelling,
    ranking,
)
from workbench.workflows.probes import probing

app = typer.Typer()
pairs = typer.Typer(help="Read a comparison's matches, and check its judge.", no_args_is_help=True)
app.add_typer(pairs, name="pairs")
Unseal = Annotated[bool, typer.Option("--unseal", help="Include the test pairs' matches, which is logged.")]


@command(pairs, "list")
def list_(store: Store) -> Output:
    """List the comparisons."""
    listed, rows = [], []
    for comparison in listing.list_comparisons(store):
        systems = list(listing.compared_systems(store, comparison.name))
        settings = {
            "judge": comparison.judge["model"],
            "schedule": comparison.schedule,
            "order": comparison.order,
        }
        listed.append({"name": comparison.name, "systems": systems, **settings})
        rows.append((comparison.name, ", ".join(systems), *settings.values()))
    return Output({"comparisons": listed}, table(("Name", "Systems", "Judge", "Schedule", "Order"), rows))


@command(pairs, "matches")
def matches(
    store: Store,
    comparison: Comparison = None,
    system: Annotated[str | None, option("NAME", "Only this system's.")] = None,
    search: Annotated[str, option("TEXT", "Only those whose question or id has this.")] = "",
    limit: Annotated[int, typer.Option(min=1)] = 20,
    unseal: Unseal = False,
) -> Output:
    """Read matches, with the judge's critiques."""
    board = ranking.leaderboard(store, comparison, resamples=1, unseal=unseal)
    fitting = board.find(system, search)
    texts = []
    for match in fitting[:limit]:
        answers = [f"{match.model_a}: {match.answer_a}", f"{match.model_b}: {match.answer_b}"]
        lines = [f"{match.question_id}: {match.question}", *answers, *match.critiques]
        texts.append("\n".join([*lines, f"Result: {match.result}"]))
    total = f"{len(texts):,} of {counted(len(fitting), 'match', 'matches')}; {board.sealed:,} more sealed."
    return Output(
        {"matches": fitting[:limit], "total": len(fitting), "sealed": board.sealed},
        "\n\n".join([*texts, total]),
    )


@command(pairs, "import")
def import_(
    store: Store,
    file: Path,
    comparison: Comparison = None,
    labeller: Annotated[str | None, option("NAME", "Default: the file's labeller column.")] = None,
    random_sample: Annotated[
        bool, typer.Option("--random-sample", help="The pairs were drawn at random.")
    ] = False,
    winners: Winners = None,
) -> Output:
    """Add experts' preferences from a `question_id, model_a, model_b, winner` table."""
    added = pair_label_files.import_pair_labels(
        store, file, comparison, labeller=labeller, random_sample=random_sample, winners=winners
    )
    return Output({"added": added}, f"Added {counted(added, 'label')}.")


@command(pairs, "export")
def export(
    store: Store, out: Annotated[Path, typer.Option(metavar="FILE")], comparison: Comparison = None
) -> Output:
    """Write the experts' preferences. That is logged as an opening of test."""
    written = pair_label_files.export_pair_labels(store, out, comparison)
    return Output({"written": written}, f"Wrote {counted(written, 'label')} to {out}.")


@command(pairs, "split")
def split(store: Store, comparison: Comparison = None, seed: int = 0) -> Output:
    """Assign newly labelled pairs to train, dev and test."""
    return _split_output(pair_labelling.split_pairs(store, comparison, seed=seed))


@command(pairs, "retire")
def retire(store: Store, comparison: Comparison = None) -> Output:
    """Move a worn test split into dev."""
    return _split_output(pair_labelling.retire_test_pairs(store, comparison))


@command(pairs, "check")
def check(
    store: Store,
    comparison: Comparison = None,
    on: Annotated[str, option("dev|test", "Opening test is logged.")] = "dev",
    runs: Annotated[int, option("N", "Judge each pair this often, for bias and variance.")] = 1,
    out: Annotated[Path | None, option("FILE", "Write an HTML report.")] = None,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Hold the judge against the experts, and correct the win rates."""
    if out and (out.suffix.lower() != ".html" or not out.parent.is_dir()):
        raise WorkbenchError("Name a report that ends in .html, in a folder that exists.")
    with progress_bar("Judging") as report:
        result = pair_checking.check_pair_judge(
            store, comparison, on, runs=runs, progress=report, **run_options
        )
    probes = probing.probes_of(store, result.comparison, pairwise=True)
    document = pair_check_words.pair_check_document(result, probes)
    if out:
        out.write_text(html.as_html(document), encoding="utf-8")
    return in_sections(jsonable(result) | {"probes": probes}, document.sections)


def _split_output(status: pair_labelling.PairSplit) -> Output:
    return Output(
        status, f"Labelled pairs: {status.train:,} in train, {status.dev:,} in dev, {status.test:,} in test."
    )
