"""Commands: label, withdraw, agreement, split and retire."""

from __future__ import annotations

from typing import Annotated

import typer

from workbench.cli.command import Output, Store, as_text, command, in_sections
from workbench.cli.options import option
from workbench.core.labels import Part
from workbench.core.plain import counted
from workbench.reports import agreement as agreement_words
from workbench.reports import split as split_words
from workbench.workflows.labelling import agreement, labelling, retracting, splitting

app = typer.Typer()


@command(app, "label")
def label(
    store: Store,
    mode: str,
    trace_id: Annotated[str, typer.Argument(metavar="ID")],
    choice: Annotated[str, typer.Argument(metavar="pass|fail|skip|undo")],
    reason: Annotated[str, typer.Option(help="Why, in one sentence. A fail needs one by default.")] = "",
    labeller: Annotated[str | None, typer.Option(help="Whose label it is. Default: the owner's.")] = None,
    queue: Annotated[
        str | None,
        typer.Option(
            help="How the trace was picked, such as random or flagged. With adjudication the label is final."
        ),
    ] = None,
    step: Annotated[int | None, typer.Option(help="With a fail, the number of the first wrong step.")] = None,
) -> Output:
    """Label one trace."""
    saved = labelling.add_label(
        store, mode, trace_id, choice, reason, labeller=labeller, queue=queue, step=step
    )
    shown = {"id": trace_id, "label": saved.choice, "labeller": saved.labeller, "reason": saved.reason}
    data = shown | {"queue": saved.queue, "criteria_version": saved.criteria_version, "step": saved.step}
    text = f"Saved {saved.labeller}'s {saved.choice} on {trace_id!r}."
    if not saved.blind:
        text += (
            " It was given after seeing a verdict or another person's label, so it can tune a judge, and an "
            "audit or a test counts only a label from before that."
        )
    return Output(data | {"blind": saved.blind}, text)


@command(app, "withdraw")
def withdraw(store: Store, mode: str, labeller: Annotated[str, typer.Option(metavar="NAME")]) -> Output:
    """Undo all of one labeller's labels. Use it after importing the wrong column."""
    withdrawn = retracting.withdraw_labels(store, mode, labeller)
    return Output(
        {"withdrawn": withdrawn},
        f"Withdrew {counted(withdrawn, 'label')} by {labeller!r}. Judges keep their examples.",
    )


@command(app, "agreement")
def show_agreement(store: Store, mode: str) -> Output:
    """Show how well labellers agree, and the judges with them."""
    result = agreement.agreement(store, mode)
    return in_sections(result, agreement_words.agreement_sections(result))


@command(app, "split")
def split(
    store: Store,
    mode: str,
    seed: Annotated[int | None, typer.Option(help="Default: as last time, else 0.")] = None,
    shares: Annotated[
        tuple[float, float, float] | None,
        option("TRAIN DEV TEST", "Percentages. Default: as last time, else 15 42.5 42.5."),
    ] = None,
) -> Output:
    """Deal newly labelled traces into train, dev and test. All failure modes share the parts."""
    fractions = shares and (shares[0] / 100, shares[1] / 100, shares[2] / 100)
    return _split_output(splitting.split(store, mode, seed=seed, shares=fractions))


@command(app, "retire")
def retire(store: Store, mode: str) -> Output:
    """Move a worn test split into dev, for good. What other failure modes test on stays sealed."""
    return _split_output(splitting.retire_test_split(store, mode))


def _split_output(status: splitting.SplitStatus) -> Output:
    few = split_words.few_groups_sentence(status.test_groups, status.counts[Part.TEST])
    needs = split_words.needs_sentence(status.test_needs, status.hunted_in_test)
    paragraphs = [as_text([split_words.counts_table(status.counts)]), f"{needs} {few}".strip()]
    paragraphs += split_words.not_blind_sentences(status.not_blind_in_test)
    paragraphs += split_words.lacking_sentences(status.lacking)
    paragraphs += split_words.open_elsewhere_sentences(status.open_elsewhere)
    paragraphs += split_words.sealed_elsewhere_sentences(status.sealed_elsewhere)
    if status.retired:
        paragraphs.append(split_words.retired_sentence(status.retired))
    if status.held_out:
        paragraphs.append(split_words.held_out_sentence(status.held_out))
    return Output(status, "\n\n".join(paragraphs))
