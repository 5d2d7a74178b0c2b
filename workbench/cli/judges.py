"""`workbench judge ...`: making judges. The commands that tune them are in `tuning`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from workbench.cli import tuning
from workbench.cli.command import Output, command, table
from workbench.cli.tuning import BaseUrl, KeyEnv, VersionNumber
from workbench.core.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.store.database import Store
    from workbench.store.judges import Version

app = typer.Typer()
judge = typer.Typer(help="Make judges and tune them on dev.", no_args_is_help=True)
app.add_typer(judge, name="judge")
judge.add_typer(tuning.app)


def _option(panel: str, help_: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help_, rich_help_panel=panel, **more)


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
    max_tokens: Annotated[int | None, typer.Option(help="The longest reply, with its reasoning.")] = None,
    allow_self_judging: Annotated[
        bool | None, typer.Option(help="Let a model judge its own answers. Reports say so.")
    ] = None,
    template: Annotated[Path | None, _option("Prompt", "A Jinja template.", metavar="FILE")] = None,
    show: Annotated[
        list[str] | None, _option("Prompt", "Also show system, history, context or tools. Repeatable.")
    ] = None,
    example: Annotated[list[str] | None, _option("Prompt", "A train trace's id. Repeatable.")] = None,
    examples: Annotated[int | None, _option("Prompt", "Pick this many from train; 0 for none.")] = None,
    wording: Annotated[int | None, _option("Prompt", "Take up this version of the criteria's text.")] = None,
    probability: Annotated[
        bool | None, _option("Probability", "Answer by the labels' probabilities. The default for hf:.")
    ] = None,
    threshold: Annotated[float | None, _option("Probability", "Fail from this probability up.")] = None,
    pass_label: Annotated[str | None, _option("Probability", "The model's word for Pass.")] = None,
    fail_label: Annotated[str | None, _option("Probability", "The model's word for Fail.")] = None,
    keyword: Annotated[list[str] | None, _option("Rules", "Words that fail an answer. Repeatable.")] = None,
    pattern: Annotated[
        list[str] | None, _option("Rules", "A regular expression that does. Repeatable.")
    ] = None,
    exception: Annotated[
        list[str] | None, _option("Rules", "A regular expression that excuses an answer. Repeatable.")
    ] = None,
) -> Output:
    """Add a judge, or its next version, which keeps what you leave out. Clear a setting with ''."""
    from workbench.workflows.judges import add_judge

    if example and examples is not None:
        raise WorkbenchError(
            "Name the examples with --example or have them picked with --examples, not both."
        )
    given = {
        "base_url": base_url,
        "key_env": key_env,
        "max_tokens": max_tokens,
        "allow_self_judging": allow_self_judging,
        "template": template and _template_in(template),
        "parts": None if show is None else list(filter(None, show)),
        "examples": example or examples,
        "wording": wording,
        "answers": {True: "probability", False: "verdict", None: None}[probability],
        "threshold": threshold,
        "pass_label": pass_label,
        "fail_label": fail_label,
        "keywords": keyword,
        "patterns": pattern,
        "exceptions": exception,
    }
    changes: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    if temperature is not None:
        changes["temperature"] = None if temperature.lower() in ("none", "") else temperature
    return _saved(store, add_judge(store, name, mode, model, **changes))


@command(judge, "list")
def list_(store: "Store", mode: str | None = None) -> Output:
    """List the judges."""
    from workbench.workflows.listing import list_judges
    from workbench.workflows.tuning import identity

    found = list(map(identity, list_judges(store, mode)))
    header = ("Judge", "Failure mode", "Model", "Version", "Fingerprint")
    return Output({"judges": found}, table(header, (list(each.values()) for each in found)))


@command(judge, "show")
def show(store: "Store", name: str, version: VersionNumber = None) -> Output:
    """Show a version's settings, examples and template."""
    from workbench.judging.description import described
    from workbench.judging.spec import JudgeSpec
    from workbench.workflows.tuning import dev_results, identity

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
    from workbench.workflows.calling import preview_prompt

    prompt = preview_prompt(store, name, trace, version)
    return Output({"prompt": prompt}, prompt)


@command(judge, "restore")
def restore(store: "Store", name: str, version: int) -> Output:
    """Go back to an earlier version."""
    from workbench.workflows.judges import restore_judge

    return _saved(store, restore_judge(store, name, version))


@command(judge, "export")
def export(
    store: "Store",
    name: str,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .toml file.")],
    version: VersionNumber = None,
) -> Output:
    """Write a judge to a TOML file."""
    from workbench.workflows.judge_files import export_judge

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
    from workbench.workflows.judge_files import import_judge

    return _saved(store, import_judge(store, file, name=name, mode=mode, examples=examples))


def _template_in(file: Path) -> str:
    from workbench.prompts.renderer import MAX_TEMPLATE_LENGTH

    try:
        with file.open(encoding="utf-8-sig") as opened:
            return opened.read(MAX_TEMPLATE_LENGTH + 1)
    except UnicodeDecodeError:
        raise WorkbenchError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def _named(version: "Version") -> str:
    return f"{version.judge!r}, version {version.number} (fingerprint {version.fingerprint})"


def _saved(store: "Store", version: "Version") -> Output:
    from shlex import quote

    from workbench.judging.spec import JudgeSpec
    from workbench.judging.wording import unseen_sentence
    from workbench.prompts.templates import parts_in
    from workbench.workflows.calling import unseen_parts
    from workbench.workflows.tuning import identity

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
    lines.append(f"Next: workbench run {quote(version.judge)} --on dev")
    if JudgeSpec.of(version.spec).needs_a_threshold:
        lines.append(f"Then fit its threshold: workbench judge threshold {quote(version.judge)}")
    return Output(identity(version) | {"examples": examples, "unseen": unseen}, "\n".join(lines))
