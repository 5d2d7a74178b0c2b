"""How far an audit of a difference has come, in words."""

from workbench.calibration.paired_audit import PairedAudit
from workbench.core.plain import counted
from workbench.reports.audit import SEALED_DRAWS, skips_caution, waiting_for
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
    blocks: list[Block] = [
        Paragraph(
            f"{paired_audit_progress(audit)} The pairs were drawn at random (seed {audit.seed}) from groups "
            f"that follow {audit.guide}. The experts are not told which batch an answer is from."
        )
    ]
    if audit.skipped:
        blocks.append(skips_caution(audit.skipped))
    if audit.look > 1:
        blocks.append(
            Paragraph(
                f"It was topped up {counted(audit.look - 1, 'time')}. Each top-up is another chance to find "
                "a change by luck, so the range is a little wider after each."
            )
        )
    if audit.sealed:
        return [*blocks, SEALED_DRAWS]
    rows = [
        (
            counts.stratum.capitalize(),
            *(f"{n:,}" for n in (counts.pairs, counts.drawn, counts.labelled)),
            *("Sealed" if n is None else f"{n:,}" for n in (counts.worse, counts.better)),
        )
        for counts in audit.strata
    ]
    titles = ("By the judge", "Pairs", "Drawn", "Labelled", "Worse, say experts", "Better, say experts")
    return [*blocks, Table(titles, rows)]
