"""A batch's pass rate in words. The page, the terminal and the report all show these blocks."""

from collections.abc import Iterable, Iterator

from workbench.calibration.pass_rate import PassRate
from workbench.calibration.shift import Aspect, Sign
from workbench.calibration.strata import Audit
from workbench.calibration.validation import Validation
from workbench.core.estimate import Estimate, Undefined
from workbench.core.plain import CAUSES, TNR, TPR, counted, with_interval
from workbench.reports.document import Block, Caution, Headline, Intervals, Paragraph, Section, Table

ROUGH = 0.1  # an interval wider than this makes its middle a poor figure to quote alone


def pass_rate_sections(result: PassRate) -> list[Section]:
    sections = [Section(f"Pass rate of {result.batch}", summary_blocks(result))]
    if result.audit:
        sections.append(Section("Audit", audit_blocks(result.audit)))
    return [*sections, Section("What the figures assume", assumption_blocks(result))]


def summary_blocks(result: PassRate) -> list[Block]:
    doubted = result.shift or result.audit_disagrees
    figures = {
        "Audited" if result.headline == "audited" else "Audited (unfinished)": result.audited,
        "Corrected (not validated)" if doubted else "Corrected": result.corrected,
        "Observed by the judge": result.observed,
    }
    return [
        *verdict_blocks(result),
        Intervals.of(figures.items()),
        *_explanations(result),
        *_without_verdict(result),
    ]


def verdict_blocks(result: PassRate) -> Iterator[Headline | Caution | Paragraph]:
    """The figure to quote, and what must be read with it."""
    yield _headline(result)
    if result.labelled_set:
        yield Caution(
            "This is the labelled set that the judge is measured on. If failures were added to it on "
            "purpose, its pass rate says nothing about production."
        )
    if result.by_experts:
        passes, labelled = result.by_experts
        yield Paragraph(
            f"The experts have labelled {labelled:,} of its {counted(result.size, 'trace')} themselves, "
            f"and passed {passes:,} ({passes / max(labelled, 1):.1%})."
        )
    if result.audit_disagrees:
        yield Caution(
            "The audit and the correction disagree by more than chance explains: the judge behaves "
            "differently on this batch than on the test split. Trust the audit."
        )
    if isinstance(rate := result.pass_rate, Estimate) and rate.width > ROUGH and not result.labelled_set:
        remedy = "An audit of the batch"
        if result.audit:
            remedy = "Topping up the audit" if result.audit.finished else "Finishing the audit"
        yield Paragraph(
            f"That range is wide, so quote the range and not one figure. {remedy} would narrow it."
        )


def shift_sentences(signs: Iterable[Sign]) -> list[str]:
    return [_sign(sign) for sign in signs]


def audit_progress(audit: Audit) -> str:
    drawn = counted(audit.drawn, "drawn trace")
    if audit.late:
        return f"The batch has gained {counted(audit.late, 'trace')} since the draw. Top up the audit."
    if audit.waiting:
        waiting = f"The audit has {drawn}, and is waiting for {counted(audit.waiting, 'label')}."
        ties = f" The experts are tied on {audit.tied:,} of those: rule on them in the Adjudication queue."
        return waiting + ties * bool(audit.tied)
    return f"The audit is finished, with {drawn}."


def audit_blocks(audit: Audit) -> list[Block]:
    blocks: list[Block] = [
        Paragraph(
            f"{audit_progress(audit)} They were drawn at random (seed {audit.seed}) from groups that follow "
            f"{audit.guide}."
        )
    ]
    if audit.skipped:
        blocks.append(
            Caution(
                f"The experts skipped {counted(audit.skipped, 'draw')}. A skipped trace could be either a "
                "pass or a failure, so the interval is wider. Labelling them would narrow it."
            )
        )
    if audit.sealed:
        return [*blocks, Paragraph("Some draws are in the test split, so the counts by group are not shown.")]
    rows = [
        (
            each.stratum.capitalize(),
            *(f"{n:,}" for n in (each.size, each.drawn, each.labelled)),
            "Sealed" if each.failures_to_show is None else f"{each.failures:,}",
        )
        for each in audit.strata
    ]
    return [*blocks, Table(("Group", "Traces", "Drawn", "Labelled", "Failures found"), rows)]


def assumption_blocks(result: PassRate) -> list[Block]:
    texts = [
        "Observed is the share of answers that the judge passed. It takes the judge at its word, so it "
        "includes the judge's mistakes."
    ]
    if isinstance(result.validation, Validation) and isinstance(result.corrected, Estimate):
        test = result.validation.test
        texts.append(
            "Corrected allows for the mistakes that the judge made on the test split. "
            f"{TPR}: {test.failures_caught} of {test.failures}. {TNR}: {test.passes_confirmed} of "
            f"{test.passes}. It assumes that the judge makes mistakes as often on this batch. Its interval "
            "covers chance in the test failures, the test passes and the batch."
        )
        if not result.shift:
            texts.append(
                "The batch does not differ clearly from the test split in system, answer length or wording. "
                "That check cannot see every change that matters to a judge; an audit can."
            )
    if result.audit:
        texts.append(
            "Audited comes from labels on a random sample of this batch, with each group weighted by its "
            "size. It assumes that those labels are right, and nothing about the judge."
        )
    texts.append(
        "Each range is a 95% interval: ranges made this way hold the true rate about 19 times in 20. "
        "A pass means only that the answer is free of this one failure mode."
    )
    return [Paragraph(text) for text in texts]


def _headline(result: PassRate) -> Headline | Caution:
    rate = result.pass_rate
    if isinstance(rate, Undefined):
        return Caution(f"There is no pass rate to quote yet. {rate.reason}")
    source = "by the audit" if result.headline == "audited" else "once the judge's mistakes are allowed for"
    scope = " with a verdict" if result.headline == "corrected" and result.tally.no_verdict else ""
    if rate.value in (0, 1):  # the end of the scale is no best guess, so only the other bound is quoted
        bound = f"At least {rate.low:.1%}" if rate.value else f"At most {rate.high:.1%}"
        return Headline(f"{bound} of the answers{scope} very likely pass, {source}.")
    return Headline(
        f"About {rate.value:.1%} of the answers{scope} pass, {source}. "
        f"The true rate is very likely between {rate.low:.1%} and {rate.high:.1%}."
    )


def _explanations(result: PassRate) -> Iterator[Block]:
    if result.passed.n:
        yield Paragraph(
            f"Version {result.version} of {result.judge!r} passed {result.tally.passed:,} and flagged "
            f"{result.tally.flagged:,} of the batch's {counted(result.size, 'trace')}."
        )
    if result.shift:
        yield Paragraph(
            " ".join(["How this batch differs from the test split:", *shift_sentences(result.shift)])
        )
    if isinstance(result.corrected, Undefined):
        if result.corrected != result.pass_rate:
            yield Paragraph(f"There is no corrected rate. {result.corrected.reason}")
    elif result.corrected.note:
        yield Paragraph(result.corrected.note)
    if result.audit and not result.audit.finished:
        meanwhile = (
            f"the audited rate is that of the first {result.audit.quoted.drawn:,} draws"
            if result.audit.before_top_up
            else "what is missing widens its interval"
        )
        yield Paragraph(f"{audit_progress(result.audit)} Until then, {meanwhile}.")


def _without_verdict(result: PassRate) -> Iterator[Block]:
    if not result.passed.n or result.passed.n == result.size:
        return
    counts = {CAUSES[cause]: n for cause, n in result.tally.causes.items()}
    counts["not judged yet"] = result.tally.unjudged
    causes = ", ".join(f"{name}: {n:,}" for name, n in counts.items() if n)
    name, rate = (
        ("corrected", result.corrected)
        if isinstance(result.corrected, Estimate)
        else ("observed", result.observed)
    )
    yield Paragraph(
        f"The {name} rate leaves out {counted(result.size - result.passed.n, 'trace')} with no verdict "
        f"({causes}). At worst all are failures, and it is {with_interval(result.case(rate, best=False))}. "
        f"At best all pass, and it is {with_interval(result.case(rate, best=True))}."
    )


def _sign(sign: Sign) -> str:
    if sign.aspect is Aspect.RATE:
        return (
            f"The judge passed {sign.found:.1%} of the batch, but with its measured mistakes it would pass "
            f"at {sign.value} {sign.expected:.1%} of any batch."
        )
    trait = {
        Aspect.SYSTEM: f"answers come from {repr(sign.value) if sign.value else 'systems new to the judge'}",
        Aspect.LENGTH: f"answers have {sign.value} characters or more",
        Aspect.WORDING: f"answers use the word {sign.value!r}",
        Aspect.QUESTIONS: f"questions use the word {sign.value!r}",
    }[sign.aspect]
    return f"{sign.found:.0%} of the {trait}, where {sign.expected:.0%} was expected."
