"""`workbench overview`"""

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli.command import Output, Store, command, in_sections
from workbench.cli.options import option
from workbench.core.errors import WorkbenchError
from workbench.reports import scorecard as scorecard_words
from workbench.workflows.rates import auditing_all_modes, scorecard

app = typer.Typer()


@command(app, "overview")
def overview(
    store: Store,
    batch: Annotated[str | None, option("NAME", "Default: the latest that each judge has run on.")] = None,
    baseline: Annotated[str | None, option("NAME", "A batch to compare with.")] = None,
    out: Annotated[Path | None, option("FILE", "Write the report. Ends in .html, .md or .json.")] = None,
    app_url: Annotated[str | None, option("URL", "The app's address, for links to flagged traces.")] = None,
    audit: Annotated[
        int | None, option("N", "Draw N traces in all, for the experts to label in every failure mode.")
    ] = None,
) -> Output:
    """Show the scorecard of all failure modes.

    It has each one's rate and change, the worst first, and the share of traces that are free of them all.
    """
    drawn = {}
    if audit is not None:
        if batch is None:
            raise WorkbenchError("Name the batch to audit with --batch.")
        result = auditing_all_modes.audit_all_modes(store, batch, labels=audit)
        drawn = {"ids": result.ids, "unlabelled_ids": result.unlabelled_ids}
    card = scorecard.overview(store, batch, baseline=baseline, out=out, app_url=app_url)
    if out:
        return Output({"out": out, **card.as_json(), **drawn}, f"Wrote {out}.")
    document = scorecard_words.scorecard_document(card, app_url)
    shown = in_sections(card.as_json() | drawn, document.sections[:-1])
    return Output(shown.data, f"{document.title}: {document.subtitle}\n\n{shown.text}")
