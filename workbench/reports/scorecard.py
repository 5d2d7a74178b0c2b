"""The scorecard in words, for a reader who knows the product and no statistics."""

import shlex
from collections.abc import Iterator, Sequence
from urllib.parse import urlencode

from workbench.calibration.all_modes import AllModes, AllModesAudit, disagree
from workbench.calibration.difference import Difference
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.scorecard import ModeRate, Scorecard, complement
from workbench.core.estimate import Bound, Estimate, Undefined
from workbench.core.plain import counted, with_interval
from workbench.reports.difference import tasks_sentence
from workbench.reports.document import (
    Block,
    Caution,
    Document,
    Headline,
    Intervals,
    Link,
    Paragraph,
    Section,
)

CHART_TITLE = "How often each failure happens, worst first"
_AUDIT_WOULD_TELL = "An audit, in which experts check a sample for every failure mode, would give one figure."
HOW_TO_READ = [
    Paragraph(
        "A failure mode is one way in which a conversation, or trace, can go wrong, as your team has defined "
        "it. Problems that have no failure mode are not counted here."
    ),
    Paragraph(
        "A judge is a model or a rule that reads every trace and flags those that seem to have one failure "
        "mode. Judges make mistakes, so each rate is checked against labels from your experts. That is why "
        "it differs from the number flagged."
    ),
    Paragraph(
        'The experts label only a sample, so each figure has a range. "Very likely" means that such ranges '
        "hold the truth about 19 times in 20. A dot is the best guess, and its bar is the range."
    ),
    Paragraph(
        'A change is called "worse" or "better" only if it is too large to put down to chance. Among many '
        "failure modes, one will still stand out by chance now and then. The release gate is the check that "
        "stops a release from shipping unless a drop is ruled out."
    ),
]


def scorecard_document(card: Scorecard, app_url: str | None = None) -> Document:
    """With the app's address, each failure mode links to its flagged traces. Otherwise it gives a command."""
    overall = [*(worse_caution(row) for row in worse_modes(card)), *overall_blocks(card)]
    sections, chart = [Section("Overall", overall)], failures_chart(card.modes)
    if chart.rows:
        sections.append(Section(CHART_TITLE, [chart]))
    for row in card.modes:
        definition = Paragraph(f"What it means: {row.definition}")
        blocks = [*mode_blocks(card, row), *_way_to_flagged(row, app_url), definition]
        sections.append(Section(row.mode, blocks))
    if card.all_modes.audit:
        sections.append(Section("Audit of all failure modes", audit_blocks(card.all_modes.audit)))
    sections.append(Section("How to read this", HOW_TO_READ))
    if card.batch is None:
        return Document("Scorecard", "No judge has run on a production batch yet.", sections)
    subtitle = f"{counted(card.size, 'trace')}, each one conversation with the product."
    if card.baseline:
        subtitle += f" Compared with the batch {card.baseline!r}."
    return Document(f"Scorecard of {card.batch}", subtitle, sections)


def worse_modes(card: Scorecard) -> list[ModeRate]:
    return [row for row in card.modes if _finding(row) == "worse"]


def worse_caution(row: ModeRate) -> Caution:
    """Say what a manager needs first: that this failure has grown, and by how much."""
    assert row.difference
    change = row.difference.drop_by_verdicts or row.difference.change
    assert isinstance(change, Estimate)
    return Caution(
        f"Worse than in {row.difference.baseline.batch!r}: {row.mode!r}. It happens in about "
        f"{-100 * change.value:.1f} more of every 100 traces, so this batch would fail the release gate."
    )


def overall_blocks(card: Scorecard) -> list[Block]:
    if not card:
        return [Paragraph("There is no failure mode yet.")]
    blocks = all_modes_blocks(card.all_modes, len(card.modes))
    findings = " ".join(_findings(card))
    if findings:
        blocks.append(Paragraph(findings))
    if any(isinstance(row.latest, PassRate) and row.latest.labelled_set for row in card):
        blocks.append(
            Caution(
                "This batch is the labelled set that the judges are measured on. If failures were added to "
                "it on purpose, it says nothing about production."
            )
        )
    return blocks


def all_modes_blocks(all_modes: AllModes, modes: int) -> list[Block]:
    share = all_modes.pass_rate
    of_all = {1: "the failure mode", 2: "both failure modes"}.get(modes, f"all {modes} failure modes")
    not_known = f"It is not known yet how many traces are free of {of_all}."
    if isinstance(share, Undefined):
        return [Caution(f"{not_known} {share.reason}")]
    if all_modes.unmeasured and (share.low, share.high) == (0, 1):
        return [
            Caution(f"{not_known} There is no rate for {_listed(all_modes.unmeasured)}. {_AUDIT_WOULD_TELL}")
        ]
    headline = Headline(f"{_how_many(share).capitalize()} are free of {of_all}{_range_after(share)}.")
    if all_modes.basis == "audited":
        assert all_modes.audit
        drawn = counted(all_modes.audit.any_mode.quoted.drawn, "trace")
        return [headline, Paragraph(f"This comes from {drawn} that experts checked for every failure mode.")]
    if all_modes.unmeasured:
        why = (
            f"There is no rate yet for {_listed(all_modes.unmeasured)}, so the true share could be far "
            f"lower. {_AUDIT_WOULD_TELL}"
        )
        return [headline, Caution(why)]
    if modes == 1:
        return [headline]
    why = (
        "The range is wide because the problems may pile up in the same traces or be spread over different "
        f"ones. {_AUDIT_WOULD_TELL}"
    )
    return [headline, Paragraph(why)]


def failures_chart(modes: Sequence[ModeRate]) -> Intervals:
    return Intervals.of((row.mode, row.failure_rate) for row in modes)


def mode_blocks(card: Scorecard, row: ModeRate) -> list[Block]:
    blocks = [_how_often(card, row)]
    if row.difference and isinstance(row.pass_rate, Estimate) and not row.overruled_by:
        blocks.append(_change(row.difference))
    if card.all_modes.audit:
        blocks += _by_the_audit(card, row, card.all_modes.audit)
    if isinstance(row.latest, PassRate) and row.latest.passed.n:
        blocks.append(Paragraph(" ".join(_flags(card, row, row.latest))))
    return blocks


def audit_blocks(audit: AllModesAudit) -> list[Block]:
    state = audit.any_mode
    text = f"It has {counted(state.drawn, 'trace')}, drawn at random."
    if state.waiting:
        text += f" The experts have {state.waiting:,} still to label, for {_listed(audit.lacking)}."
    if state.tied:
        text += f" They are tied on {state.tied:,}: rule on those in the Adjudication queue."
    if state.late:
        text += f" The batch has gained {counted(state.late, 'trace')} since. Top up the audit."
    if state.finished:
        text += " It is finished."
    elif state.quoted is not state:
        text += f" Meanwhile, the share is that of the first {state.quoted.drawn:,}."
    if not state.skipped:
        return [Paragraph(text)]
    skips = (
        f"For {counted(state.skipped, 'trace')}, a label was skipped, was not given blind, or is missing in "
        "the test split. Each could be free of failures or not, so the range is wider."
    )
    return [Paragraph(text), Caution(skips)]


def flagged_filters(rate: PassRate) -> dict[str, str]:
    """Give the parameters under which the Traces page lists what the judge flagged."""
    return {"batch": rate.batch, "judge": rate.judge, "version": str(rate.version), "verdict": "Fail"}


def _findings(card: Scorecard) -> Iterator[str]:
    before = card.all_modes_in_baseline
    if before and isinstance(before.pass_rate, Estimate):
        share = before.pass_rate
        them = "it" if len(card.modes) == 1 else "them"
        yield f"In {card.baseline!r}, {_how_many(share)} were free of {them}{_range_after(share)}."
    better = [row.mode for row in card.modes if _finding(row) == "better"]
    if better:
        yield f"Better than in {card.baseline!r}: {_listed(better)}."
    if {_finding(row) for row in card.modes} - {None} == {"no clear difference"}:
        yield f"No failure mode that can be compared has clearly changed since {card.baseline!r}."


def _finding(row: ModeRate) -> str | None:
    if row.difference is None or row.overruled_by or isinstance(row.pass_rate, Undefined):
        return None
    return "worse" if row.difference.drop_by_verdicts else row.difference.finding


def _how_often(card: Scorecard, row: ModeRate) -> Block:
    rate = row.failure_rate
    if not row.judge:
        return Caution("No rate yet, because no judge looks for it. The next step is to make one.")
    if isinstance(rate, Undefined):
        return Caution(f"No rate yet. {rate.reason}")
    assert isinstance(row.latest, PassRate)
    where = "" if row.latest.batch == card.batch else f" of the earlier batch {row.latest.batch!r}"
    return Headline(f"Happens in {_how_many(rate)}{where}{_range_after(rate)}.")


def _change(difference: Difference) -> Block:
    baseline, change = repr(difference.baseline.batch), difference.drop_by_verdicts or difference.change
    if isinstance(change, Undefined):
        return Paragraph(f"It cannot be compared with {baseline} yet. {change.reason}")
    least, most = sorted((abs(100 * change.low), abs(100 * change.high)))
    size = f"in every 100 traces (very likely {least:.1f} to {most:.1f})"
    basis = ""
    if difference.audited:
        basis = " Experts found that by reading both batches' answers, so it can differ from the two rates."
    if change.high < 0:
        text = f"Worse than in {baseline}: about {-100 * change.value:.1f} more {size}."
        if difference.drop_by_verdicts:
            text += " That is by the judge. The audits are too small to confirm or deny it."
        return Caution(text + basis)
    if change.low > 0:
        return Paragraph(f"Better than in {baseline}: about {100 * change.value:.1f} fewer {size}.{basis}")
    return Paragraph(
        f"No clear change since {baseline}: anywhere from {abs(100 * change.high):.1f} fewer to "
        f"{abs(100 * change.low):.1f} more in every 100 traces.{basis}"
    )


def _by_the_audit(card: Scorecard, row: ModeRate, audit: AllModesAudit) -> list[Block]:
    """Say what the audit of all modes found, unless it agrees with the mode's own rate on the batch."""
    rate, found = row.latest, complement(audit.rate_of(row.mode))
    if row.overruled_by:
        return [
            Caution(
                "That is what experts found in the audit of all failure modes. An audit has contradicted the "
                "judge, so it cannot be trusted on this batch."
            )
        ]
    has_own = isinstance(rate, PassRate) and rate.batch == card.batch and rate.headline
    if isinstance(found, Undefined) or (has_own and not disagree(found, row.failure_rate)):
        return []
    amount = f"{_how_many(found)}{_range_after(found)}"
    return [Paragraph(f"In the audit of all failure modes, experts found it in {amount}.")]


def _flags(card: Scorecard, row: ModeRate, rate: PassRate) -> Iterator[str]:
    """Give the judge's own counts, and say why the rate is another number."""
    yield f"The judge {row.judge!r} flagged {rate.tally.flagged:,} of {counted(rate.size, 'trace')}."
    if row.difference and row.difference.tasks:
        yield tasks_sentence(row.difference.tasks)
    if rate.audit and rate.headline == "audited":
        drawn = counted(rate.audit.quoted.drawn, "trace")
        yield f"Judges make mistakes, so the rate comes from {drawn} that experts checked."
    elif rate.headline == "corrected" and not row.overruled_by:
        yield "Judges make mistakes, so the rate is corrected for those that this one made in its validation."
    for other in card:
        is_another_figure = other.failure_rate != row.failure_rate  # an audit gives every judge the same
        if other.mode == row.mode and is_another_figure and isinstance(other.failure_rate, Estimate):
            yield (
                f"Another judge, {other.judge!r}, puts the rate at {with_interval(other.failure_rate)}, "
                "and is not counted again."
            )


def _way_to_flagged(row: ModeRate, app_url: str | None) -> list[Block]:
    rate = row.latest
    if not (isinstance(rate, PassRate) and rate.tally.flagged):
        return []
    if app_url:
        return [Link("Read the flagged traces", f"{app_url}/traces?{urlencode(flagged_filters(rate))}")]
    command = shlex.join(["workbench", "traces", "--batch", rate.batch, "--flagged-by", rate.judge])
    return [Paragraph(f"The app's home page links to them, and this command lists them: {command}")]


def _how_many(share: Estimate) -> str:
    amount = with_interval(share) if isinstance(share, Bound) else f"about {share.value:.1%}"
    return f"{amount} of the traces"


def _range_after(share: Estimate) -> str:
    return "" if isinstance(share, Bound) else f" (very likely {share.low:.1%} to {share.high:.1%})"


def _listed(modes: Sequence[str]) -> str:
    return ", ".join(map(repr, modes))
