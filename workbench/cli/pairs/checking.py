"""`workbench pairs ...`: a comparison's matches, and checking its judge."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

import typer

from workbench.cli.command import Output, command, in_sections, progress_bar, table
from workbench.cli.options import (
    Comparison,
    option,
)
from workbench.core.errors import WorkbenchError
from workbench.core.plain import counted, jsonable
from workbench.models.options import RunKeywords

if TYPE_CHECKING:
    from workbench.store.db.database import Store
    from workbench.workflows.pairs.pair_labelling import PairSplit

pairs = typer.Typer(
    help="Read a comparison's matches, and check its judge against experts.", no_args_is_help=True
)
Unseal = Annotated[bool, typer.Option("--unseal", help="Include the test pairs' matches, which is logged.")]


@command(pairs, "list")
def list_(store: "Store") -> Output:
    """List the comparisons."""
    from workbench.workflows.pairs.comparisons import compared_systems, list_comparisons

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
    comparison: Comparison = None,
    system: Annotated[str | None, option("NAME", "Only this system's.")] = None,
    search: Annotated[str, option("TEXT", "Only those whose question or id has this.")] = "",
    limit: Annotated[int, typer.Option(min=1)] = 20,
    unseal: Unseal = False,
) -> Output:
    """Read matches, with the judge's critiques."""
    from workbench.workflows.pairs.ranking import leaderboard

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
    total = f"{len(texts):,} of {counted(len(found), 'match', 'matches')}; {board.sealed:,} more sealed."
    return Output(
        {"matches": found[:limit], "total": len(found), "sealed": board.sealed}, "\n\n".join([*texts, total])
    )


@command(pairs, "import")
def import_(
    store: "Store",
    file: Path,
    comparison: Comparison = None,
    labeller: Annotated[str | None, option("NAME", "Default: the file's labeller column.")] = None,
    random_sample: Annotated[
        bool, typer.Option("--random-sample", help="The pairs were drawn at random.")
    ] = False,
) -> Output:
    """Add experts' preferences from a `question_id, model_a, model_b, winner` table."""
    from workbench.workflows.pairs.pair_label_files import import_pair_labels

    added = import_pair_labels(store, file, comparison, labeller=labeller, random_sample=random_sample)
    return Output({"added": added}, f"Added {counted(added, 'label')}.")


@command(pairs, "export")
def export(
    store: "Store", out: Annotated[Path, typer.Option(metavar="FILE")], comparison: Comparison = None
) -> Output:
    """Write the experts' preferences. That is logged as an opening of test."""
    from workbench.workflows.pairs.pair_label_files import export_pair_labels

    written = export_pair_labels(store, out, comparison)
    return Output({"written": written}, f"Wrote {counted(written, 'label')} to {out}.")


@command(pairs, "split")
def split(store: "Store", comparison: Comparison = None, seed: int = 0) -> Output:
    """Assign newly labelled pairs to train, dev and test."""
    from workbench.workflows.pairs.pair_labelling import split_pairs

    return _split_output(split_pairs(store, comparison, seed=seed))


@command(pairs, "retire")
def retire(store: "Store", comparison: Comparison = None) -> Output:
    """Move a worn test split into dev."""
    from workbench.workflows.pairs.pair_labelling import retire_test_pairs

    return _split_output(retire_test_pairs(store, comparison))


@command(pairs, "check")
def check(
    store: "Store",
    comparison: Comparison = None,
    on: Annotated[str, option("dev|test", "Opening test is logged.")] = "dev",
    runs: Annotated[int, option("N", "Judge each pair this often, for bias and variance.")] = 1,
    out: Annotated[Path | None, option("FILE", "Write an HTML report.")] = None,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Hold the judge against the experts, and correct the win rates."""
    from workbench.reports.html import as_html
    from workbench.reports.pair_check import pair_check_document
    from workbench.workflows.pairs.pair_checking import check_pair_judge
    from workbench.workflows.probes.probing import probes_of

    if out and (out.suffix.lower() != ".html" or not out.parent.is_dir()):
        raise WorkbenchError("Name a report that ends in .html, in a folder that exists.")
    with progress_bar("Judging") as report:
        result = check_pair_judge(store, comparison, on, runs=runs, progress=report, **run_options)
    probes = probes_of(store, result.comparison, pairwise=True)
    document = pair_check_document(result, probes)
    if out:
        out.write_text(as_html(document), encoding="utf-8")
    return in_sections(jsonable(result) | {"probes": probes}, document.sections)


def _split_output(status: "PairSplit") -> Output:
    return Output(
        status, f"Labelled pairs: {status.train:,} in train, {status.dev:,} in dev, {status.test:,} in test."
    )
