"""Command: traces."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated

import typer

from workbench.cli.command import Output, Store, command, progress_bar
from workbench.cli.options import Since, Until, VersionNumber, conditions, option
from workbench.reports import traces as words
from workbench.workflows.data import browsing, indexing

app = typer.Typer()
_LINE = 200  # characters


@command(app, "traces")
def traces(
    store: Store,
    batch: Annotated[str | None, option("NAME", "Default: every batch.")] = None,
    search: Annotated[str | None, option("TEXT", "A word, part of one, or a phrase.")] = None,
    flagged_by: Annotated[str | None, option("JUDGE", "Only what this judge failed.")] = None,
    judge: Annotated[str | None, option("NAME", "Show this judge's verdicts and critiques.")] = None,
    version: VersionNumber = None,
    verdict: Annotated[str | None, option("V", "Only where that judge says pass, fail or none.")] = None,
    mode: Annotated[str | None, option("NAME", "Show this failure mode's labels.")] = None,
    label: Annotated[str | None, option("V", "Only where the label is pass, fail or none.")] = None,
    system: Annotated[str | None, option("NAME", "Only this system's answers.")] = None,
    since: Since = None,
    until: Until = None,
    where: Annotated[list[str] | None, option("FIELD=VALUE", "Only this metadata. Repeatable.")] = None,
    noted: Annotated[bool | None, typer.Option("--noted/--not-noted", help="With or without a note.")] = None,
    note: Annotated[str | None, option("TEXT", "Only where a note, or its group's name, says this.")] = None,
    trace_id: Annotated[str | None, option("ID", "Only this trace.", "--id")] = None,
    size: Annotated[int, option("N", "The traces on a page.")] = 50,
    after: Annotated[str | None, option("ID", "Start the page after this trace.")] = None,
) -> Output:
    """Search and filter traces. Sealed test traces are left out.

    It is recorded which verdicts and labels you saw, and which traces a filter found, so that later labels on
    them are not taken for blind or random ones.
    """
    options = dict(locals())
    del options["store"]
    options["metadata"] = conditions(options.pop("where"))
    if search:
        with progress_bar("Preparing the search") as report:
            indexing.update_search_index(store, report)
    page = browsing.list_traces(store, **options)
    has_judge = bool(judge or flagged_by)
    has_mode = bool(has_judge or mode or label)
    entries = ["\n  ".join(_lines(listed, has_judge=has_judge, has_mode=has_mode)) for listed in page.traces]
    ending = words.count_sentence(page.total, page.sealed, page.awaiting_audit)
    if page.next:
        ending += f" For the next page, add --after {page.next!r}."
    if any(listed.shows_a_verdict and not listed.votes for listed in page.traces):
        ending += f"\n{words.NO_LONGER_BLIND}"
    return Output(page, "\n\n".join([*entries, ending]))


def _lines(listed: browsing.ListedTrace, *, has_judge: bool, has_mode: bool) -> Iterator[str]:
    trace = listed.trace
    yield "  ".join(filter(None, [trace.id, trace.time[:10], trace.model]))
    yield _line("Question", trace.question)
    yield _line("Answer", trace.answer or "(none)")
    if listed.hit:
        yield _line("Found", f"{listed.hit.before}[{listed.hit.found}]{listed.hit.after}")
    if has_judge:
        verdict = words.verdict_in_words(listed.outcome, withheld=listed.verdict_withheld)
        yield _line("Judge", f"{verdict}. {listed.outcome.critique if listed.outcome else ''}")
    if has_mode:
        label = words.label_in_words(listed.label, withheld=listed.label_withheld)
        yield _line("Label", f"{label}. {listed.label.reason if listed.label else ''}")
    for note in listed.notes:
        yield _line("Note", note.text)


def _line(title: str, text: str) -> str:
    return f"{title}: {words.excerpt(text, _LINE)}"
