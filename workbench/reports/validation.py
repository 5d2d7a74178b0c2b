"""A validation in words and tables."""

from collections.abc import Iterator

from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import beats_chance
from workbench.calibration.split import WANTED_IN_TEST
from workbench.calibration.validation import Validation, ValidationResult, flags_per_thousand, really_dropped
from workbench.core.estimate import Undefined
from workbench.core.labels import Queue, Scope
from workbench.core.plain import TPR, causes_in_words, counted, tnr_title, with_interval
from workbench.reports.document import Block, Caution, Headline, Intervals, Paragraph, Table
from workbench.reports.runs import asked_dear_sentence
from workbench.reports.split import open_elsewhere_sentences

WORN_AFTER_VERSIONS = 3
_FOUND_BY = {
    Queue.IMPORT: "imported with their labels",
    Queue.RANDOM: "labelled in random order",
    Queue.SEARCH: "found by text search",
    Queue.SIMILAR: "found by likeness to known failures",
    Queue.NOTED: "found through a note",
    Queue.HUNTED: "imported as hunted",
    Queue.OTHER_MODE: "picked for another failure mode",
}


def validation_blocks(result: ValidationResult) -> list[Block]:
    test, dev, scope = result.validation.test, result.dev, result.scope
    rates = [
        (f"{name}, {part}", rate)
        for name, on_test, on_dev in ((TPR, test.tpr, dev.tpr), (tnr_title(scope), test.tnr, dev.tnr))
        for part, rate in (("test", on_test), ("dev", on_dev))
    ]
    return [
        Headline(f"On traces that it was not tuned on, the judge {score_in_words(test, scope)}."),
        *map(Caution, _cautions(result)),
        Intervals.of(rates),
        confusion_table(test),
        *map(Paragraph, _left_open(result.validation, scope)),
        Paragraph(_provenance(result)),
    ]


def score_in_words(counts: Confusion, scope: Scope) -> str:
    """Say what the judge got right out of all the labelled traces, with a verdict or not."""
    failures = counts.failures + counts.failures_without_verdict
    passes = counts.size - failures
    caught = f"caught {counts.failures_caught:,} of {counted(failures, 'failure')}"
    passed = f"passed {counts.passes_confirmed:,} of {counted(passes, f'good {scope}')}"
    if failures and not passes:
        return caught
    if passes and not failures:
        return passed
    return f"{caught} and {passed}"


def _left_open(validation: Validation, scope: Scope) -> Iterator[str]:
    test, hunted = validation.test, validation.hunted
    if validation.asked_dear is not None:
        yield asked_dear_sentence(validation.asked_dear, validation.size)
    if not test.no_verdict + hunted.no_verdict:
        yield "The judge gave a verdict on every test trace."
    if test.no_verdict:
        yield (
            f"The judge gave no verdict on {counted(test.no_verdict, 'test trace')}. They count as "
            "mistakes at the low end of each range, and as right at the high end."
        )
    if validation.causes:
        yield f"Why there was no verdict: {causes_in_words(validation.causes)}."
    if test.unsettled:
        yield (
            f"The experts tied on or skipped {counted(test.unsettled, 'test trace')}. The ranges cover "
            "either label for them. To narrow them, settle those in the Adjudication and Skipped queues, and "
            "validate again. A label given after seeing the verdict on the Traces page counts as a skip, "
            "until someone else labels the trace."
        )
    if hunted.size:
        yield (
            f"On the test traces that were not picked at random, it {score_in_words(hunted, scope)}. "
            "Hunted failures are usually easier than most, so these are kept out of the figures above and "
            "out of every pass rate."
        )


def confusion_table(counts: Confusion) -> Table:
    caught, missed = f"{counts.failures_caught:,} caught", f"{counts.failures_missed:,} missed"
    alarms, passed = counted(counts.false_alarms, "false alarm"), f"{counts.passes_confirmed:,} passed"
    rows = [("Experts say Fail", caught, missed), ("Experts say Pass", alarms, passed)]
    return Table(("", "Judge says Fail", "Judge says Pass"), rows)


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


def _cautions(result: ValidationResult) -> Iterator[str]:
    test, dev, scope = result.validation.test, result.dev, result.scope
    yield from filter(None, (result.stale, result.refuted))
    if result.new_models:
        yield (
            f"The provider now answers as {' and '.join(result.new_models)}, which this validation does not "
            "cover. Validate again: that asks the new model, and earlier batches keep this validation."
        )
    yield from open_elsewhere_sentences(result.open_elsewhere)
    if result.validation.model_ends:
        yield (
            f"The provider shuts this judge's model down on {result.validation.model_ends}, and the "
            "validation ends with it. Validate a newer model before then."
        )
    for name, rate in ((TPR, test.tpr), (tnr_title(scope), test.tnr)):
        if isinstance(rate, Undefined) and test.failures and test.passes:
            yield f"{name} has no one figure. {rate.reason}"
    if result.validation.lacks_fair_labels:
        yield (
            "Too few test labels were picked at random to correct a pass rate. Label more traces from the "
            "Random queue, split, and validate again. If failures are rare, an audit is cheaper."
        )
    elif not beats_chance(test):
        yield (
            f"The judge is not shown to beat chance: it flags good {scope}s about as often as failures. "
            "Its verdicts cannot be corrected into a pass rate. Improve it, or audit the batch."
        )
    for name, on_dev, on_test in ((TPR, dev.tpr, test.tpr), (tnr_title(scope), dev.tnr, test.tnr)):
        if really_dropped(on_dev, on_test):
            yield (
                f"{name} fell from {with_interval(on_dev)} on dev to {with_interval(on_test)} on test, "
                "which is more than chance explains. The judge has probably learnt the dev traces: "
                "trust the test figure."
            )
    if result.validation.errors:
        calls = counted(result.validation.errors, "call")
        yield f"{calls} to the judge failed or came back empty twice, and count as no verdict."
    failures = test.failures + test.failures_without_verdict
    if min(failures, test.size - failures) < WANTED_IN_TEST and not result.validation.lacks_fair_labels:
        yield (
            f"The test split is small, so the intervals are wide. Aim for {WANTED_IN_TEST} failures and "
            f"{WANTED_IN_TEST} good {scope}s in it, picked at random."
        )
    if result.versions_scored >= WORN_AFTER_VERSIONS:
        yield (
            f"This test split has scored {result.versions_scored} judge versions. The best of them is "
            "partly lucky, so every range is wider for it. Retire the split into dev and label a fresh one."
        )
    joined = result.test_size_now - result.validation.size
    if joined > 0:
        yield f"The test split has gained {counted(joined, 'label')} since. Validate again to use them."


def _provenance(result: ValidationResult) -> str:
    sources = ", ".join(
        f"{n:,} {_FOUND_BY.get(queue, 'labelled on request')}"
        for queue, n in result.validation.failures_found_by.items()
    )
    exports = ""
    if result.exports:
        exports = f" Its labels or verdicts were exported or audited {counted(result.exports, 'time')}."
    return (
        f"The test split was opened {counted(result.test_openings, 'time')} and has scored "
        f"{counted(result.versions_scored, 'judge version')}.{exports} Its failures: {sources or 'none'}."
    )
