"""How far an audit has come, in words."""

from workbench.calibration.audit_state import Audit, AuditDecision
from workbench.calibration.paired_audit import PairedAudit
from workbench.core.estimate import Estimate
from workbench.core.plain import counted
from workbench.reports.document import Block, Caution, Headline, Paragraph, Table


def audit_progress(audit: Audit) -> str:
    drawn = counted(audit.drawn, "drawn trace")
    if audit.late:
        return f"The batch has gained {counted(audit.late, 'trace')} since the draw. Top up the audit."
    if audit.waiting:
        return f"The audit has {drawn}, and {waiting_for(audit.waiting, audit.tied)}"
    if audit.next_round:
        return f"The audit has {drawn}, and its next round is due."
    return f"The audit is finished, with {drawn}."


def waiting_for(labels: int, tied: int) -> str:
    text = f"is waiting for {counted(labels, 'label')}."
    if tied:
        text += f" The experts are tied on {tied:,} of those: rule on them in the Adjudication queue."
    return text


def seen_draws_sentence(seen: int) -> str:
    return (
        f"You have seen a verdict or a label on {counted(seen, 'draw')}, in a list of traces, so your labels "
        "on those count as skips. Ask a colleague to label them. If you label alone, audit a new batch, and "
        "draw its audit before you read its verdicts."
    )


def skips_caution(skipped: int) -> Caution:
    return Caution(
        f"The experts skipped {counted(skipped, 'draw')}. A skipped trace could be either a pass or a "
        "failure, so the interval is wider. Labelling them would narrow it. A draw whose verdict its "
        "labeller has seen in a list of traces counts as skipped, until someone else labels it."
    )


def decision_sentence(audit: Audit) -> str:
    """Answer the question of an audit that has a limit, or say that it is open."""
    assert audit.limit is not None
    limit, labels = f"{100 * audit.limit:g}%", counted(audit.quoted.drawn, "label")
    if audit.decision is AuditDecision.ABOVE:
        return f"Decided after {labels}: the pass rate is at least {limit}."
    if audit.decision is AuditDecision.BELOW:
        return f"Decided after {labels}: the pass rate is under {limit}."
    if audit.decision is AuditDecision.TOO_NEAR:
        return f"After {labels}, the pass rate is too near {limit} to tell which side it is on."
    return f"It is not yet decided whether the pass rate is at least {limit}."


def rounds_sentence(audit: Audit) -> str:
    """Say what is known so far of an audit that has a limit, and what comes next."""
    rate, so_far = audit.quoted.pass_rate, ""
    if audit.quoted.is_conclusive and isinstance(rate, Estimate):
        so_far = f"The labels put it between {rate.low:.1%} and {rate.high:.1%}. "
    if audit.decision is AuditDecision.TOO_NEAR:
        return f"{so_far}That was the last round, and a gate at this limit does not pass."
    if audit.decision and audit.waiting > audit.tied:
        return f"{so_far}The draws that are waiting will count too, once they all have labels."
    if audit.decision:
        return f"{so_far}No more labels are needed."
    if audit.is_held_up_by_skips:
        return f"{so_far}Too many draws were skipped or tied. The audit goes on once those have labels."
    if audit.next_round:
        return f"{so_far}The next round brings the audit to {counted(audit.next_round, 'label')}."
    if not audit.rounds_left:
        return f"{so_far}This is the last round."
    return (
        f"{so_far}If this round leaves it open, the next one joins the Audit queue by itself. At most "
        f"{counted(len(audit.rounds_left), 'more round')} will follow, up to {audit.rounds_left[-1]:,} "
        "labels in all."
    )


def audit_blocks(audit: Audit) -> list[Block]:
    blocks: list[Block] = []
    if audit.limit is None:
        caveat = top_up_caveat(audit.look, "pass a gate by luck, so a gate asks for a little more")
    else:
        blocks += [Headline(decision_sentence(audit)), Paragraph(rounds_sentence(audit))]
        caveat = "Each round is another chance to be misled by luck, so the range is wider than usual."
    blocks.append(
        Paragraph(
            f"{audit_progress(audit)} They were drawn at random (seed {audit.seed}) from groups that follow "
            f"{audit.guide}."
        )
    )
    rows = [
        (
            counts.stratum.capitalize(),
            *map(count_cell, (counts.size, counts.drawn, counts.labelled, counts.failures_to_show)),
        )
        for counts in audit.strata
    ]
    by_group = Table(("Group", "Traces", "Drawn", "Labelled", "Failures found"), rows)
    return [*blocks, *draw_details(audit, caveat, by_group)]


def top_up_caveat(look: int, risk: str) -> str | None:
    if look == 1:
        return None
    return (
        f"It was topped up {counted(look - 1, 'time')}. Each top-up is another chance to {risk} after each."
    )


def count_cell(count: int | None) -> str:
    return "Sealed" if count is None else f"{count:,}"


def draw_details(audit: Audit | PairedAudit, caveat: str | None, by_group: Table) -> list[Block]:
    """Say what widens the audit's interval, then give its counts by group unless they are sealed."""
    blocks: list[Block] = []
    if audit.skipped:
        blocks.append(skips_caution(audit.skipped))
    if caveat:
        blocks.append(Paragraph(caveat))
    if audit.sealed:
        return [*blocks, Paragraph("Some draws are in the test split, so the counts by group are not shown.")]
    return [*blocks, by_group]
