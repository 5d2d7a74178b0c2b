"""A batch's pass rate in words. The page, the terminal and the report all show these blocks."""

from collections.abc import Iterator, Sequence

from workbench.calibration.headline import shift_sentence
from workbench.calibration.pass_rate import PassRate, Pooled, observed_over_whole
from workbench.calibration.validation import Validation
from workbench.core.estimate import Bound, Estimate, Undefined
from workbench.core.plain import TPR, causes_in_words, counted, tnr_title, with_interval
from workbench.reports.audit import audit_blocks, audit_progress
from workbench.reports.document import Block, Caution, Headline, Intervals, Paragraph, Section

_MOST_NAMED = 7
ROUGH = 0.1  # an interval wider than this makes its middle a poor figure to quote alone


def pass_rate_sections(result: PassRate) -> list[Section]:
    sections = [Section(f"Pass rate of {result.batch}", summary_blocks(result))]
    if result.audit:
        sections.append(Section("Audit", audit_blocks(result.audit)))
    return [*sections, Section("What the figures assume", assumption_blocks(result))]


def summary_blocks(result: PassRate) -> list[Block]:
    """Give the rate with a chart of the figures that cover the whole batch and that nothing contradicts."""
    figures = {}
    if result.headline:
        figures[result.headline.capitalize()] = result.pass_rate
    figures["Observed by the judge"] = observed_over_whole(result.evidence)
    return [*verdict_blocks(result), Intervals.of(figures.items()), *_explanations(result)]


def verdict_blocks(result: PassRate) -> Iterator[Headline | Caution | Paragraph]:
    """Give the figure to quote, and what must be read with it."""
    yield from _opening(result)
    if result.released_version not in (None, result.version):
        yield Caution(
            f"These figures are from version {result.version} of the judge. Gates go by the released "
            f"version {result.released_version}."
        )
    if result.pooled:
        yield from _about_the_pool(result.pooled)
    if result.labelled_set:
        yield Caution(
            "This is the labelled set that the judge is measured on. If failures were added to it on "
            "purpose, its pass rate says nothing about production."
        )
    if result.by_experts and result.experts_rate is None:
        passes, labelled = result.by_experts
        yield Paragraph(
            f"The experts have labelled {labelled:,} of its {counted(result.size, 'trace')} themselves, "
            f"and passed {passes:,} ({passes / max(labelled, 1):.1%})."
        )
    if result.audit_disagrees and result.headline:
        yield Caution(
            "The audit and the correction disagree by more than chance explains: the judge behaves "
            "differently on this batch than on the test split. Trust the audit."
        )
    rate = result.pass_rate
    if isinstance(rate, Estimate) and rate.width > ROUGH and not result.labelled_set:
        remedy = "More audit labels on its batches" if result.pooled else "An audit of the batch"
        if result.audit:
            remedy = "Topping up the audit" if result.audit.finished else "Finishing the audit"
        yield Paragraph(
            f"That range is wide, so quote the range and not one figure. {remedy} would narrow it."
        )


def assumption_blocks(result: PassRate) -> list[Block]:
    texts = [
        f"Observed is the share of {result.scope}s that the judge passed. It takes the judge at its word, "
        "so it includes the judge's mistakes."
    ]
    if isinstance(result.validation, Validation) and result.headline == "corrected":
        test = result.validation.test
        texts.append(
            "Corrected allows for the mistakes that the judge made on the test split. "
            f"{TPR}: {test.failures_caught} of {test.failures}. "
            f"{tnr_title(result.scope)}: {test.passes_confirmed} of {test.passes}. "
            "It assumes that the judge makes mistakes as often on this batch. Its interval "
            "covers chance in the test failures, the test passes and the batch."
        )
        texts.append(
            "The batch comes from no new system, and no audit has refuted that assumption. Only an audit of "
            "this batch can confirm it."
        )
        if test.versions_scored > 1:
            texts.append(
                f"The test split has scored {test.versions_scored} judge versions, and the best of several "
                "is partly lucky. The interval is wider for that."
            )
    if result.audit or (result.pooled and result.pooled.audited):
        texts.append(
            "Audited comes from labels on a random sample of this batch, with each group weighted by its "
            "size. It assumes that those labels are right, and nothing about the judge."
        )
    texts.append(
        "Each range is a 95% interval: ranges made this way hold the true rate about 19 times in 20. "
        f"A pass means only that the {result.scope} is free of this one failure mode."
    )
    return [Paragraph(text) for text in texts]


def _opening(result: PassRate) -> Iterator[Headline | Caution | Paragraph]:
    """Where the experts have labelled every trace, their count comes before any estimate."""
    if result.experts_rate is None:
        yield _headline(result)
        return
    yield Headline(
        f"{result.experts_rate:.1%} of the {result.scope}s pass. The experts have labelled all "
        f"{result.size:,} themselves."
    )
    if result.headline:
        yield Paragraph(f"The {result.headline} rate, an estimate, is {with_interval(result.pass_rate)}.")
    else:
        yield Paragraph(f"The judge alone could not tell that. {result.why_none}")


def _headline(result: PassRate) -> Headline | Caution:
    rate = result.pass_rate
    if isinstance(rate, Undefined):
        return Caution(f"There is no pass rate to quote yet. {rate.reason}")
    source = "by the audit" if result.headline == "audited" else "once the judge's mistakes are allowed for"
    judged = f"of the {result.scope}s"
    if rate.width == 1:
        return Caution(f"The evidence is too thin to tell how many {judged} pass: anywhere from 0% to 100%.")
    if isinstance(rate, Bound):
        return Headline(f"{with_interval(rate).capitalize()} {judged} very likely pass, {source}.")
    return Headline(
        f"About {rate.value:.1%} {judged} pass, {source}. "
        f"The true rate is very likely between {rate.low:.1%} and {rate.high:.1%}."
    )


def _about_the_pool(pooled: Pooled) -> Iterator[Paragraph | Caution]:
    sentences = [f"It pools the traces of {_listed(pooled.batches)}, each counted once."]
    if pooled.audited:
        sentences.append(f"Audits speak for those of {_listed(pooled.audited)}.")
    if pooled.undated:
        sentences.append(
            f"With no time, {counted(pooled.undated, 'more trace')} could lie in these days. They count as "
            "failures at the low end of the range, and as passes at the high end."
        )
    if pooled.undated_batches_left_out:
        left_out = _listed(pooled.undated_batches_left_out)
        sentences.append(f"Left out, with no times and imported on other days: {left_out}.")
    yield Paragraph(" ".join(sentences))
    if pooled.contradicted:
        yield Caution(f"In {_listed(pooled.contradicted)}, the audit disagrees with the correction.")


def _listed(batches: Sequence[str]) -> str:
    named = ", ".join(map(repr, batches[:_MOST_NAMED]))
    if len(batches) > _MOST_NAMED:
        return f"{named} and {len(batches) - _MOST_NAMED:,} more"
    return named


def _explanations(result: PassRate) -> Iterator[Block]:
    tally = result.tally
    if result.passed.n:
        whole = "these" if result.pooled else "the batch's"
        yield Paragraph(
            f"Version {result.version} of {result.judge!r} passed {tally.passed:,} and flagged "
            f"{tally.flagged:,} of {whole} {counted(result.size, 'trace')}."
        )
    if result.headline == "corrected":
        yield from _about_the_correction(result)
    elif result.headline and result.shift:
        yield Paragraph(" ".join(map(shift_sentence, result.shift)))
    elif result.headline and not result.pooled and isinstance(result.trusted_correction, Estimate):
        yield Paragraph(
            "With no audit, correcting that count for the judge's mistakes on the test split would give "
            f"{with_interval(result.trusted_correction)}. Quote the audit, which assumes less."
        )
    if result.audit and not result.audit.finished:
        meanwhile = ""
        if result.headline == "audited":
            meanwhile = " Until then, what is missing widens the range."
            if result.audit.quoted is not result.audit:
                meanwhile = f" Until then, the rate is that of the first {result.audit.quoted.drawn:,} draws."
        yield Paragraph(audit_progress(result.audit) + meanwhile)


def _about_the_correction(result: PassRate) -> Iterator[Block]:
    rate, tally = result.pass_rate, result.tally
    if isinstance(rate, Estimate) and rate.note:
        yield Paragraph(rate.note)
    if tally.no_verdict:
        yield Paragraph(
            f"It gave no verdict on {counted(tally.no_verdict, 'trace')} ({causes_in_words(tally.causes)}). "
            "They count as failures at the low end of the range, and as passes at the high end."
        )
    if isinstance(result.validation, Validation) and result.validation.test.unsettled:
        yield Paragraph(
            f"The experts tied on or skipped {counted(result.validation.test.unsettled, 'test trace')}. The "
            "range covers either label for them. Settling them and validating again would narrow it."
        )
