"""`workbench scorer ...`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli.command import Output, command, table
from workbench.cli.options import (
    BaseUrl,
    KeyEnv,
    MaxTokens,
    ReasoningEffort,
    SelfJudging,
    Show,
    Template,
    given,
    template_in,
)

if TYPE_CHECKING:
    from workbench.store.db.database import Store

app = typer.Typer(help="Make scorers, and pass/fail judges of them.", no_args_is_help=True)


@command(app, "add")
def add(
    store: "Store",
    name: str,
    model: Annotated[
        str | None, typer.Option(metavar="PROVIDER:ID", help="openai:ID, anthropic:ID, hf:ID or overlap.")
    ] = None,
    criteria: Annotated[str | None, typer.Option(help="What makes an answer score high or low.")] = None,
    method: Annotated[
        str | None, typer.Option(metavar="rating|category|geval", help="How the score is read.")
    ] = None,
    scale: Annotated[str | None, typer.Option(help="Such as 1-10, or bad=0,fair=0.5,good=1.")] = None,
    min_mass: Annotated[
        float | None, typer.Option(help="G-Eval: no score under this total probability.")
    ] = None,
    examples: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with question, answer, score and reason.")
    ] = None,
    template: Template = None,
    show: Show = None,
    base_url: BaseUrl = None,
    key_env: KeyEnv = None,
    temperature: Annotated[float | None, typer.Option(help="From 0 (the default) to 2.")] = None,
    max_tokens: MaxTokens = None,
    reasoning_effort: ReasoningEffort = None,
    allow_self_judging: SelfJudging = None,
) -> Output:
    """Add a scorer, or change one, keeping what you leave out."""
    from workbench.formats.scores import read_examples
    from workbench.workflows.scores.scorers import add_scorer

    settings = given(
        criteria=criteria,
        method=method,
        scale=scale,
        min_mass=min_mass,
        examples=examples and read_examples(examples),
        template=template_in(template),
        parts=show,
        base_url=base_url,
        key_env=key_env,
        temperature=temperature,
        max_tokens=max_tokens,
        reasoning_effort=reasoning_effort,
        allow_self_judging=allow_self_judging,
    )
    saved = add_scorer(store, name, model, **settings)
    return Output(saved, f"Saved the scorer {saved.name!r}. Run it with `workbench score`.")


@command(app, "list")
def list_(store: "Store") -> Output:
    """List the scorers."""
    from workbench.workflows.scores.scorers import list_scorers, rubric_of

    found = list_scorers(store)
    rows = [
        (each.name, each.spec["model"], rubric_of(each).method.value, rubric_of(each).scale) for each in found
    ]
    return Output({"scorers": found}, table(("Name", "Model", "Method", "Scale"), rows))


@command(app, "threshold")
def threshold(
    store: "Store",
    scorer: str,
    mode: Annotated[str, typer.Option(help="The failure mode that a low score shows.")],
    pass_from: Annotated[float, typer.Option(metavar="SCORE", help="Pass at this score or above.")],
    judge: Annotated[str | None, typer.Option(help="The judge's name. Default: the scorer's.")] = None,
) -> Output:
    """Make a pass/fail judge of a scorer, to run and validate like any other."""
    from workbench.workflows.scores.scorers import threshold_scorer

    version = threshold_scorer(store, scorer, mode, pass_from, judge=judge)
    said = f"Version {version.number} of the judge {version.judge!r} passes a score of {pass_from:g} or more."
    return Output(version, f"{said} Run it on dev, then validate it.")
