"""Notes and their groups in words: how common each group is, and whether to read on."""

from textwrap import indent

from workbench.calibration.note_shares import ENOUGH_READ, ENOUGH_WITHOUT_NEWS, Advice, Discovery, GroupShares
from workbench.core.notes import Note
from workbench.core.plain import counted, figure
from workbench.reports.document import Block, Headline, Intervals, Paragraph, Table

_MOST_CHARTED = 12


def note_lines(note: Note) -> str:
    """A heading, and the text below it. A table would take seconds to lay out for thousands of notes."""
    step = f", step {note.step}" if note.step else ""
    group = f" [{note.group}]" if note.group else ""
    return f"{note.id}. {note.author} on {note.trace_id}{step}{group}\n{indent(note.text, '    ')}"


def share_blocks(shares: GroupShares, *, chart: bool = False) -> list[Block]:
    if not shares.groups:
        return [Paragraph("No note is in a group yet.")]
    header = ("Group", "Share of traces (95% interval)", "Traces", "Notes", "Failure mode")
    rows = [
        (row.group, figure(row.share, ".0%"), f"{row.traces:,}", f"{row.notes:,}", row.mode or "")
        for row in shares.groups
    ]
    blocks: list[Block] = [Paragraph(_what_was_counted(shares)), Table(header, rows)]
    if chart:
        blocks.append(Intervals.of(((row.group, row.share) for row in shares.groups[:_MOST_CHARTED]), ".0%"))
    return blocks


def discovery_blocks(discovery: Discovery) -> list[Block]:
    read, quiet = discovery.read, discovery.read_since_news
    match discovery.advice:
        case Advice.READ_MORE:
            advice = "Read on."
            why = (
                f"After {counted(read, 'trace')} read at random, some problems may not have come up yet. "
                f"Read at least {ENOUGH_READ}."
            )
        case Advice.STILL_NEW:
            advice = "Read on: new groups still appear."
            why = (
                f"The latest came at trace {read - quiet:,} of {read:,}. "
                f"Stop once {ENOUGH_WITHOUT_NEWS} in a row bring none."
            )
        case Advice.GROUP_FIRST:
            advice = "Group the latest notes first."
            why = "They may hold a new group, which would be a reason to read on."
        case Advice.ENOUGH:
            advice = "You can stop reading."
            why = f"The last {quiet:,} of {read:,} traces brought no new group. Rare problems may be unseen."
        case Advice.ALL_READ:
            advice = "There is nothing left to read."
            why = "Import more traces to look for rarer problems."
    return [Headline(advice), Paragraph(why)]


def promotion_sentence(mode: str, to_confirm: int) -> str:
    made = f"The group is now the failure mode {mode!r}."
    if not to_confirm:
        return f"{made} None of its traces needs a label."
    return f"{made} Labelling starts with {counted(to_confirm, 'noted trace')}, for an expert to confirm."


def _what_was_counted(shares: GroupShares) -> str:
    read = shares.discovery.read
    if not read:
        return "Shares need traces that were read in random order, and there are none yet."
    sentences = [
        f"Of {counted(read, 'trace')} read at random, {shares.fine:,} had nothing wrong.",
        "Traces found any other way do not count, and a trace can be in several groups.",
    ]
    open_traces = []
    if shares.ungrouped:
        open_traces.append(f"{counted(shares.ungrouped, 'trace')} with a note in no group")
    if shares.skipped:
        open_traces.append(counted(shares.skipped, "skipped trace"))
    if open_traces:
        sentences.append(f"Every interval leaves room for {' and '.join(open_traces)}.")
    return " ".join(sentences)
