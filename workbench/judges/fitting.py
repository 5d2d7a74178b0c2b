"""Fitting a panel or a cascade to labelled traces, and judging each of them with a fit that never saw it."""

from collections.abc import Sequence
from statistics import StatisticsError, correlation
from typing import NamedTuple

from workbench.calibration.cascade_bands import CascadeRow, fit_bands
from workbench.calibration.folds import folds_of
from workbench.calibration.threshold import is_lower_better
from workbench.core.verdicts import Outcome, Verdict
from workbench.judges.fitted import Bands, Signal, Term
from workbench.judges.kinds import combined_judge_for
from workbench.judges.kinds.cascade import CASCADE_MODEL
from workbench.judges.kinds.combined import TraceWithOutcomes
from workbench.judges.spec import JudgeSpec


class Labelled(NamedTuple):
    trace: TraceWithOutcomes  # with the outcome of every member
    label: Verdict
    group: str


def fitted(spec: JudgeSpec, rows: Sequence[Labelled], dear_share: float | None) -> JudgeSpec:
    """Fit the judge's own numbers. Its members stay as they are."""
    return _fits(spec, rows, [dear_share])[0]


def cross_validate(
    spec: JudgeSpec, rows: Sequence[Labelled], dear_shares: Sequence[float | None]
) -> list[dict[str, Outcome]]:
    """Cross-validate by group. For each limit on a cascade's share, give the outcomes by trace id."""
    folds = folds_of([row.label is Verdict.FAIL for row in rows], [row.group for row in rows])
    outcomes: list[dict[str, Outcome]] = [{} for _ in dear_shares]
    for fold in set(folds):
        training = [row for row, own in zip(rows, folds, strict=True) if own != fold]
        unseen = [row.trace for row, own in zip(rows, folds, strict=True) if own == fold]
        fits = _fits(_with_members_refitted(spec, training), training, dear_shares)
        for by_id, judge in zip(outcomes, map(combined_judge_for, fits), strict=True):
            by_id.update((trace.id, judge.read(trace, ())) for trace in unseen)
    return outcomes


def _with_members_refitted(spec: JudgeSpec, rows: Sequence[Labelled]) -> JudgeSpec:
    """A member that is itself a panel or a cascade has seen all of dev."""
    members = list(spec.members)
    for position, member in enumerate(members):
        if member.spec.members:
            inner = fitted(_with_members_refitted(member.spec, rows), rows, member.spec.dear_limit)
            members[position] = member.model_copy(update={"spec": inner})
    return spec.changed(members=members)


def _fits(spec: JudgeSpec, rows: Sequence[Labelled], dear_shares: Sequence[float | None]) -> list[JudgeSpec]:
    said = [[member.read(row.trace, ()) for row in rows] for member in combined_judge_for(spec).named]
    if spec.model == CASCADE_MODEL:
        return [spec.changed(bands=bands) for bands in _bands(said[0], said[1], rows, dear_shares)]
    return [_with_weights(spec, said, rows)]


def _with_weights(spec: JudgeSpec, said: Sequence[Sequence[Outcome]], rows: Sequence[Labelled]) -> JudgeSpec:
    from workbench.calibration.panel_weights import fit_weights  # scikit-learn is slow to load

    columns = [
        (position, signal)
        for position, outcomes in enumerate(said)
        for signal in _worth_weighing(outcomes, rows)
    ]
    fit = fit_weights(
        [[signal.of(said[position][row]) for position, signal in columns] for row in range(len(rows))],
        [row.label is Verdict.FAIL for row in rows],
        [row.group for row in rows],
    )
    terms: list[list[Term]] = [[] for _ in said]
    for (position, signal), *numbers in zip(columns, fit.weights, fit.centres, fit.spreads, strict=True):
        weight, centre, spread = numbers
        terms[position].append(Term(signal=signal, weight=weight, centre=centre, spread=spread))
    members = [dict(member) | {"terms": own} for member, own in zip(spec.members, terms, strict=True)]
    return spec.changed(members=members, intercept=fit.intercept)


def _bands(
    cheap: Sequence[Outcome],
    dear: Sequence[Outcome],
    rows: Sequence[Labelled],
    dear_shares: Sequence[float | None],
) -> list[Bands]:
    signal = _signals(cheap)[-1]
    judged = [
        CascadeRow(row.label, signal.graded(guess, row.trace), answer.verdict)
        for row, guess, answer in zip(rows, cheap, dear, strict=True)
    ]
    risks = [(row.label, row.signal) for row in judged if row.signal is not None]
    is_reversed = signal is Signal.RISK and not is_lower_better(risks, presumed=True)
    if is_reversed:
        judged = [row._replace(signal=row.signal and -row.signal) for row in judged]
    bands = fit_bands(judged, dear_shares, keeps_verdicts=signal is Signal.VERDICT)
    return [
        Bands(signal=signal, is_reversed=is_reversed, limit=limit, **band._asdict())
        for limit, band in zip(dear_shares, bands, strict=True)
    ]


def _worth_weighing(outcomes: Sequence[Outcome], rows: Sequence[Labelled]) -> list[Signal]:
    """A verdict only coarsens the number behind it, unless that is so skewed that its threshold says more."""

    def strength(signal: Signal) -> float:
        pairs = [(signal.of(outcome), row.label) for outcome, row in zip(outcomes, rows, strict=True)]
        values = [value for value, _ in pairs if value is not None]
        failed = [float(label is Verdict.FAIL) for value, label in pairs if value is not None]
        try:
            return abs(correlation(values, failed))
        except StatisticsError:  # it never varies
            return 0.0

    signals = _signals(outcomes)
    if len(signals) > 1 and strength(Signal.RISK) >= strength(Signal.VERDICT):
        return [Signal.RISK]
    return signals


def _signals(outcomes: Sequence[Outcome]) -> list[Signal]:
    """List the signals that a member mostly gives, the finest last."""
    counts = {signal: sum(signal.of(outcome) is not None for outcome in outcomes) for signal in Signal}
    return [signal for signal in Signal if 2 * counts[signal] > max(counts.values())] or [Signal.VERDICT]
