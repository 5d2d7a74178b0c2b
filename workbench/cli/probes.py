"""`workbench probe`"""

from pathlib import Path
from typing import Annotated, Unpack

import typer

from workbench.cli.command import Output, Store, command, in_sections, progress_bar, quoted
from workbench.cli.options import DryRun, option
from workbench.core.errors import WorkbenchError
from workbench.models.options import RunKeywords
from workbench.reports import probes as probe_words
from workbench.workflows.probes import probing

app = typer.Typer()


@command(app, "probe")
def probe(
    store: Store,
    name: Annotated[str | None, typer.Argument(help="A pass/fail judge, or a comparison.")] = None,
    pairwise: Annotated[
        bool, typer.Option("--pairwise", help="The comparison, if a judge has its name.")
    ] = False,
    limit: Annotated[int, option("N", "The most dev traces or pairs.")] = 500,
    family: Annotated[
        str | None, typer.Option(help="The judge's model family, if its name does not tell.")
    ] = None,
    recorded: Annotated[
        Path | None, option("FILE", "Matches judged elsewhere in both orders, as for rank.")
    ] = None,
    dry_run: DryRun = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Probe a judge on dev for bias. It looks at position, verbosity and self-preference."""
    if recorded and not name:
        probes = probing.probe_recorded(recorded)
    elif name and not recorded:
        if dry_run:
            return quoted(probing.quote_probes(store, name, pairwise=pairwise, limit=limit, **run_options))
        with progress_bar("Probing") as report:
            probes = probing.probe(
                store, name, pairwise=pairwise, limit=limit, family=family, progress=report, **run_options
            )
    else:
        raise WorkbenchError("Name either a judge or a comparison, or a file of matches with --recorded.")
    return in_sections(probes, probe_words.probe_sections(probes) if probes.n else [], probes.problem)
