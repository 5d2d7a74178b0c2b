"""A validation in words and tables."""

from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import beats_chance
from workbench.calibration.split import WANTED_IN_TEST
from workbench.calibration.validation import Validation, ValidationResult, flags_per_thousand, really_dropped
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
    Queue.HUNTED: "imported as hunted",
}


def validation_blocks(result: ValidationResult) -> list[Block]:
    test, dev = result.validation.test, result.dev
    rates = [
        (f"{name}, {part}", rate)
        for name, on_test, on_dev in ((TPR, test.tpr, dev.tpr), (TNR, test.tnr, dev.tnr))
        for part, rate in (("test", on_test), ("dev", on_dev))
    ]
    return [
        Headline(f"On traces that it was not tuned on, the judge {_score(test)}."),
        *map(Caution, _cautions(result)),
        Intervals.of(rates),
        confusion_table(test),
        *map(Paragraph, _left_open(result.validation)),
        Paragraph(_provenance(result)),
    ]


def _score(counts: Confusion) -> str:
    """Out of all the labelled traces, with a verdict or not."""
    failures = counts.failures + counts.failures_without_verdict
    return (
        f"caught {counts.failures_caught:,} of {counted(failures, 'failure')} and passed "
        f"{counts.passes_confirmed:,} of {counted(counts.size - failures, 'good answer')}"
    )


def _left_open(validation: Validation) -> list[str]:
    test, hunted = validation.test, validation.hunted
    texts = (
        ["The judge gave a verdict on every test trace."] if not test.no_verdict + hunted.no_verdict else []
    )
    if test.no_verdict:
        texts.append(
            f"The judge gave no verdict on {counted(test.no_verdict, 'test trace')}. They count as "
            "mistakes at the low end of each range, and as right at the high end."
        )
    if test.unsettled:
        texts.append(
            f"The experts tied on or skipped {counted(test.unsettled, 'test trace')}. The ranges cover "
            "either label for them. To narrow them, settle those in the Adjudication and Skipped queues, and "
            "validate again."
        )
    if hunted.size:
        texts.append(
            f"On the test traces that were not picked at random, it {_score(hunted)}. Hunted failures are "
            "usually easier than most, so these are kept out of the figures above and out of every pass rate."
        )
    return texts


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
    cautions = [text for text in (result.stale, result.refuted) if text]
    if result.validation.model_ends:
        cautions.append(
            f"The provider shuts this judge's model down on {result.validation.model_ends}, and the "
            "validation ends with it. Validate a newer model before then."
        )
    for name, rate in ((TPR, test.tpr), (TNR, test.tnr)):
        if isinstance(rate, Undefined) and test.failures and test.passes:
            cautions.append(f"{name} has no one figure. {rate.reason}")
    if result.validation.lacks_fair_labels:
        cautions.append(
            "Too few test labels were picked at random to correct a pass rate. Label more traces from the "
            "Random queue, split, and validate again. If failures are rare, an audit is cheaper."
        )
    elif not beats_chance(test):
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
        cautions.append(f"{counted(errors, 'call')} to the judge failed twice, and count as no verdict.")
    failures = test.failures + test.failures_without_verdict
    if min(failures, test.size - failures) < WANTED_IN_TEST and not result.validation.lacks_fair_labels:
        cautions.append(
            f"The test split is small, so the intervals are wide. Aim for {WANTED_IN_TEST} failures and "
            f"{WANTED_IN_TEST} good answers in it, picked at random."
        )
    if result.versions_scored >= WORN_AFTER_VERSIONS:
        cautions.append(
            f"This test split has scored {result.versions_scored} judge versions. The best of them is "
            "partly lucky, so every range is wider for it. Retire the split into dev and label a fresh one."
        )
    if (joined := result.test_size_now - result.validation.size) > 0:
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
        f"{counted(result.versions_scored, 'judge version')}.{exports} Its failures: {found or 'none'}."
    )
