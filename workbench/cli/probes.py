"""`workbench probe`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

import typer

from workbench.cli.command import Output, command, in_sections, progress_bar, quoted
from workbench.cli.options import DryRun
from workbench.core.errors import WorkbenchError
from workbench.models.options import RunKeywords

if TYPE_CHECKING:
    from workbench.store.db.database import Store

app = typer.Typer()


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
    dry_run: DryRun = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Probe a judge on dev for position bias, verbosity bias and self-preference."""
    from workbench.reports.probes import probe_sections
    from workbench.workflows.probes import probing

    if recorded and not name:
        found = probing.probe_recorded(recorded)
    elif name and not recorded:
        if dry_run:
            return quoted(probing.quote_probes(store, name, pairwise=pairwise, limit=limit, **run_options))
        with progress_bar("Probing") as report:
            found = probing.probe(
                store, name, pairwise=pairwise, limit=limit, family=family, progress=report, **run_options
            )
    else:
        raise WorkbenchError("Name either a judge or a comparison, or a file of matches with --recorded.")
    return in_sections(found, probe_sections(found) if found.n else [], found.problem)
