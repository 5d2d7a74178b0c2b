"""Command: audit."""

from pathlib import Path
from typing import Annotated

import typer

from workbench.cli.command import Output, Store, command, in_sections
from workbench.cli.options import option
from workbench.cli.rates import WIDTH_HELP, BatchOption
from workbench.reports import audit as audit_words
from workbench.reports import difference as difference_words
from workbench.reports import document
from workbench.reports import paired_audit as paired_audit_words
from workbench.reports import pass_rate as pass_rate_words
from workbench.workflows.judges import versions
from workbench.workflows.labelling import queues
from workbench.workflows.rates import auditing, auditing_differences

app = typer.Typer()


@command(app, "audit")
def audit(
    store: Store,
    judge: str,
    batch: BatchOption,
    labels: Annotated[
        int | None, typer.Option("--labels", "--budget", help="Labels in all. A larger number tops up.")
    ] = None,
    width: Annotated[float | None, typer.Option(help=WIDTH_HELP)] = None,
    decide: Annotated[
        float | None,
        option("LIMIT", "Draw in rounds until the pass rate is clearly above or below this, such as 0.85."),
    ] = None,
    baseline: Annotated[
        str | None, option("NAME", "Audit the difference from this batch, which ran the same tasks.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Decides the draws. Default: 0.")] = None,
    finer_strata: Annotated[
        bool, typer.Option(help="Use the judge's probabilities, or a second judge.")
    ] = True,
    out: Annotated[
        Path | None, typer.Option(help="Write the draws that need a label, with no verdicts, to this file.")
    ] = None,
) -> Output:
    """Draw a sample of a batch for the experts to label blind. Repeat to top it up or see where it stands."""
    drawn = auditing.audit(
        store,
        judge,
        batch,
        labels=labels,
        width=width,
        decide=decide,
        baseline=baseline,
        seed=seed,
        finer_strata=finer_strata,
        out=out,
    )
    if isinstance(drawn, auditing_differences.DrawnPairs):
        state = drawn.result.audit
        sections = [
            difference_words.difference_section(drawn.result),
            paired_audit_words.audit_section(state),
        ]
        tied = state.tied if state else 0
    else:
        sections = pass_rate_words.pass_rate_sections(drawn.result)[:-1]
        tied = drawn.result.planned_audit.tied
    if len(drawn.unlabelled_ids) > tied:
        way = "get them as a file with --out"
        if out:
            way = f"fill in {out} and import it with --mode and --label label"
        steps: list[document.Block] = [document.Paragraph(f"Label the draws on the Label page, or {way}.")]
        seen = queues.labelling_progress(store, versions.current_version(store, judge).mode).left_to_others
        if seen:
            steps.append(document.Caution(audit_words.seen_draws_sentence(seen)))
        sections.append(document.Section("Next", steps))
    return in_sections(drawn, sections)
