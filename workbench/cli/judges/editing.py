"""`workbench judge ...`: making judges. Their results on dev are in `dev_figures`."""

from __future__ import annotations

from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from workbench.cli.command import ModelOptions, Output, Store, as_text, command, table
from workbench.cli.console import echo
from workbench.cli.judges.dev_figures import app as dev_commands
from workbench.cli.judges.tuning import commands as tuning_commands
from workbench.cli.options import Show, VersionNumber, given, option
from workbench.core.errors import WorkbenchError
from workbench.judges import description, short_questions, spec
from workbench.prompts import parts
from workbench.reports import combined_judges, document
from workbench.reports import dev_figures as dev_words
from workbench.reports import releases as release_words
from workbench.reports import runs as run_words
from workbench.store.judges import judge_versions
from workbench.workflows.data import listing
from workbench.workflows.judges import (
    combining,
    dev_figures,
    editing,
    judge_files,
    judge_table,
    previews,
    releasing,
    removing,
    versions,
)

app = typer.Typer()
judge = typer.Typer(help="Make judges and tune them on dev.", no_args_is_help=True)
app.add_typer(judge, name="judge")
judge.add_typer(dev_commands)
judge.add_typer(tuning_commands)


@command(judge, "add")
def add(
    store: Store,
    name: str,
    model_options: ModelOptions,
    mode: Annotated[str | None, typer.Option(help="The failure mode that it looks for.")] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="PROVIDER:ID", help="openai:ID, anthropic:ID, hf:ID, python:MODULE.FUNCTION or rule."
        ),
    ] = None,
    show: Show = None,
    example: Annotated[list[str] | None, option(None, "A train trace's id. Repeatable.")] = None,
    examples: Annotated[int | None, option(None, "Pick this many from train; 0 for none.")] = None,
    wording: Annotated[int | None, option(None, "Take up this version of the criteria's text.")] = None,
    probability: Annotated[
        bool | None, option(None, "Answer by the labels' probabilities. The default for hf:.")
    ] = None,
    threshold: Annotated[float | None, option(None, "Fail from this probability up.")] = None,
    pass_label: Annotated[str | None, option(None, "The model's word for Pass.")] = None,
    fail_label: Annotated[str | None, option(None, "The model's word for Fail.")] = None,
    keyword: Annotated[list[str] | None, option(None, "Words that fail an answer. Repeatable.")] = None,
    pattern: Annotated[list[str] | None, option(None, "A regular expression that does. Repeatable.")] = None,
    exception: Annotated[
        list[str] | None, option(None, "A regular expression that excuses an answer. Repeatable.")
    ] = None,
    tool_called: Annotated[list[str] | None, option("TOOL", "Fail if it is called. Repeatable.")] = None,
    tool_not_called: Annotated[
        list[str] | None, option("TOOL", "Fail if it is never called. Repeatable.")
    ] = None,
    call_pattern: Annotated[
        list[str] | None, option(None, "Fail if a call, as name(arguments), matches it. Repeatable.")
    ] = None,
    tool_error: Annotated[
        list[str] | None, option("TOOL", "Fail if it returns an error; '*' is any tool. Repeatable.")
    ] = None,
    max_steps: Annotated[int | None, option("N", "Fail a trace with more steps; 0 for no limit.")] = None,
    panel: Annotated[list[str] | None, option("JUDGE", "Weigh this judge with others. Repeatable.")] = None,
    cascade: Annotated[
        list[str] | None,
        option("JUDGE", "Twice: a cheap judge, then the dear one to ask where it is unsure."),
    ] = None,
    dear_share: Annotated[
        float | None,
        option("SHARE", "Put at most this share of dev, such as 0.2, to a cascade's dear judge."),
    ] = None,
) -> Output:
    """Add a judge, or its next version, which keeps what you leave out. Clear a setting with ''."""
    if example and examples is not None:
        raise WorkbenchError(
            "Name the examples with --example or have them picked with --examples, not both."
        )
    changes = given(
        parts=show and list(filter(None, show)),
        examples=example or examples,
        wording=wording,
        answers={True: "probability", False: "verdict", None: None}[probability],
        threshold=threshold,
        pass_label=pass_label,
        fail_label=fail_label,
        keywords=keyword,
        patterns=pattern,
        exceptions=exception,
        tools_called=tool_called,
        tools_not_called=tool_not_called,
        call_patterns=call_pattern,
        tool_errors=tool_error,
        max_steps=max_steps,
        panel=panel,
        cascade=cascade,
        dear_share=dear_share,
    )
    last = versions.last_number(store, name)
    version = editing.add_judge(store, name, mode, model, **model_options, **changes)
    if version.number <= last:
        echo(release_words.saved_sentence(version.number, last), err=True)
    return _fitted(store, version) if spec.JudgeSpec.of(version.spec).members else _saved(store, version)


@command(judge, "list")
def list_(
    store: Store,
    mode: str | None = None,
    compare: Annotated[
        bool, option(None, "Show each judge's dev results, cost, time and audit labels.", "--compare")
    ] = False,
    width: Annotated[float | None, option("W", "Of the audit's interval. Default: 0.1.")] = None,
    failure_rate: Annotated[
        float | None, option("SHARE", "In the audited batch. Default: as in dev.")
    ] = None,
) -> Output:
    """List the judges, or set those of one failure mode side by side."""
    audit = given(width=width, failure_rate=failure_rate)
    if compare or audit:
        compared = judge_table.compare_judges(store, mode or _only_mode(store), **audit)
        return Output(compared, as_text(combined_judges.judge_table_blocks(compared)))
    judges = []
    for version in listing.list_judges(store, mode):
        released = releasing.release_state(store, version.judge).released
        judges.append(dev_figures.identity(version) | {"released": released and released.number})
    header = ("Judge", "Failure mode", "Model", "Version", "Fingerprint", "Released")
    return Output(
        {"judges": judges}, table(header, ([cell or "" for cell in row.values()] for row in judges))
    )


@command(judge, "show")
def show(store: Store, name: str, version: VersionNumber = None) -> Output:
    """Show a version's settings, examples and template."""
    shown = dev_figures.dev_results(store, name, version).version
    text = f"{_named(shown)}\n\n{description.described(spec.JudgeSpec.of(shown.spec))}"
    return Output(dev_figures.identity(shown) | {"spec": shown.spec}, text)


@command(judge, "preview")
def preview(
    store: Store,
    name: str,
    trace: Annotated[str | None, option("ID", "A train or dev trace.")] = None,
    version: VersionNumber = None,
) -> Output:
    """Print the exact prompt for one trace."""
    prompt = previews.preview_prompt(store, name, trace, version)
    return Output({"prompt": prompt}, prompt)


@command(judge, "restore")
def restore(store: Store, name: str, version: int) -> Output:
    """Go back to an earlier version."""
    return _saved(store, versions.restore_judge(store, name, version))


@command(judge, "release")
def release(store: Store, name: str, version: VersionNumber = None) -> Output:
    """Name the version that batches and gates use. Later edits are drafts."""
    released = releasing.release_judge(store, name, version)
    lines = [f"Released {_named(released.version)}. Batches, gates and pinned judges use it from now on."]
    if released.why_not_validated:
        lines.append(f"{release_words.NOT_VALIDATED} {released.why_not_validated}")
    facts = dev_figures.identity(released.version) | {"validated": not released.why_not_validated}
    return Output(facts, "\n".join(lines))


@command(judge, "remove")
def remove(
    store: Store, name: str, yes: Annotated[bool, option(None, "Really remove it.", "--yes")] = False
) -> Output:
    """Delete a judge with its versions, verdicts and validations."""
    if not yes:
        raise WorkbenchError(f"That deletes every verdict and validation of {name!r}. Add --yes to go on.")
    removed = removing.remove_judge(store, name)
    return Output({"removed": name, "versions": removed}, f"Removed the judge {name!r}.")


@command(judge, "export")
def export(
    store: Store,
    name: str,
    out: Annotated[Path, option("FILE", "A .toml file.")],
    version: VersionNumber = None,
) -> Output:
    """Write a judge to a TOML file."""
    written, state = judge_files.export_judge(store, name, out, version), releasing.release_state(store, name)
    text = f"Wrote {out}."
    if version is None and state.draft and state.released:
        text += f" That is the draft. For the released version, add --version {state.released.number}."
    return Output({"out": written}, text)


@command(judge, "import")
def import_(
    store: Store,
    file: Path,
    name: Annotated[str | None, typer.Option(help="In place of the file's.")] = None,
    mode: Annotated[str | None, typer.Option(help="In place of the file's.")] = None,
    examples: Annotated[
        int | None, typer.Option(help="Pick this many from train, in place of the file's.")
    ] = None,
) -> Output:
    """Add the judge in a TOML file."""
    return _saved(store, judge_files.import_judge(store, file, name=name, mode=mode, examples=examples))


def _only_mode(store: Store) -> str:
    modes = listing.list_modes(store)
    if len(modes) != 1:
        raise WorkbenchError("Say with --mode which failure mode's judges to compare.")
    return modes[0].name


def _fitted(store: Store, version: judge_versions.Version) -> Output:
    """Show what the fit of a panel or a cascade gave."""
    settings, result = spec.JudgeSpec.of(version.spec), dev_figures.dev_results(store, version.judge)
    blocks = [
        dev_words.dev_headline(result.counts, result.scope),
        document.Paragraph(combined_judges.fit_sentence(result.is_cross_validated)),
        *combined_judges.member_blocks(settings),
    ]
    curve = combining.cascade_curve(store, version.judge) if settings.bands else []
    if curve:
        points = [(point.dear_share, point.counts) for point in curve]
        blocks.append(combined_judges.curve_table(points, result.scope))
    latest = releasing.release_state(store, version.judge).latest
    lines = [
        f"The current version is {_named(version)}.",
        release_words.release_sentence(version.number, latest) if latest else "",
        as_text(blocks),
        f"Next: workbench validate {quote(version.judge)}",
    ]
    return Output(result.as_json() | {"curve": curve}, "\n\n".join(filter(None, lines)))


def _named(version: judge_versions.Version) -> str:
    return f"{version.judge!r}, version {version.number} (fingerprint {version.fingerprint})"


def _saved(store: Store, version: judge_versions.Version) -> Output:
    settings = spec.JudgeSpec.of(version.spec)
    examples = [example.trace_id for example in settings.examples]
    lines = [f"The current version is {_named(version)}."]
    latest = releasing.release_state(store, version.judge).latest
    if latest:
        lines.append(release_words.release_sentence(version.number, latest))
    if settings.base_url:
        lines.append(f"Server: {settings.base_url}. Key variable: {settings.key_env or 'none'}.")
    if "examples" in settings.template and (examples or not short_questions.asks_short_question(settings)):
        listed = ", ".join(examples) or "none. Once train has short ones of both classes, add --examples 4"
        lines.append(f"Examples: {listed}.")
    unseen = previews.unseen_parts(store, version)
    if unseen:
        options = " ".join(f"--show {part}" for part in [*parts.parts_in(settings.template), *unseen])
        lines.append(f"{run_words.unseen_sentence(unseen)} Where the decision needs them, add: {options}")
    lines.append(f"Next: workbench run {quote(version.judge)}")
    if settings.needs_a_threshold:
        lines.append(f"Then fit its threshold: workbench judge threshold {quote(version.judge)}")
    return Output(dev_figures.identity(version) | {"examples": examples, "unseen": unseen}, "\n".join(lines))
