"""A judge's dev results in words and tables, for the page and the terminal."""

from collections.abc import Iterable, Mapping

from workbench.calibration.confusion import Confusion
from workbench.calibration.paired import PairedTest
from workbench.calibration.step_agreement import StepAgreement
from workbench.core.estimate import Estimate, Statistic, Undefined
from workbench.core.labels import Scope
from workbench.core.plain import CAUSES, TPR, causes_in_words, counted, tnr_title, with_interval
from workbench.core.verdicts import Cause, NoVerdict, Outcome
from workbench.reports.document import Block, Caution, Headline, Paragraph, Table, figures_table
from workbench.reports.validation import confusion_table, score_in_words


def dev_headline(counts: Confusion, scope: Scope) -> Headline:
    return Headline(f"On dev, the judge {score_in_words(counts, scope)}.")


def dev_cautions(causes: Mapping[Cause, int], unjudged: int) -> list[Caution]:
    cautions = []
    if unjudged:
        cautions.append(f"Not judged yet: {counted(unjudged, 'dev trace')}.")
    if causes:
        why = causes_in_words(causes)
        total = counted(sum(causes.values()), "trace")
        cautions.append(f"The judge gave no verdict on {total} ({why}); they widen the rates' intervals.")
    return list(map(Caution, cautions))


def dev_blocks(counts: Confusion, scope: Scope, causes: Mapping[Cause, int], unjudged: int) -> list[Block]:
    rates = figures_table([(TPR, counts.tpr), (tnr_title(scope), counts.tnr)])
    return [dev_headline(counts, scope), *dev_cautions(causes, unjudged), rates, confusion_table(counts)]


def step_agreement_blocks(steps: StepAgreement | None) -> list[Block]:
    if steps is None:
        return []
    if isinstance(steps.rate, Undefined):
        return [Paragraph(f"Agreement on the first wrong step is unknown. {steps.rate.reason}")]
    others = {
        "another step": steps.other_step,
        "a Fail with no step": steps.no_step,
        "a Pass": steps.missed,
        "no verdict": steps.no_verdict,
    }
    marked = counted(steps.same_step + sum(others.values()), "failure")
    text = (
        f"The judge names the same first wrong step as the experts in {steps.same_step:,} of the {marked} "
        f"where they marked one: {with_interval(steps.rate, '.0%')}."
    )
    if any(others.values()):
        text += f" For the rest it gives: {', '.join(f'{what} ({n:,})' for what, n in others.items() if n)}."
    return [Paragraph(text)]


def at_step(verdict: str, step: int | None) -> str:
    """Such as "Fail at step 7"."""
    return f"{verdict} at step {step}" if step else verdict


def rate_in_words(rate: Statistic) -> str:
    if isinstance(rate, Undefined):
        return rate.reason
    return f"The true rate is likely between {rate.low:.0%} and {rate.high:.0%} (95% interval)."


def rate_cell(rate: Statistic) -> str:
    return f"{with_interval(rate, '.0%')} of {rate.n:,}" if isinstance(rate, Estimate) else "–"


def rates_table(title: str, rows: Iterable[tuple[str, Confusion]], scope: Scope) -> Table:
    return Table(
        (title, TPR, tnr_title(scope), "No verdict"),
        [
            (name, rate_cell(counts.tpr), rate_cell(counts.tnr), f"{counts.no_verdict:,}")
            for name, counts in rows
        ],
    )


def comparison_blocks(
    overall: PairedTest, on_failures: PairedTest, on_good_answers: PairedTest, left_out: int, scope: Scope
) -> list[Block]:
    tests = (("All traces", overall), ("Failures", on_failures), (f"Good {scope}s", on_good_answers))
    rows = [
        (name, f"{test.fixed:,}", f"{test.broke:,}", _reading(test).capitalize(), _p_value(test))
        for name, test in tests
    ]
    is_trade = on_failures.more_than_noise and on_good_answers.more_than_noise
    is_trade &= (on_failures.fixed > on_failures.broke) != (on_good_answers.fixed > on_good_answers.broke)
    reading = "it trades one kind of mistake for the other" if is_trade else _reading(overall)
    headline = f"The change fixed {counted(overall.fixed, 'trace')} and broke {overall.broke:,}: {reading}."
    blocks: list[Block] = [Headline(headline), Table(("", "Fixed", "Broke", "Paired test", "p"), rows)]
    if left_out:
        blocks.append(
            Paragraph(f"Left out: {counted(left_out, 'trace')} without a verdict from one of the two.")
        )
    return blocks


def flips_sentence(runs: int, rate: Statistic, flipped: int, left_out: int) -> str:
    if isinstance(rate, Undefined):
        return rate.reason
    text = f"Over {runs} runs the verdict flipped on {flipped:,} of {counted(rate.n, 'dev trace')}: "
    text += f"{with_interval(rate)}."
    if left_out:
        text += f" Left out: {counted(left_out, 'trace')} with fewer than two verdicts."
    return text


def outcome_in_words(outcome: Outcome | None) -> tuple[str, str]:
    """Return what the judge said, and why."""
    if outcome is None:
        return "No verdict", "There is none for this trace."
    if isinstance(outcome.verdict, NoVerdict):
        why = "\n".join(dict.fromkeys(filter(None, (outcome.verdict.detail, outcome.critique))))
        return f"No verdict ({CAUSES[outcome.verdict.cause]})", why
    fallback = "It gave no critique."
    if outcome.fail_probability is not None:
        fallback = f"Probability of failure: {outcome.fail_probability:.3f}."
    if outcome.score is not None:
        fallback = f"Score: {outcome.score:g}."
    return at_step(outcome.verdict.value.title(), outcome.step), outcome.critique or fallback


def _reading(test: PairedTest) -> str:
    if not test.fixed + test.broke:
        return "no difference"
    if not test.more_than_noise:
        return "within noise"
    return "better, by more than noise" if test.fixed > test.broke else "worse, by more than noise"


def _p_value(test: PairedTest) -> str:
    return "< 0.001" if test.p_value < 0.001 else f"{test.p_value:.3f}"
