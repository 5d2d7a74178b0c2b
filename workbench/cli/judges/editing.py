"""`workbench judge ...`: making judges. The commands that tune them are in `tuning`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workbench.cli.command import Output, command, table
from workbench.cli.judges import tuning
from workbench.cli.options import (
    BaseUrl,
    KeyEnv,
    MaxTokens,
    ReasoningEffort,
    SelfJudging,
    Show,
    Template,
    VersionNumber,
    given,
    option,
    template_in,
)
from workbench.core.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.store.db.database import Store
    from workbench.store.judges.judge_versions import Version

app = typer.Typer()
judge = typer.Typer(help="Make judges and tune them on dev.", no_args_is_help=True)
app.add_typer(judge, name="judge")
judge.add_typer(tuning.app)


@command(judge, "add")
def add(
    store: "Store",
    name: str,
    mode: Annotated[str | None, typer.Option(help="The failure mode that it looks for.")] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="PROVIDER:ID", help="openai:ID, anthropic:ID, hf:ID, python:MODULE.FUNCTION or rule."
        ),
    ] = None,
    base_url: BaseUrl = None,
    key_env: KeyEnv = None,
    temperature: Annotated[
        str | None, typer.Option(help="From 0 (the default) to 2, or 'none' to leave it to the model.")
    ] = None,
    max_tokens: MaxTokens = None,
    reasoning_effort: ReasoningEffort = None,
    allow_self_judging: SelfJudging = None,
    template: Template = None,
    show: Show = None,
    example: Annotated[
        list[str] | None, option(None, "A train trace's id. Repeatable.", panel="Prompt")
    ] = None,
    examples: Annotated[
        int | None, option(None, "Pick this many from train; 0 for none.", panel="Prompt")
    ] = None,
    wording: Annotated[
        int | None, option(None, "Take up this version of the criteria's text.", panel="Prompt")
    ] = None,
    probability: Annotated[
        bool | None,
        option(None, "Answer by the labels' probabilities. The default for hf:.", panel="Probability"),
    ] = None,
    threshold: Annotated[
        float | None, option(None, "Fail from this probability up.", panel="Probability")
    ] = None,
    pass_label: Annotated[str | None, option(None, "The model's word for Pass.", panel="Probability")] = None,
    fail_label: Annotated[str | None, option(None, "The model's word for Fail.", panel="Probability")] = None,
    keyword: Annotated[
        list[str] | None, option(None, "Words that fail an answer. Repeatable.", panel="Rules")
    ] = None,
    pattern: Annotated[
        list[str] | None, option(None, "A regular expression that does. Repeatable.", panel="Rules")
    ] = None,
    exception: Annotated[
        list[str] | None,
        option(None, "A regular expression that excuses an answer. Repeatable.", panel="Rules"),
    ] = None,
) -> Output:
    """Add a judge, or its next version, which keeps what you leave out. Clear a setting with ''."""
    from workbench.workflows.judges.editing import add_judge

    if example and examples is not None:
        raise WorkbenchError(
            "Name the examples with --example or have them picked with --examples, not both."
        )
    changes = given(
        base_url=base_url,
        key_env=key_env,
        max_tokens=max_tokens,
        reasoning_effort=reasoning_effort,
        allow_self_judging=allow_self_judging,
        template=template_in(template),
        parts=None if show is None else list(filter(None, show)),
        examples=example or examples,
        wording=wording,
        answers={True: "probability", False: "verdict", None: None}[probability],
        threshold=threshold,
        pass_label=pass_label,
        fail_label=fail_label,
        keywords=keyword,
        patterns=pattern,
        exceptions=exception,
    )
    if temperature is not None:
        changes["temperature"] = None if temperature.lower() in ("none", "") else temperature
    return _saved(store, add_judge(store, name, mode, model, **changes))


@command(judge, "list")
def list_(store: "Store", mode: str | None = None) -> Output:
    """List the judges."""
    from workbench.workflows.data.listing import list_judges
    from workbench.workflows.judges.tuning import identity

    found = list(map(identity, list_judges(store, mode)))
    header = ("Judge", "Failure mode", "Model", "Version", "Fingerprint")
    return Output({"judges": found}, table(header, (list(each.values()) for each in found)))


@command(judge, "show")
def show(store: "Store", name: str, version: VersionNumber = None) -> Output:
    """Show a version's settings, examples and template."""
    from workbench.judges.description import described
    from workbench.judges.spec import JudgeSpec
    from workbench.workflows.judges.tuning import dev_results, identity

    found = dev_results(store, name, version).version
    text = f"{_named(found)}\n\n{described(JudgeSpec.of(found.spec))}"
    return Output(identity(found) | {"spec": found.spec}, text)


@command(judge, "preview")
def preview(
    store: "Store",
    name: str,
    trace: Annotated[str | None, typer.Option(metavar="ID", help="A train or dev trace.")] = None,
    version: VersionNumber = None,
) -> Output:
    """Print the exact prompt for one trace."""
    from workbench.workflows.judges.previews import preview_prompt

    prompt = preview_prompt(store, name, trace, version)
    return Output({"prompt": prompt}, prompt)


@command(judge, "restore")
def restore(store: "Store", name: str, version: int) -> Output:
    """Go back to an earlier version."""
    from workbench.workflows.judges.versions import restore_judge

    return _saved(store, restore_judge(store, name, version))


@command(judge, "remove")
def remove(
    store: "Store", name: str, yes: Annotated[bool, option(None, "Really remove it.", "--yes")] = False
) -> Output:
    """Delete a judge with its versions, verdicts and validations."""
    from workbench.workflows.judges.removing import remove_judge

    if not yes:
        raise WorkbenchError(f"That deletes every verdict and validation of {name!r}. Add --yes to go on.")
    return Output({"removed": name, "versions": remove_judge(store, name)}, f"Removed the judge {name!r}.")


@command(judge, "export")
def export(
    store: "Store",
    name: str,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .toml file.")],
    version: VersionNumber = None,
) -> Output:
    """Write a judge to a TOML file."""
    from workbench.workflows.judges.judge_files import export_judge

    return Output({"out": export_judge(store, name, out, version)}, f"Wrote {out}.")


@command(judge, "import")
def import_(
    store: "Store",
    file: Path,
    name: Annotated[str | None, typer.Option(help="In place of the file's.")] = None,
    mode: Annotated[str | None, typer.Option(help="In place of the file's.")] = None,
    examples: Annotated[
        int | None, typer.Option(help="Pick this many from train, in place of the file's.")
    ] = None,
) -> Output:
    """Add the judge in a TOML file."""
    from workbench.workflows.judges.judge_files import import_judge

    return _saved(store, import_judge(store, file, name=name, mode=mode, examples=examples))


def _named(version: "Version") -> str:
    return f"{version.judge!r}, version {version.number} (fingerprint {version.fingerprint})"


def _saved(store: "Store", version: "Version") -> Output:
    from shlex import quote

    from workbench.judges.spec import JudgeSpec
    from workbench.prompts.templates import parts_in
    from workbench.reports.runs import unseen_sentence
    from workbench.workflows.judges.previews import unseen_parts
    from workbench.workflows.judges.tuning import identity

    examples = [example["trace_id"] for example in version.spec["examples"]]
    lines = [f"The current version is {_named(version)}."]
    if base_url := version.spec["base_url"]:
        lines.append(f"Server: {base_url}. Key variable: {version.spec['key_env'] or 'none'}.")
    if "examples" in version.spec["template"]:
        lines.append(
            f"Examples: {', '.join(examples) or 'none. Once train has both classes, add --examples 4'}."
        )
    if unseen := unseen_parts(store, version):
        options = " ".join(f"--show {part}" for part in [*parts_in(version.spec["template"]), *unseen])
        lines.append(f"{unseen_sentence(unseen)} Where the decision needs them, add: {options}")
    lines.append(f"Next: workbench run {quote(version.judge)}")
    if JudgeSpec.of(version.spec).needs_a_threshold:
        lines.append(f"Then fit its threshold: workbench judge threshold {quote(version.judge)}")
    return Output(identity(version) | {"examples": examples, "unseen": unseen}, "\n".join(lines))
