"""A validation in words and tables."""

from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import beats_chance
from workbench.calibration.split import WANTED_IN_TEST
from workbench.calibration.validation import ValidationResult, flags_per_thousand, really_dropped
from workbench.core.estimate import Undefined
from workbench.core.labels import Queue
from workbench.core.plain import TNR, TPR, counted, with_interval
from workbench.reports.document import Block, Caution, Headline, Intervals, Paragraph, Table

WORN_AFTER_VERSIONS = 3
_FOUND_BY = {
    Queue.IMPORT: "imported with their labels",
    Queue.RANDOM: "labelled in random order",
    Queue.SEARCH: "found by text search",
    Queue.SIMILAR: "found by likeness to known failures",
}


def validation_blocks(result: ValidationResult) -> list[Block]:
    test, dev = result.validation.test, result.dev
    rates = [
        (f"{name}, {part}", rate)
        for name, on_test, on_dev in ((TPR, test.tpr, dev.tpr), (TNR, test.tnr, dev.tnr))
        for part, rate in (("test", on_test), ("dev", on_dev))
    ]
    return [
        Headline(
            f"On traces that it was not tuned on, the judge caught {test.failures_caught:,} of "
            f"{counted(test.failures, 'failure')} and passed {test.passes_confirmed:,} of "
            f"{counted(test.passes, 'good answer')}."
        ),
        *map(Caution, _cautions(result)),
        Intervals.of(rates),
        confusion_table(test),
        Paragraph(
            f"The judge gave no verdict on {counted(test.no_verdict, 'test trace')}, left out of both rates."
            if test.no_verdict
            else "The judge gave a verdict on every test trace."
        ),
        Paragraph(_provenance(result)),
    ]


def confusion_table(counts: Confusion) -> Table:
    return Table(
        ("", "Judge says Fail", "Judge says Pass"),
        [
            ("Experts say Fail", f"{counts.failures_caught:,} caught", f"{counts.failures_missed:,} missed"),
            (
                "Experts say Pass",
                counted(counts.false_alarms, "false alarm"),
                f"{counts.passes_confirmed:,} passed",
            ),
        ],
    )


def false_alarm_block(test: Confusion, failure_rate: float, aside: str = "") -> Paragraph:
    flags = flags_per_thousand(test, failure_rate)
    if isinstance(flags, Undefined):
        return Paragraph(flags.reason)
    real, false = map(round, flags)
    return Paragraph(
        f"If {failure_rate:.1%} of production traces fail{aside}, the judge will flag about "
        f"{real + false:,} in every 1,000: {counted(real, 'real failure')} and "
        f"{counted(false, 'false alarm')}."
    )


def _cautions(result: ValidationResult) -> list[str]:
    test, dev = result.validation.test, result.dev
    cautions = [result.stale] if result.stale else []
    if not beats_chance(test):
        cautions.append(
            "The judge is not shown to beat chance: it flags good answers about as often as failures. "
            "Its verdicts cannot be corrected into a pass rate. Improve it, or audit the batch."
        )
    for name, on_dev, on_test in ((TPR, dev.tpr, test.tpr), (TNR, dev.tnr, test.tnr)):
        if really_dropped(on_dev, on_test):
            cautions.append(
                f"{name} fell from {with_interval(on_dev)} on dev to {with_interval(on_test)} on test, "
                "which is more than chance explains. The prompt has probably learnt the dev traces: "
                "trust the test figure."
            )
    if errors := result.validation.errors:
        cautions.append(f"{counted(errors, 'call')} to the judge failed. Validate again to retry.")
    if min(test.failures, test.passes) < WANTED_IN_TEST:
        cautions.append(
            f"The test split is small, so the intervals are wide. Aim for {WANTED_IN_TEST} failures and "
            f"{WANTED_IN_TEST} good answers in it."
        )
    if result.versions_scored >= WORN_AFTER_VERSIONS:
        cautions.append(
            f"This test split has scored {result.versions_scored} judge versions. Picking the best of them "
            "flatters it: retire the split into dev and label a fresh one."
        )
    if (joined := result.test_size_now - test.size) > 0:
        cautions.append(
            f"The test split has gained {counted(joined, 'label')} since. Validate again to use them."
        )
    return cautions


def _provenance(result: ValidationResult) -> str:
    found = ", ".join(
        f"{n:,} {_FOUND_BY.get(queue, 'labelled on request')}"
        for queue, n in result.validation.failures_found_by.items()
    )
    exports = (
        f" Its labels or verdicts were exported or audited {counted(result.exports, 'time')}."
        if result.exports
        else ""
    )
    return (
        f"The test split was opened {counted(result.test_openings, 'time')} and has scored "
        f"{counted(result.versions_scored, 'judge version')}.{exports} Its failures: {found or 'none'}. "
        "Traces picked here by a judge's verdict never enter it."
    )
