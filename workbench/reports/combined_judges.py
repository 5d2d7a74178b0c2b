"""Panels, cascades and the table of a failure mode's judges, in words."""

from collections.abc import Iterable

from workbench.calibration.confusion import Confusion
from workbench.calibration.judge_table import JudgeRow, JudgeTable
from workbench.core.estimate import Undefined
from workbench.core.labels import Scope
from workbench.core.plain import TPR, tnr_title
from workbench.judges.spec import JudgeSpec
from workbench.models.prices import dollars
from workbench.reports.dev_figures import rate_cell, rates_table
from workbench.reports.document import Block, Paragraph, Table

_BY_OVERLAP = (
    "The cheap judge gives only verdicts. A Pass counts as surer the more words the answer shares with its "
    "reference, and a Fail the fewer. Without a reference, a verdict counts as the least sure."
)
_ABSTAINING = (
    "A member with no verdict abstains, and the critique names it. Where half the weight abstains, or a "
    "member's call failed or its verdict is not imported yet, the panel gives no verdict."
)


def fit_sentence(is_cross_validated: bool) -> str:
    if is_cross_validated:
        return "Its dev figures are cross-validated: each trace is judged by a fit that never saw it."
    return "It came from a file, and its dev figures flatter it if it was fitted on the same traces."


def member_blocks(spec: JudgeSpec) -> list[Block]:
    return _cascade_blocks(spec) if spec.bands else _panel_blocks(spec)


def curve_table(points: Iterable[tuple[float, Confusion]], scope: Scope) -> Table:
    """From (share put to the dear judge, counts). Limits that give the same cascade are shown once."""
    distinct = {f"{share:.0%}": counts for share, counts in points}
    return rates_table("Put to the dear judge", distinct.items(), scope)


def judge_table_blocks(table: JudgeTable) -> list[Block]:
    header = ("Judge", "Kind", TPR, tnr_title(table.scope), "No verdict", "Cost", "Time", "Audit labels")
    notes = [
        "The rates are from dev, and cross-validated for panels and cascades that were fitted here.",
        "Cost and time are for 1,000 traces, with one call after another, from the replies on dev.",
    ]
    if table.failure_rate:
        notes.append(
            f"Audit labels are what a pass rate needs for an interval {100 * table.width:g} points wide, "
            f"where {table.failure_rate:.0%} of a large batch fails."
        )
    return [Table(header, list(map(_judge_cells, table.judges))), Paragraph(" ".join(notes))]


def _panel_blocks(spec: JudgeSpec) -> list[Block]:
    total = sum(member.weight for member in spec.members) or 1
    rows = []
    for member in sorted(spec.members, key=lambda member: -member.weight):
        is_reversed = sum(term.weight for term in member.terms) < 0
        share = f"{member.weight / total:.0%}" + ", counted against what it says" * is_reversed
        rows.append((member.judge, str(member.version), share))
    return [Table(("Member", "Version", "Weight"), rows), Paragraph(_ABSTAINING)]


def _cascade_blocks(spec: JudgeSpec) -> list[Block]:
    assert spec.bands
    cheap, dear = spec.members
    ends = {"passes": spec.bands.pass_below, "failures": spec.bands.fail_above}
    sure_of = " and ".join(name for name, end in ends.items() if end is not None)
    rows = [
        (cheap.judge, str(cheap.version), f"Its surest {sure_of}" if sure_of else "Nothing"),
        (dear.judge, str(dear.version), f"The rest: {spec.bands.dear_share:.0%} of dev"),
    ]
    table = Table(("Member", "Version", "Decides"), rows)
    return [table, Paragraph(_BY_OVERLAP)] if spec.bands.uses_references else [table]


def _judge_cells(row: JudgeRow) -> tuple[str, ...]:
    counts, kind = row.counts, row.kind.removesuffix("'s")
    if row.dear_share is not None:
        kind += f", {row.dear_share:.0%} to the dear judge"
    no_verdict = f"{counts.no_verdict:,}" if counts.size else "–"
    if row.unjudged:
        no_verdict += f" ({row.unjudged:,} not judged yet)"
    labels = "–" if isinstance(row.audit_labels, Undefined) else f"{row.audit_labels:,}"
    rates = (rate_cell(counts.tpr), rate_cell(counts.tnr))
    return (row.judge, kind, *rates, no_verdict, dollars(row.cost), _duration(row.seconds), labels)


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    if not seconds:
        return "no wait"
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:,.0f} min"
