"""`workbench note ...`: grouping notes, and promoting a group to a failure mode."""

from __future__ import annotations

from typing import Annotated, Unpack

import typer

from workbench.cli.command import Output, Store, as_text, command, quoted, table
from workbench.cli.console import echo
from workbench.cli.options import BaseUrl, DryRun, KeyEnv, given, option
from workbench.core import notes
from workbench.core.plain import counted
from workbench.models.options import RunKeywords
from workbench.reports import notes as note_words
from workbench.reports import runs as run_words
from workbench.workflows.notes import grouping, promoting, proposing, shares

commands = typer.Typer()

NoteIds = Annotated[list[int], typer.Argument(metavar="NOTE_ID...")]
Model = Annotated[str | None, option("PROVIDER:ID", "A chat model. Default: the newest judge's.")]
Attempt = Annotated[int, typer.Option(min=1, help="The same number gives the same draft, free.")]


@command(commands, "suggest")
def suggest(store: Store, note_id: int) -> Output:
    """Name the groups that a note may belong in, likeliest first."""
    names = grouping.suggest_groups(store, note_id)
    return Output({"groups": names}, "\n".join(names) or "There is no group yet.")


@command(commands, "group")
def group_(store: Store, group: str, note_ids: NoteIds) -> Output:
    """Put notes into a group, new or old. Moving some of a group's notes splits it."""
    return _described(grouping.group_notes(store, group, note_ids))


@command(commands, "ungroup")
def ungroup(store: Store, note_ids: NoteIds) -> Output:
    """Take notes out of their groups."""
    grouping.ungroup_notes(store, note_ids)
    return Output({"ungrouped": note_ids}, f"Ungrouped {counted(len(set(note_ids)), 'note')}.")


@command(commands, "rename")
def rename(store: Store, group: str, name: str) -> Output:
    """Rename a group."""
    return _described(grouping.rename_group(store, group, name))


@command(commands, "merge")
def merge(store: Store, group: str, into: str) -> Output:
    """Move all of a group's notes into another."""
    return _described(grouping.merge_groups(store, group, into))


@command(commands, "shares")
def show_shares(
    store: Store, batch: Annotated[str | None, option("NAME", "Default: all batches.")] = None
) -> Output:
    """List the groups with their shares of the traces read at random, and say whether to read on."""
    result = shares.note_shares(store, batch)
    return Output(
        result, as_text([*note_words.share_blocks(result), *note_words.discovery_blocks(result.discovery)])
    )


@command(commands, "propose")
def propose(
    store: Store,
    model: Model = None,
    base_url: BaseUrl = None,
    key_env: KeyEnv = None,
    attempt: Attempt = 1,
    accept: Annotated[bool, option(None, "Make the proposed groups.", "--accept")] = False,
    dry_run: DryRun = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Have a model propose groups for the ungrouped notes."""
    asked = given(model=model, base_url=base_url, key_env=key_env, attempt=attempt, **run_options)
    price = proposing.quote_groups(store, **asked)
    if dry_run:
        return quoted(price)
    echo(run_words.calls_sentence(price.calls, price.cost), err=True)
    proposal = proposing.propose_groups(store, **asked)
    rows = [(group.name, " ".join(map(str, group.note_ids))) for group in proposal.groups]
    ending = "Nothing is saved. To take these groups, repeat the command with --accept."
    if accept:
        ending = f"Saved {counted(len(proposing.accept_groups(store, proposal.groups)), 'group')}."
    return Output(proposal, f"{table(('Group', 'Notes'), rows)}\n\n{ending}")


@command(commands, "draft")
def draft(
    store: Store,
    group: str,
    model: Model = None,
    base_url: BaseUrl = None,
    key_env: KeyEnv = None,
    attempt: Attempt = 1,
    dry_run: DryRun = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Have a model draft a group's definition."""
    asked = given(model=model, base_url=base_url, key_env=key_env, attempt=attempt, **run_options)
    price = proposing.quote_definition(store, group, **asked)
    if dry_run:
        return quoted(price)
    echo(run_words.calls_sentence(price.calls, price.cost), err=True)
    drafted = proposing.draft_definition(store, group, **asked)
    exclusions = drafted.exclusions and f"What does not count: {drafted.exclusions}"
    ending = "Nothing is saved. Give what you accept of it to `workbench note promote`."
    return Output(
        drafted, "\n\n".join(filter(None, [drafted.definition, exclusions, drafted.problem, ending]))
    )


@command(commands, "promote")
def promote(
    store: Store,
    group: str,
    definition: Annotated[
        str | None, option("TEXT", "What a failing answer does. Default: the group's name.")
    ] = None,
    name: Annotated[
        str | None, option("NAME", "Of the failure mode, new or old. Default: the group's.")
    ] = None,
    exclusions: Annotated[str, option("TEXT", "What does not count.")] = "",
    scope: Annotated[
        str | None, option("answer|conversation", "What is judged. Default: what the notes are about.")
    ] = None,
) -> Output:
    """Make a failure mode of a group. Its traces go to the head of the labelling queue."""
    result = promoting.promote_group(store, group, definition, name=name, exclusions=exclusions, scope=scope)
    return Output(result, note_words.promotion_sentence(result.mode.name, result.to_confirm))


def _described(group: notes.NoteGroup) -> Output:
    return Output(group, f"The group {group.name!r} has {counted(group.notes, 'note')}.")
