"""`workbench judge ...`: how a judge does on dev."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Unpack

import typer

from workbench.cli.command import Output, Store, as_text, command, progress_bar, quoted
from workbench.cli.console import echo
from workbench.cli.options import BaseUrl, DryRun, KeyEnv, VersionNumber, given, option
from workbench.core.plain import TPR, counted, jsonable, tnr_title
from workbench.judges import description, spec
from workbench.models.options import RunKeywords
from workbench.reports import combined_judges, document
from workbench.reports import dev_figures as dev_words
from workbench.reports import releases as release_words
from workbench.reports import runs as run_words
from workbench.workflows.judges import (
    combining,
    dev_figures,
    editing,
    releasing,
    repeating,
    revising,
    thresholds,
    version_comparison,
)

app = typer.Typer()
_IDS_SHOWN = 10


@command(app, "results")
def results(
    store: Store,
    name: str,
    version: VersionNumber = None,
    limit: Annotated[int | None, typer.Option(min=0, help="List at most this many disagreements.")] = None,
    only: Annotated[str | None, option("KIND", "List missed, false_alarm, no_verdict or other_step.")] = None,
) -> Output:
    """TPR and TNR on dev, and each disagreement with the experts."""
    result = dev_figures.dev_results(store, name, version)
    if not result.judged:
        raise dev_figures.not_run(result.version)
    blocks = dev_words.dev_blocks(result.counts, result.scope, result.causes, result.unjudged)
    settings = spec.JudgeSpec.of(result.version.spec)
    if settings.members:
        fit = combined_judges.fit_sentence(result.is_cross_validated)
        notes = f"{fit} {combining.reason_to_refit(store, result.version)}"
        blocks.append(document.Paragraph(notes.strip()))
        blocks += combined_judges.member_blocks(settings)
    listed, texts = [], [as_text([*blocks, *dev_words.step_agreement_blocks(result.step_agreement)])]
    if result.problem:
        texts.append(result.problem.in_terminal(name))
    for case in dev_figures.disagreements(store, name, version, only=only, limit=limit):
        trace, outcome = case.trace, case.outcome
        said, critique = dev_words.outcome_in_words(outcome)
        shown = {"id": trace.id, "question": trace.question, "answer": trace.answer}
        labelled = {"label": case.label, "reason": case.reason, "marked_step": case.marked_step}
        judged = outcome and {"verdict": outcome.verdict, "critique": outcome.critique, "step": outcome.step}
        listed.append(shown | labelled | (judged or {}))
        label = dev_words.at_step(case.label.value.title(), case.marked_step)
        texts.append(
            f"{trace.id}\n  Question: {trace.question}\n  Answer:   {trace.answer or '(none)'}\n"
            f"  Experts:  {label}. {case.reason}\n  Judge:    {said}. {critique}"
        )
    return Output(result.as_json() | {"disagreements": listed}, "\n\n".join(texts))


@command(app, "history")
def history(store: Store, name: str) -> Output:
    """Every version with what changed, its TPR and TNR on dev, and who released which."""
    results, state = dev_figures.judge_history(store, name), releasing.release_state(store, name)
    titles = dev_figures.version_titles([result.version for result in results], state)
    counts = [result.counts for result in results]
    rates = dev_words.rates_table("Version", zip(titles, counts, strict=True), results[0].scope)
    log = releasing.list_releases(store, name)
    numbers = {"current": state.current.number, "released": state.released and state.released.number}
    tables = [rates, release_words.releases_table(log)] if log else [rates]
    return Output(numbers | {"versions": results, "releases": log}, as_text(tables))


@command(app, "compare")
def compare(
    store: Store,
    name: str,
    old: Annotated[int | None, typer.Argument(help="Default: the one before NEW.")] = None,
    new: Annotated[int | None, typer.Argument(help="Default: the current version.")] = None,
    against: Annotated[str | None, option("JUDGE", "Take OLD from this judge.")] = None,
) -> Output:
    """What changed between two versions, which dev traces that fixed and broke, and if it is noise."""
    change = version_comparison.compare_versions(store, name, old, new, against=against)
    both = (change.old, change.new)
    before, after = (description.described(spec.JudgeSpec.of(side.version.spec)) for side in both)
    diff = description.line_diff(before, after)
    rates = [(f"{side.version.judge}, version {side.version.number}", side.counts) for side in both]
    findings = dev_words.comparison_blocks(
        change.overall, change.on_failures, change.on_good_answers, change.left_out, change.new.scope
    )
    blocks = [*findings, dev_words.rates_table("", rates, change.new.scope)]
    ids = f"Fixed: {_some(change.fixed)}\nBroke: {_some(change.broke)}"
    verdict = {"p_value": change.overall.p_value, "more_than_noise": change.overall.more_than_noise}
    return Output(jsonable(change) | verdict | {"diff": diff}, f"{as_text(blocks)}\n\n{ids}\n\n{diff}")


@command(app, "threshold")
def threshold(
    store: Store,
    name: str,
    miss_cost: Annotated[float, typer.Option(help="The cost of a missed failure.")] = 1.0,
    false_alarm_cost: Annotated[float, typer.Option(help="The cost of flagging a good answer.")] = 1.0,
    failure_rate: Annotated[float, typer.Option(help="The share of failures expected in production.")] = 0.5,
    lower_is_better: Annotated[
        bool | None,
        typer.Option("--lower-is-better/--higher-is-better", help="Of scores. Default: as dev shows."),
    ] = None,
    save: Annotated[bool, typer.Option(help="Make it the judge's next version.")] = True,
) -> Output:
    """Fit the threshold of a judge's probabilities or scores on dev. It makes no calls."""
    fit = thresholds.fit_threshold(
        store,
        name,
        miss_cost=miss_cost,
        false_alarm_cost=false_alarm_cost,
        failure_rate=failure_rate,
        lower_is_better=lower_is_better,
        save=save,
    )
    saved = f"It is part of version {fit.result.version.number}." if save else "It is not saved."
    return Output(
        fit,
        f"The cheapest threshold on dev {fit.threshold}. {saved}\n"
        f"{TPR}: {fit.best.tpr:.1%}\n{tnr_title(fit.result.scope)}: {fit.best.tnr:.1%}\n"
        f"Area under the ROC curve: {fit.auc:.3f}",
    )


@command(app, "suggest")
def suggest(
    store: Store,
    name: str,
    model: Annotated[str | None, typer.Option(help="The model that drafts. Default: the judge's.")] = None,
    base_url: BaseUrl = None,
    key_env: KeyEnv = None,
    attempt: Annotated[int, typer.Option(min=1, help="The same number gives the same draft, free.")] = 1,
    out: Annotated[Path | None, option("FILE", "Write the draft here, to edit.")] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Make the draft the next version.")] = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Have a model draft a better template from the dev disagreements."""
    asked = given(model=model, base_url=base_url, key_env=key_env, attempt=attempt, **run_options)
    price = revising.quote_revision(store, name, **asked)
    echo(run_words.calls_sentence(price.calls, price.cost), err=True)
    draft = revising.suggest_revision(store, name, **asked)
    if out:
        out.write_text(draft.template, encoding="utf-8")
    diff = description.line_diff(draft.current, draft.template)
    data: dict[str, Any] = jsonable(draft) | {"diff": diff}
    ending = draft.problem or "Nothing is saved. To take this draft, repeat the command with --accept."
    if accept:
        data |= dev_figures.identity(editing.add_judge(store, name, template=draft.template))
        ending = f"Saved as version {data['version']}. Run it on dev, then compare."
    return Output(data, "\n\n".join(filter(None, [draft.explanation, diff, ending])))


@command(app, "repeat")
def repeat(
    store: Store,
    name: str,
    times: Annotated[int, typer.Option(help="How many more times to judge dev.")] = 1,
    dry_run: DryRun = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Judge dev again, to see how often verdicts flip."""
    price = repeating.quote_repeat(store, name, times, **run_options)
    if dry_run:
        return quoted(price)
    echo(run_words.calls_sentence(price.calls, price.cost), err=True)
    with progress_bar("Repeating") as progress:
        result = repeating.repeat_run(store, name, times, progress=progress, **run_options)
    lines = [dev_words.flips_sentence(result.runs, result.flip_rate, len(result.flipped), result.left_out)]
    if result.flipped:
        lines.append(f"Flipped: {_some(result.flipped)}")
    if result.errors:
        lines.append(f"{counted(result.errors, 'call')} failed. Repeat the command to retry.")
    elif not price.calls:
        lines.append(f"No new call was needed. For one more run than these, give --times {times + 1}.")
    return Output(result, "\n".join(lines), ok=not result.errors)


@command(app, "slice")
def slice_(
    store: Store,
    name: str,
    by: Annotated[str, option("COLUMN", "A metadata column, or model, or group.")],
    version: VersionNumber = None,
) -> Output:
    """TPR and TNR on dev for each value of a column."""
    slices = dev_figures.slice_results(store, name, by, version)
    listed = [{"value": value} | counts.as_json() for value, counts in slices.items()]
    table = dev_words.rates_table(by, slices.items(), dev_figures.dev_results(store, name, version).scope)
    return Output({"column": by, "slices": listed}, as_text([table]))


def _some(ids: Sequence[str]) -> str:
    shown = ", ".join(ids[:_IDS_SHOWN]) or "none"
    if len(ids) > _IDS_SHOWN:
        return f"{shown} and {len(ids) - _IDS_SHOWN:,} more (--json lists all)"
    return shown
