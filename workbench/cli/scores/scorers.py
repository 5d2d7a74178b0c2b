"""`workbench scorer ...`"""

from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from workbench.cli.command import ModelOptions, Output, Store, command, table
from workbench.cli.options import Show, given, option
from workbench.formats import scores as score_files
from workbench.judges import kinds
from workbench.workflows.scores import scorers

app = typer.Typer()
group = typer.Typer(help="Make scorers, and pass/fail judges of them.", no_args_is_help=True)
app.add_typer(group, name="scorer")


@command(group, "add")
def add(
    store: Store,
    name: str,
    model_options: ModelOptions,
    model: Annotated[str | None, option("PROVIDER:ID", "openai:ID, anthropic:ID, hf:ID or overlap.")] = None,
    criteria: Annotated[str | None, typer.Option(help="What makes an answer score high or low.")] = None,
    method: Annotated[str | None, option("rating|category|geval", "How the score is read.")] = None,
    scale: Annotated[str | None, typer.Option(help="Such as 1-10, or bad=0,fair=0.5,good=1.")] = None,
    min_mass: Annotated[
        float | None, typer.Option(help="G-Eval: no score under this total probability.")
    ] = None,
    examples: Annotated[
        Path | None, option("FILE", "A table with question, answer, score and reason.")
    ] = None,
    show: Show = None,
) -> Output:
    """Add a scorer, or change one, keeping what you leave out."""
    settings = given(
        criteria=criteria,
        method=method,
        scale=scale,
        min_mass=min_mass,
        examples=examples and score_files.read_examples(examples),
        parts=show,
    )
    saved = scorers.add_scorer(store, name, model, **model_options, **settings)
    return Output(saved, f"Saved the scorer {saved.name!r}. Run it with `workbench score`.")


@command(group, "list")
def list_(store: Store) -> Output:
    """List the scorers."""
    stored = scorers.list_scorers(store)
    rows = []
    for scorer in stored:
        rubric = scorers.rubric_of(scorer)
        rows.append((scorer.name, scorer.spec["model"], rubric.method.value, rubric.scale))
    return Output({"scorers": stored}, table(("Name", "Model", "Method", "Scale"), rows))


@command(group, "threshold")
def threshold(
    store: Store,
    scorer: str,
    mode: Annotated[str, typer.Option(help="The failure mode that a low score shows.")],
    pass_from: Annotated[
        float | None, option("SCORE", "Pass at this score or above. Default: the middle.")
    ] = None,
    judge: Annotated[str | None, typer.Option(help="The judge's name. Default: the scorer's.")] = None,
) -> Output:
    """Make a pass/fail judge of a scorer, to run and validate like any other."""
    version = scorers.threshold_scorer(store, scorer, mode, pass_from, judge=judge)
    made, name = kinds.judge_for(version.spec), quote(version.judge)
    steps = [f"workbench judge threshold {name}", f"workbench validate {name}"]
    if made.can_run:
        steps.insert(0, f"workbench run {name}")
    said = f"Version {version.number} of the judge {version.judge!r} passes a score of"
    return Output(version, f"{said} {made.spec.pass_from:g} or more.\nNext: {'; '.join(steps)}")
