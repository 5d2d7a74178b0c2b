"""How far an audit of a difference has come, in words."""

from workbench.calibration.paired_audit import PairedAudit
from workbench.core.plain import counted
from workbench.reports.audit import count_cell, draw_details, top_up_caveat, waiting_for
from workbench.reports.document import Block, Paragraph, Section, Table

NOTHING_TO_LABEL = "The tasks that both batches ran have identical answers, so there is nothing to label."


def paired_audit_progress(audit: PairedAudit) -> str:
    drawn = f"both answers of {counted(audit.drawn // 2, 'changed pair')}"
    if audit.late:
        return f"The batches have gained {counted(audit.late, 'trace')} since the draw. Top up the audit."
    if not audit.waiting:
        return f"The experts have seen {drawn}."
    text = f"The audit of the difference has drawn {drawn}, and {waiting_for(audit.waiting, audit.tied)}"
    if audit.quoted is not audit:
        text += f" Until then, the change is that of the first {audit.quoted.drawn:,} labels."
    return text


def audit_section(audit: PairedAudit | None) -> Section:
    """An audit that was asked for is missing only where no answer changed."""
    return Section("Audit", paired_audit_blocks(audit) if audit else [Paragraph(NOTHING_TO_LABEL)])


def paired_audit_blocks(audit: PairedAudit) -> list[Block]:
    progress = Paragraph(
        f"{paired_audit_progress(audit)} The pairs were drawn at random (seed {audit.seed}) from groups "
        f"that follow {audit.guide}. The experts are not told which batch an answer is from."
    )
    caveat = top_up_caveat(audit.look, "find a change by luck, so the range is a little wider")
    rows = [
        (
            counts.stratum.capitalize(),
            *map(count_cell, (counts.pairs, counts.drawn, counts.labelled, counts.worse, counts.better)),
        )
        for counts in audit.strata
    ]
    titles = ("By the judge", "Pairs", "Drawn", "Labelled", "Worse, say experts", "Better, say experts")
    return [progress, *draw_details(audit, caveat, Table(titles, rows))]
