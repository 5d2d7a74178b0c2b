"""`workbench judge ...`: tuning a judge on dev."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Unpack

import typer

from workbench.cli.command import Output, command, progress_bar, quoted
from workbench.cli.options import (
    BaseUrl,
    DryRun,
    KeyEnv,
    VersionNumber,
)
from workbench.core.plain import TNR, TPR, counted
from workbench.models.options import RunKeywords

if TYPE_CHECKING:
    from workbench.store.db.database import Store

app = typer.Typer()
_IDS_SHOWN = 10


@command(app, "results")
def results(
    store: "Store",
    name: str,
    version: VersionNumber = None,
    limit: Annotated[int | None, typer.Option(min=0, help="List at most this many disagreements.")] = None,
) -> Output:
    """TPR and TNR on dev, and each disagreement with the experts."""
    from workbench.reports.text import as_text
    from workbench.reports.tuning import dev_blocks, outcome_in_words
    from workbench.workflows.judges.tuning import dev_results, disagreements, not_run

    result = dev_results(store, name, version)
    if not result.judged:
        raise not_run(result.version)
    listed, texts = [], [as_text(dev_blocks(result.counts, result.causes, result.unjudged))]
    for trace, label, reason, outcome in disagreements(store, name, version, limit=limit):
        said, critique = outcome_in_words(outcome)
        shown = {"id": trace.id, "question": trace.question, "answer": trace.answer}
        judged = outcome and {"verdict": outcome.verdict, "critique": outcome.critique}
        listed.append(shown | {"label": label, "reason": reason} | (judged or {}))
        texts.append(
            f"{trace.id}\n  Question: {trace.question}\n  Answer:   {trace.answer}\n"
            f"  Experts:  {label.value.title()}. {reason}\n  Judge:    {said}. {critique}"
        )
    return Output(result.as_json() | {"disagreements": listed}, "\n\n".join(texts))


@command(app, "history")
def history(store: "Store", name: str) -> Output:
    """Every version with what changed, and its TPR and TNR on dev."""
    from workbench.reports.text import as_text
    from workbench.reports.tuning import rates_table
    from workbench.workflows.judges.tuning import dev_results, judge_history, version_titles

    found, current = judge_history(store, name), dev_results(store, name).version
    titles = version_titles([each.version for each in found], current)
    shown = rates_table("Version", zip(titles, (each.counts for each in found), strict=True))
    return Output({"current": current.number, "versions": found}, as_text([shown]))


@command(app, "compare")
def compare(
    store: "Store",
    name: str,
    old: Annotated[int | None, typer.Argument(help="Default: the one before NEW.")] = None,
    new: Annotated[int | None, typer.Argument(help="Default: the current version.")] = None,
    against: Annotated[str | None, typer.Option(metavar="JUDGE", help="Take OLD from this judge.")] = None,
) -> Output:
    """What changed between two versions, which dev traces that fixed and broke, and if it is noise."""
    from workbench.core.plain import jsonable
    from workbench.judges.description import described, line_diff
    from workbench.judges.spec import JudgeSpec
    from workbench.reports.text import as_text
    from workbench.reports.tuning import comparison_blocks, rates_table
    from workbench.workflows.judges.version_comparison import compare_versions

    found = compare_versions(store, name, old, new, against=against)
    both = (found.old, found.new)
    diff = line_diff(*(described(JudgeSpec.of(each.version.spec)) for each in both))
    blocks = [
        *comparison_blocks(found.overall, found.on_failures, found.on_good_answers, found.left_out),
        rates_table(
            "", ((f"{each.version.judge}, version {each.version.number}", each.counts) for each in both)
        ),
    ]
    ids = f"Fixed: {_some(found.fixed)}\nBroke: {_some(found.broke)}"
    verdict = {"p_value": found.overall.p_value, "more_than_noise": found.overall.more_than_noise}
    return Output(jsonable(found) | verdict | {"diff": diff}, f"{as_text(blocks)}\n\n{ids}\n\n{diff}")


@command(app, "threshold")
def threshold(
    store: "Store",
    name: str,
    miss_cost: Annotated[float, typer.Option(help="The cost of a missed failure.")] = 1.0,
    false_alarm_cost: Annotated[float, typer.Option(help="The cost of flagging a good answer.")] = 1.0,
    failure_rate: Annotated[float, typer.Option(help="The share of failures expected in production.")] = 0.5,
    save: Annotated[bool, typer.Option(help="Make it the judge's next version.")] = True,
) -> Output:
    """Fit a probability judge's threshold on dev. It makes no calls."""
    from workbench.workflows.judges.version_comparison import fit_threshold

    fit = fit_threshold(
        store,
        name,
        miss_cost=miss_cost,
        false_alarm_cost=false_alarm_cost,
        failure_rate=failure_rate,
        save=save,
    )
    saved = f"It is part of version {fit.result.version.number}." if save else "It is not saved."
    return Output(
        fit,
        f"The cheapest threshold on dev is {fit.best.threshold}. {saved}\n"
        f"{TPR}: {fit.best.tpr:.1%}\n{TNR}: {fit.best.tnr:.1%}\nArea under the ROC curve: {fit.auc:.3f}",
    )


@command(app, "suggest")
def suggest(
    store: "Store",
    name: str,
    model: Annotated[str | None, typer.Option(help="The model that drafts. Default: the judge's.")] = None,
    base_url: BaseUrl = None,
    key_env: KeyEnv = None,
    attempt: Annotated[int, typer.Option(min=1, help="The same number gives the same draft, free.")] = 1,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the draft here, to edit.")] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Make the draft the next version.")] = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Have a model draft a better template from the dev disagreements."""
    from workbench.core.plain import jsonable
    from workbench.judges.description import line_diff
    from workbench.reports.runs import calls_sentence
    from workbench.workflows.judges.editing import add_judge
    from workbench.workflows.judges.revising import quote_revision, suggest_revision
    from workbench.workflows.judges.tuning import identity

    asked: dict[str, Any] = {
        "model": model,
        "base_url": base_url,
        "key_env": key_env,
        "attempt": attempt,
        **run_options,
    }
    price = quote_revision(store, name, **asked)
    typer.echo(calls_sentence(price.calls, price.cost), err=True)
    draft = suggest_revision(store, name, **asked)
    if out:
        out.write_text(draft.template, encoding="utf-8")
    diff = line_diff(draft.current, draft.template)
    data: dict[str, Any] = jsonable(draft) | {"diff": diff}
    ending = draft.problem or "Nothing is saved. To take this draft, repeat the command with --accept."
    if accept:
        data |= identity(add_judge(store, name, template=draft.template))
        ending = f"Saved as version {data['version']}. Run it on dev, then compare."
    return Output(data, "\n\n".join(filter(None, [draft.explanation, diff, ending])))


@command(app, "repeat")
def repeat(
    store: "Store",
    name: str,
    times: Annotated[int, typer.Option(help="How many more times to judge dev.")] = 1,
    dry_run: DryRun = False,
    **run_options: Unpack[RunKeywords],
) -> Output:
    """Judge dev again, to see how often verdicts flip."""
    from workbench.reports.runs import calls_sentence
    from workbench.reports.tuning import flips_sentence
    from workbench.workflows.judges.repeating import quote_repeat, repeat_run

    price = quote_repeat(store, name, times, **run_options)
    if dry_run:
        return quoted(price)
    typer.echo(calls_sentence(price.calls, price.cost), err=True)
    with progress_bar("Repeating") as progress:
        found = repeat_run(store, name, times, progress=progress, **run_options)
    lines = [flips_sentence(found.runs, found.flip_rate, len(found.flipped), found.left_out)]
    lines += [f"Flipped: {_some(found.flipped)}"] if found.flipped else []
    lines += [f"{counted(found.errors, 'call')} failed. Repeat the command to retry."] if found.errors else []
    return Output(found, "\n".join(lines), ok=not found.errors)


@command(app, "slice")
def slice_(
    store: "Store",
    name: str,
    by: Annotated[str, typer.Option(metavar="COLUMN", help="A metadata column, or model, or group.")],
    version: VersionNumber = None,
) -> Output:
    """TPR and TNR on dev for each value of a column."""
    from workbench.reports.text import as_text
    from workbench.reports.tuning import rates_table
    from workbench.workflows.judges.tuning import slice_results

    slices = slice_results(store, name, by, version)
    listed = [{"value": value} | counts.as_json() for value, counts in slices.items()]
    return Output({"column": by, "slices": listed}, as_text([rates_table(by, slices.items())]))


def _some(ids: Sequence[str]) -> str:
    more = f" and {len(ids) - _IDS_SHOWN:,} more (--json lists all)" if ids[_IDS_SHOWN:] else ""
    return (", ".join(ids[:_IDS_SHOWN]) or "none") + more
