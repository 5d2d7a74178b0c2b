"""`workbench mode ...`"""

from __future__ import annotations

from typing import Annotated

import typer

from workbench.cli.command import Output, Store, command, table
from workbench.core.diff import marked_diff
from workbench.core.plain import counted, jsonable
from workbench.workflows.data import listing
from workbench.workflows.labelling import failure_modes, merging_modes

app = typer.Typer()
group = typer.Typer(help="Define failure modes.", no_args_is_help=True)
app.add_typer(group, name="mode")


@command(group, "add")
def add(
    store: Store,
    name: str,
    definition: Annotated[str, typer.Option(help="What a failing answer does, in the expert's words.")],
    exclusions: Annotated[str, typer.Option(help="What does not count.")] = "",
    scope: Annotated[
        str,
        typer.Option(
            help="What is judged: the last answer, or the whole conversation.", metavar="answer|conversation"
        ),
    ] = "answer",
) -> Output:
    """Add a failure mode."""
    added = failure_modes.add_mode(store, name, definition, exclusions=exclusions, scope=scope)
    return Output(added, f"Added the failure mode {added.name!r}.")


@command(group, "list")
def list_(store: Store) -> Output:
    """List the failure modes."""
    modes = listing.list_modes(store)
    rows = [(mode.name, mode.scope, mode.criteria.version, mode.criteria.definition) for mode in modes]
    return Output({"modes": modes}, table(("Name", "Scope", "Version", "Definition"), rows))


@command(group, "edit")
def edit(
    store: Store,
    name: str,
    definition: Annotated[str | None, typer.Option(help="The new definition.")] = None,
    exclusions: Annotated[str | None, typer.Option(help="What does not count.")] = None,
    wording_only: Annotated[
        bool, typer.Option("--wording-only", help="The meaning is the same, so labels keep counting. Logged.")
    ] = False,
    reason_on_fail: Annotated[bool | None, typer.Option(help="Whether a Fail needs a reason.")] = None,
    overlap: Annotated[
        float | None, typer.Option(help="The share of traces, 0 to 1, that go to several labellers.")
    ] = None,
    labellers_per_overlap: Annotated[int | None, typer.Option(help="How many label each of those.")] = None,
) -> Output:
    """Change a failure mode's criteria or settings. A new meaning sends its labels to be redone."""
    failure_modes.edit_mode(
        store,
        name,
        definition=definition,
        exclusions=exclusions,
        wording_only=wording_only,
        reason_on_fail=reason_on_fail,
        overlap=overlap,
        labellers_per_overlap=labellers_per_overlap,
    )
    return _described(failure_modes.mode_history(store, name), versions=1)


@command(group, "restore")
def restore(store: Store, name: str, version: int) -> Output:
    """Go back to an earlier version of the criteria. The labels given under it count again."""
    failure_modes.restore_mode(store, name, version)
    return _described(failure_modes.mode_history(store, name), versions=1)


@command(group, "show")
def show(store: Store, name: str) -> Output:
    """Show a failure mode's versions, its settings, and how many labels await relabelling or have flipped."""
    history = failure_modes.mode_history(store, name)
    return _described(history, versions=len(history.versions))


@command(group, "rename")
def rename(store: Store, name: str, new_name: str) -> Output:
    """Rename a failure mode. All that depends on it follows, and the old name still finds it."""
    renamed = failure_modes.rename_mode(store, name, new_name)
    dependants = failure_modes.mode_dependants(store, renamed.name)
    listed = table((f"Now under {renamed.name!r}", ""), dependants.rows)
    return Output(dependants, f"{listed}\n\nRenamed. Scripts and judge files can go on using {name!r}.")


@command(group, "merge")
def merge(
    store: Store,
    name: str,
    into: Annotated[str, typer.Argument(help="The failure mode that stays.")],
    yes: Annotated[bool, typer.Option("--yes", help="Really merge them.")] = False,
) -> Output:
    """Merge a failure mode into another, for good. Without --yes, show what would happen."""
    if yes:
        plan, ending = merging_modes.merge_modes(store, name, into), "Merged."
    else:
        plan, ending = merging_modes.plan_merge(store, name, into), "Nothing is merged yet: add --yes."
    tables = [table((f"Depends on {mode.mode!r}", ""), mode.rows) for mode in (plan.source, plan.target)]
    text = "\n\n".join([*tables, plan.definition, f"{plan.outcome} {ending}"])
    return Output({"merged": yes, **jsonable(plan)}, text)


@command(group, "remove")
def remove(
    store: Store, name: str, yes: Annotated[bool, typer.Option("--yes", help="Really remove it.")] = False
) -> Output:
    """Delete a failure mode with its labels, judges and audits. Without --yes, show what depends on it."""
    if yes:
        dependants, ending = failure_modes.remove_mode(store, name), "Removed."
    else:
        dependants, ending = failure_modes.mode_dependants(store, name), "Nothing is removed yet: add --yes."
    listed = table((f"Depends on {dependants.mode!r}", ""), dependants.rows)
    text = f"{listed}\n\n{failure_modes.WHAT_A_REMOVAL_DOES} {ending}"
    return Output({"removed": yes, **jsonable(dependants)}, text)


def _described(history: failure_modes.ModeHistory, *, versions: int) -> Output:
    mode, drift = history.mode, history.drift
    lines = [
        f"{mode.name}: {counted(history.labelled, 'labelled trace')}. "
        f"It is about {mode.scope.in_words}. "
        f"A Fail {'needs a' if mode.reason_on_fail else 'needs no'} reason. "
        f"{mode.overlap:.0%} of traces go to {mode.labellers_per_overlap} labellers."
    ]
    if drift.awaiting + drift.relabelled:
        lines.append(
            f"Since version {mode.criteria.meaning}: {drift.awaiting:,} awaiting relabelling, "
            f"{drift.relabelled:,} relabelled, {drift.flipped:,} flipped "
            f"({drift.to_fail:,} to Fail, {drift.to_pass:,} to Pass)."
        )
    for old, new in history.steps[:versions]:
        lines += [
            "",
            f"Version {new.version}, {failure_modes.kind_of_change(new)} ({new.author}, {new.time})",
        ]
        lines.append(marked_diff(old.definition, new.definition))
        if old.exclusions or new.exclusions:
            lines.append(f"What does not count: {marked_diff(old.exclusions, new.exclusions)}")
    return Output(history, "\n".join(lines))
