"""The planner's predicted widths beside simulated ones, and how often equal batches are called different."""

import itertools

import numpy as np

from workbench import audited_pass_rate
from workbench.calibration.audit import audit_draws
from workbench.calibration.audit_state import undrawn
from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import corrected_pass_rate, difference_draws, unclipped
from workbench.calibration.draws import Share
from workbench.calibration.planning import audit_width, corrected_width
from workbench.calibration.strata import Stratum, allocate, expected_mistakes

# A validation and a batch, whose rates are taken as the truth.
STARTS = (
    (Confusion(27, 3, 46, 4), Share(1700, 2000)),
    (Confusion(42, 18, 85, 15), Share(148, 200)),
    (Confusion(48, 12, 90, 10), Share(17_300, 20_000)),
    (Confusion(24, 6, 45, 5), Share(1730, 2000)),
)
ADDITIONS = ((100, 0, 0), (0, 300, 0), (0, 0, 5000), (200, 1000, 0))  # test failures, test passes, judged
EQUAL_BATCHES = list(itertools.product((0.5, 0.85, 0.97), ((100, 100), (200, 5000), (2000, 2000))))


def corrected_error(test, batch, more, repeats):
    """The predicted width over the simulated mean, less 1."""
    rng = np.random.default_rng(1)
    rates = (test.tpr.value, test.tnr.value, batch.value)
    widths = []
    for caught, confirmed, passed in rng.binomial(more, rates, (repeats, 3)).tolist():
        later = Confusion(
            test.failures_caught + caught,
            test.failures_missed + more[0] - caught,
            test.passes_confirmed + confirmed,
            test.false_alarms + more[1] - confirmed,
        )
        widths.append(corrected_pass_rate(later, Share(batch.hits + passed, batch.n + more[2])).width)
    return corrected_width(test, batch, *more) / np.mean(widths) - 1


def audit_error(test, batch, labels, repeats):
    rng = np.random.default_rng(1)
    sizes = {Stratum.FLAGGED: batch.n - batch.hits, Stratum.PASSED: batch.hits}
    mistakes = expected_mistakes(test, batch)
    failures = (1 - corrected_pass_rate(test, batch).value) * batch.n
    rates = np.array([test.tpr.value, 1 - test.tpr.value]) * failures / list(sizes.values())
    drawn = list(allocate(sizes, mistakes, labels).values())
    found = rng.binomial(drawn, rates, (repeats, 2))
    widths = [audited_pass_rate(list(sizes.values()), drawn, each).width for each in found]
    return audit_width(undrawn(sizes, mistakes), labels) / np.mean(widths) - 1


def sampled_audit_errors(rate, judge, repeats):
    """For 160 labels planned from a validation of 30 + 50 on 2,000 traces, all sampled from a known truth.

    The error of the mean forecast: of all, and of those whose corrected rate came out over 98%.
    """
    rng = np.random.default_rng(4)
    tpr, tnr = judge
    passing = rate * tnr + (1 - rate) * (1 - tpr)
    failing = np.array([tpr / (1 - passing), (1 - tpr) / passing]) * (1 - rate)
    rows = []
    for caught, confirmed, passed in rng.binomial((30, 50, 2000), (tpr, tnr, passing), (repeats, 3)).tolist():
        test, batch = Confusion(caught, 30 - caught, confirmed, 50 - confirmed), Share(passed, 2000)
        sizes = {Stratum.FLAGGED: 2000 - passed, Stratum.PASSED: passed}
        mistakes = expected_mistakes(test, batch)
        drawn = list(allocate(sizes, mistakes, 160).values())
        real = audited_pass_rate(list(sizes.values()), drawn, rng.binomial(drawn, failing), resamples=2000)
        rows.append((audit_width(undrawn(sizes, mistakes), 160), real.width, unclipped(test, batch) > 0.98))
    forecast, real, near_bound = np.transpose(rows)
    return [forecast[kept].mean() / real[kept].mean() - 1 for kept in (near_bound >= 0, near_bound > 0)]


def called_different(observed_rate, sizes, repeats):
    """For a judge with TPR 0.98 and TNR 0.98, validated afresh each time."""
    rng = np.random.default_rng(2)
    calls = []
    for caught, confirmed, *passed in rng.binomial(
        (30, 50, *sizes), (0.98, 0.98, *[observed_rate] * 2), (repeats, 4)
    ):
        test = Confusion(caught, 30 - caught, confirmed, 50 - confirmed)
        low, high = difference_draws(test, *map(Share, passed, sizes)).ends()
        calls.append(low > 0 or high < 0)
    return np.mean(calls)


def audits_called_different(repeats):
    """For two audits of 160 labels, with failure rates of 50% among flags and 2% among passes."""
    rng = np.random.default_rng(3)

    def audit():
        flagged, drawn = rng.binomial(2000, 0.15), np.array([60, 100])
        sizes, failures = np.array([flagged, 2000 - flagged]), rng.binomial(drawn, (0.5, 0.02))
        return audit_draws(rng, sizes, drawn, failures, 0 * drawn, (2000,))

    low, high = np.transpose([audit().minus(audit()).ends() for _ in range(repeats)])
    return np.mean((low > 0) | (high < 0))


def main():
    errors = [corrected_error(*start, more, 60) for start in STARTS for more in ADDITIONS]
    errors += [audit_error(*start, labels, 150) for start in STARTS for labels in (40, 160)]
    print(f"Largest error of {len(errors)} predicted widths: {max(errors, key=abs):+.1%} (target within 10%)")
    for rate, judge in ((0.915, (0.9, 0.92)), (0.95, (0.8, 0.9)), (0.9, (0.8, 0.88))):
        overall, near_bound = sampled_audit_errors(rate, judge, 200)
        print(
            f"Forecast from a sampled validation, pass rate {rate}, TPR/TNR {judge}: {overall:+.1%} on "
            f"average, {near_bound:+.1%} where the corrected rate came out over 98%"
        )
    calls = [called_different(*setting, 1200) for setting in EQUAL_BATCHES]
    calls.append(audits_called_different(2000))
    print(
        f"Equal batches called different: {np.mean(calls):.1%}, at worst {max(calls):.1%} (target at most 6%)"
    )


if __name__ == "__main__":
    main()
