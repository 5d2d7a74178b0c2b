"""`workbench judge tune`"""

from typing import Annotated, Unpack

import typer

from workbench.cli.command import Output, Store, command, progress_bar
from workbench.cli.console import echo
from workbench.cli.options import DryRun, given, option
from workbench.models.options import RunKeywords
from workbench.reports import text
from workbench.reports import tuning as tuning_words
from workbench.workflows.judges.tuning import tune

commands = typer.Typer()


@command(commands, "tune")
def tune_judge(
    store: Store,
    name: str,
    max_calls: Annotated[
        int | None, option("N", "Make no more calls than this. With neither cap, tuning spends at most $10.")
    ] = None,
    revisions: Annotated[
        int | None, option("N", "How often a model may revise the prompt. Default: 4. With 0, none is asked.")
    ] = None,
    writer: Annotated[
        str | None,
        option("MODEL", "The model that revises the prompt. Default: the judge's, if it can write."),
    ] = None,
    writer_base_url: Annotated[str | None, option("URL", "The writer's server.")] = None,
    writer_key_env: Annotated[str | None, option("NAME", "The variable that holds the writer's key.")] = None,
    dry_run: DryRun = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Search for a better version on dev, and keep it if it is clearly better."""
    options = given(
        max_calls=max_calls,
        revisions=revisions,
        writer=writer,
        writer_base_url=writer_base_url,
        writer_key_env=writer_key_env,
        **run_options,
    )
    plan = tune.quote_tuning(store, name, **options)
    if dry_run:
        return Output(plan, tuning_words.plan_sentence(plan))
    echo(tuning_words.plan_sentence(plan), err=True)
    try:
        with progress_bar("Tuning") as report:
            result = tune.tune_judge(store, name, progress=report, **options)
    except KeyboardInterrupt:
        echo(f"Tuning was cancelled. {tuning_words.HOW_TO_RESUME}", err=True)
        raise
    return Output(result, text.sections_text(tuning_words.tuning_sections(result)), ok=not result.stopped)
