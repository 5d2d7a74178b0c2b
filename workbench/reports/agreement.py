"""Agreement in words, for the page, the terminal and reports."""

from workbench.calibration.panel import Agreement
from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.plain import counted, with_interval
from workbench.reports.document import Block, Caution, Headline, Intervals, Paragraph, Section, Table

# Krippendorff's (2004) thresholds for relying on labels, and for drawing tentative conclusions.
RELIABLE, TENTATIVE = 0.8, 0.667
CONFLICTS, PAIRS = "Conflicts", "Labeller by labeller"
_SPEC = ".2f"


def agreement_sections(result: Agreement) -> list[Section]:
    sections = [Section("Do the experts agree?", _overall(result))]
    if result.pairs or result.conflicts.waiting:
        sections.append(Section(CONFLICTS, _conflicts(result)))
    if result.pairs:
        sections.append(Section(PAIRS, _pairs(result)))
    if result.judges:
        sections.append(Section("The judges beside the experts", _judges(result)))
    return sections


def _overall(result: Agreement) -> list[Block]:
    alpha = result.alpha
    if isinstance(alpha, Undefined):
        return [Paragraph(alpha.reason)]
    fleiss, conflicts = result.fleiss_kappa, result.conflicts
    disputed = conflicts.adjudicated + conflicts.tied + conflicts.majority
    facts = [
        ("Traces with two or more labellers", f"{result.shared:,} of {result.labelled:,}"),
        ("Krippendorff's alpha", with_interval(alpha, _SPEC)),
        (f"Fleiss' kappa, on traces with {result.fleiss_labellers} labellers", _figure(fleiss)),
    ]
    return [
        Headline(_reading(alpha)),
        Paragraph(
            f"They all gave the same label on {result.shared - disputed:,} of "
            f"{counted(result.shared, 'shared trace')}. The figures below allow for matches by chance: "
            f"1 is perfect agreement and 0 is chance. Aim for {RELIABLE}. Brackets hold 95% intervals."
        ),
        Table((), facts),
    ]


def _reading(alpha: Estimate) -> str:
    if alpha.low >= TENTATIVE:
        return "The experts agree well." if alpha.value >= RELIABLE else "The experts mostly agree."
    if alpha.high < TENTATIVE:
        return "The experts often disagree. Go through the conflicts together, and sharpen the definition."
    return "It is too early to say whether the experts agree well enough. Label more of the same traces."


def _conflicts(result: Agreement) -> list[Block]:
    conflicts = result.conflicts
    majority = conflicts.majority - conflicts.sealed
    kinds = {
        "Waiting: tied, so with no final label": conflicts.tied,
        "Waiting: the majority's label counts meanwhile": majority,
        "Waiting: a second look contradicts the ruling": conflicts.waiting - conflicts.tied - majority,
        "In the sealed test split, where the majority's label stays": conflicts.sealed,
        "Adjudicated": conflicts.adjudicated,
    }
    rows = [(kind, f"{n:,}") for kind, n in kinds.items() if n]
    waiting = f"{counted(conflicts.waiting, 'conflict is', 'conflicts are')} in the adjudication queue."
    summary = Caution(waiting) if conflicts.waiting else Paragraph("No conflict is waiting.")
    return [summary, Table((), rows)] if rows else [summary]


def _pairs(result: Agreement) -> list[Block]:
    header = ("A", "B", "Traces", "Cohen's kappa", "Both Pass", "Only A Fails", "Only B Fails", "Both Fail")
    rows = [
        (pair.a, pair.b, f"{pair.n:,}", with_interval(pair.kappa, _SPEC), *(f"{n:,}" for n in pair.confusion))
        for pair in result.pairs
    ]
    return [Table(header, rows)]


def _judges(result: Agreement) -> list[Block]:
    bars = [("Experts with each other", result.alpha)]
    rows = []
    for judge in result.judges:
        bars += [(f"{judge.judge}, on dev", judge.dev), (f"{judge.judge}, on test", judge.test)]
        name = f"{judge.judge}, version {judge.version}"
        rows.append(
            (name, _figure(judge.dev, judge.dev_no_verdict), _figure(judge.test, judge.test_no_verdict))
        )
    return [
        Paragraph(
            "Each judge's Cohen's kappa with the final labels. A judge that agrees with the experts about "
            "as well as they agree with each other is near the limit of what these labels can show. "
            "Tied traces have no final label, so the judges' figures flatter until those are adjudicated."
        ),
        Intervals.of(bars, _SPEC),
        Table(("Judge", "On dev", "On test, from its validation"), rows),
    ]


def _figure(statistic: Statistic, no_verdict: int = 0) -> str:
    text = with_interval(statistic, _SPEC)
    if isinstance(statistic, Estimate):
        text += f", {counted(statistic.n, 'trace')}"
    if no_verdict:
        text += f" ({no_verdict:,} with no verdict)"
    return text
