from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench import Estimate, Undefined
from workbench.calibration.audit_state import Audit, StratumCounts
from workbench.calibration.confusion import Confusion
from workbench.calibration.draws import Share, confidence_at_look
from workbench.calibration.headline import Evidence, NextStep, headline, lower_bound_for_gate
from workbench.calibration.refutation import Refutation
from workbench.calibration.strata import Mistakes, Stratum
from workbench.core.estimate import Bound
from workbench.core.verdicts import Cause, Tally

TEST = Confusion(90, 10, 184, 16)


def evidence(passed=1700, flagged=300, causes=None, unjudged=0, test=TEST, **rest):
    tally = Tally(passed, flagged, causes or {}, unjudged, ())
    return Evidence(tally, Share(passed, passed + flagged), test, **rest)


def audit(of_flags=(40, 40, 20), of_passes=(120, 120, 1), late=0, **rest):
    """Takes (drawn, labelled, failures). The draws with no label were skipped."""
    strata = [
        StratumCounts(stratum, size, drawn, labelled, failures, skipped=drawn - labelled)
        for stratum, size, (drawn, labelled, failures) in (
            (Stratum.FLAGGED, 300, of_flags),
            (Stratum.PASSED, 1700, of_passes),
        )
    ]
    strata += [StratumCounts(Stratum.LATE, late)] if late else []
    return Audit("the judge", 0, Mistakes(0.5, 0.01), tuple(strata), **rest)


@pytest.mark.parametrize(
    ("given_evidence", "step"),
    [
        (evidence(unjudged=1), NextStep.RUN),
        (evidence(20, 5, {Cause.ERROR: 95}), NextStep.RUN),
        (evidence(3, 0, {Cause.UNPARSED: 97}), NextStep.AUDIT),
        (evidence(test=Undefined("Not validated.")), NextStep.VALIDATE),
        (evidence(test=Confusion(5, 5, 5, 5)), NextStep.AUDIT),
        (evidence(test=Confusion(900, 100, 1840, 160, unsettled_passed=1500)), NextStep.SETTLE),
        (evidence(refutation=Refutation("march", unchecked=False)), NextStep.AUDIT),
        (evidence(refutation=Refutation("march", unchecked=True)), NextStep.RUN_ON_AUDITED),
        (evidence(audit=audit(late=2000), unjudged=2000), NextStep.TOP_UP),
        (evidence(audit=audit(of_passes=(120, 90, 1))), NextStep.SETTLE),
    ],
)
def test_where_there_is_no_rate_there_is_a_step_to_one(given_evidence, step):
    decided = headline(given_evidence)
    assert (type(decided.rate), decided.basis, decided.step) == (Undefined, None, step)


def test_an_audit_that_was_nearly_all_skipped_leaves_the_correction_standing():
    skipped = audit(of_flags=(10, 1, 1), of_passes=(10, 1, 0))
    assert headline(evidence(audit=skipped)) == headline(evidence())


@given(st.integers(0, 5000))
def test_the_correction_never_returns_once_an_audit_has_spoken(late):
    grown = evidence(1700 + late, audit=audit(of_passes=(120, 120, 20), late=late))
    assert headline(grown).basis in ("audited", None)


@given(st.integers(1000, 1900), st.integers(1, 2000))
def test_a_headline_covers_every_way_that_the_traces_with_no_verdict_could_be(passed, silent):
    known = headline(evidence(passed, 2000 - passed)).rate
    rate = headline(evidence(passed, 2000 - passed, {Cause.TOO_LONG: silent})).rate
    share = silent / (2000 + silent)
    if isinstance(rate, Estimate):
        assert (rate.low, rate.high) == pytest.approx(
            ((1 - share) * known.low, (1 - share) * known.high + share)
        )
    else:
        assert share > 0.1


def test_a_raw_value_above_one_is_a_bound_that_falls_as_the_excess_grows():
    near, far = (headline(evidence(passed, 2000 - passed)).rate for passed in (1900, 1990))
    assert isinstance(near, Bound)
    assert isinstance(far, Bound)
    assert far.low < near.low


def test_each_version_scored_and_each_top_up_has_its_price():
    once, thrice = (headline(evidence(test=replace(TEST, versions_scored=k))).rate for k in (1, 3))
    assert thrice.width > 1.1 * once.width
    first, fourth = (evidence(audit=audit(look=look)) for look in (1, 4))
    rate = headline(first).rate
    assert lower_bound_for_gate(fourth, rate) < lower_bound_for_gate(first, rate) == rate.low
    assert sum(1 - confidence_at_look(look) for look in range(2, 1000)) < 0.05


def test_the_interval_holds_if_the_judge_is_wrong_on_an_exchange_that_is_a_fifth_of_the_batch():
    passed = Share(930, 1000, design_effect=40.8, commonest_hit=200)
    rate = headline(replace(evidence(930, 70), passed=passed)).rate
    assert rate.low < 0.8 * 0.97
