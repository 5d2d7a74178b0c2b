"""The report on one judge: what it looks for, how right it is, and the pass rate that follows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from workbench.calibration.difference import Difference
from workbench.calibration.panel import Agreement
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.planning import Plan
from workbench.calibration.scorecard import ModeRate
from workbench.calibration.slices import Slices
from workbench.calibration.validation import ValidationResult
from workbench.core.estimate import Estimate, Undefined
from workbench.core.labels import Mode, Scope
from workbench.core.plain import TPR, counted, tnr_title, with_interval
from workbench.reports.difference import difference_section, difference_sentence
from workbench.reports.document import Block, Caution, Document, Paragraph, Section, Table, Verbatim
from workbench.reports.pass_rate import pass_rate_sections, verdict_blocks
from workbench.reports.planning import plan_section
from workbench.reports.probes import Probes, probe_sections
from workbench.reports.trends import overview_section, slices_section, trend_section
from workbench.reports.validation import false_alarm_block, validation_blocks


@dataclass(frozen=True, slots=True)
class JudgeFacts:
    name: str
    version: int
    fingerprint: str
    model: str
    criteria_version: int  # of the definition in its prompt; 0 where it reads none
    logic: str  # its template, rule or source; empty for recorded verdicts
    examples: int
    threshold: float | None
    self_judging_allowed: bool


@dataclass(frozen=True, slots=True)
class Report:
    date: str
    mode: Mode
    judge: JudgeFacts
    validation: ValidationResult | Undefined
    agreement: Agreement
    probes: Probes | Undefined
    overview: Sequence[ModeRate]
    pass_rate: PassRate | None = None
    against_baseline: Difference | None = None
    slices: Sequence[Slices] = ()
    trend: Sequence[PassRate] = ()
    plan: Plan | None = None

    def as_json(self) -> dict[str, Any]:
        names = ("judge", "validation", "pass_rate", "against_baseline", "slices", "trend", "plan", "probes")
        return {
            "date": self.date,
            "failure_mode": self.mode.name,
            "scope": self.mode.scope,
            "criteria": self.mode.criteria,
            **{name: getattr(self, name) for name in names},
            "agreement": self.agreement,
            "overview": self.overview,
        }


def report_document(report: Report) -> Document:
    sections = [
        Section("Summary", _summary(report)),
        Section("What counts as a failure", list(_criteria(report.mode))),
    ]
    if isinstance(report.validation, ValidationResult):
        sections.append(Section("How right is the judge?", list(_validation(report, report.validation))))
    if report.pass_rate:
        sections += pass_rate_sections(report.pass_rate)
    if report.against_baseline:
        sections.append(difference_section(report.against_baseline))
    if len(report.trend) > 1:
        sections.append(trend_section(report.trend))
    sections += [slices_section(slices, table=False) for slices in report.slices]
    if report.plan:
        sections.append(plan_section(report.plan))
    if len(report.overview) > 1:
        sections.append(overview_section(report.overview))
    sections += probe_sections(report.probes)
    if report.judge.logic:
        sections.append(Section("How the judge decides", list(_logic(report.judge))))
    subject = report.judge.name
    if report.pass_rate:
        subject += f" on {report.pass_rate.batch}"
    return Document(f"Judge report: {report.mode.name}", f"{subject}, {report.date}", sections)


def _summary(report: Report) -> list[Block]:
    judge, result = report.judge, report.validation
    cautions = [result.reason if isinstance(result, Undefined) else result.stale or result.refuted]
    if judge.self_judging_allowed:
        cautions.append(
            "This judge was allowed to grade answers written by its own model, which models tend to favour."
        )
    opening = list(verdict_blocks(report.pass_rate)) if report.pass_rate else []
    if report.against_baseline and report.against_baseline.finding:
        opening.append(Paragraph(difference_sentence(report.against_baseline)))
    facts = [("Failure mode", report.mode.name)]
    rate = report.pass_rate
    if rate and rate.experts_rate is not None:
        facts.append((f"Pass rate of {rate.batch}, by the experts", f"{rate.experts_rate:.1%}"))
    elif rate and rate.headline:
        facts.append((f"Pass rate of {rate.batch}, {rate.headline}", with_interval(rate.pass_rate)))
    elif rate:
        facts.append((f"Pass rate of {rate.batch}", "None to quote yet"))
    model, criteria = judge.model, f"{report.mode.criteria.version}"
    if isinstance(result, ValidationResult):
        validation, test = result.validation, result.validation.test
        classes = f"{counted(test.failures, 'failure')}, {counted(test.passes, 'pass', 'passes')}"
        facts += [
            (TPR, with_interval(test.tpr)),
            (tnr_title(report.mode.scope), with_interval(test.tnr)),
            ("Test split", f"{classes}, {test.no_verdict:,} with no verdict"),
            ("Test openings", f"{result.test_openings:,}"),
            ("Validated on", validation.time[:10]),
        ]
        if validation.models:
            model += f", which answered as {', '.join(validation.models)}"
        if validation.criteria_version != report.mode.criteria.version:
            criteria += f" (validated under version {validation.criteria_version})"
    facts += [
        ("Model", model),
        ("Prompt version", f"{judge.version} (fingerprint {judge.fingerprint})"),
        ("Criteria version", criteria),
    ]
    return [
        *opening,
        *(Caution(text) for text in cautions if text and not any(text in block.text for block in opening)),
        Table((), facts),
        Paragraph(
            "The ranges in brackets are 95% intervals. The test split is a set of traces labelled by "
            "experts and kept out of the judge's tuning; dev is the set that it was tuned on."
        ),
    ]


def _criteria(mode: Mode) -> Iterator[Block]:
    yield Paragraph(mode.criteria.definition)
    if mode.criteria.exclusions:
        yield Paragraph(f"What does not count: {mode.criteria.exclusions}")
    if mode.scope is Scope.CONVERSATION:
        yield Paragraph("Each conversation is judged whole, with all that the assistant said and did.")


def _validation(report: Report, result: ValidationResult) -> Iterator[Block]:
    in_summary = Caution(result.stale or result.refuted)
    yield from (block for block in validation_blocks(result) if block != in_summary)
    failing = report.pass_rate.likely_failure_rate if report.pass_rate else None
    if failing is not None:
        yield false_alarm_block(result.validation.test, failing, ", as the batch's range allows")
    if isinstance(report.agreement.alpha, Estimate):
        yield Paragraph(
            f"On the {counted(report.agreement.shared, 'trace')} with several labellers, their agreement "
            f"with each other is {with_interval(report.agreement.alpha, '.2f')}. "
            "That is Krippendorff's alpha: 1 is perfect, and 0 is chance."
        )


def _logic(judge: JudgeFacts) -> Iterator[Block]:
    if judge.examples:
        yield Paragraph(f"The prompt holds {counted(judge.examples, 'example')} from train.")
    if judge.threshold is not None:
        yield Paragraph(f"Its threshold is {judge.threshold:.4g}.")
    yield Verbatim(judge.logic)
