"""Quick, seeded versions of benchmarks/audit_rounds.py and benchmarks/paired_audits.py."""

import pytest

from benchmarks import audit_rounds, paired_audits
from benchmarks.real_audits import read_nq301


@pytest.mark.parametrize(("rate", "passed"), [(0.78, 0), (0.92, 1)])
def test_seven_points_from_the_limit_take_half_of_one_look(rate, passed):
    run = audit_rounds.sampled(rate, 100)
    assert run.labels <= audit_rounds.MOST_LABELS
    assert run.passed == pytest.approx(passed, abs=0.02)


def test_a_rate_at_the_limit_seldom_passes_and_its_interval_holds():
    run = audit_rounds.sampled(audit_rounds.LIMIT, 150)
    assert run.passed <= audit_rounds.MOST_FALSE_PASSES
    assert run.covered >= 0.92


def test_teams_decide_through_the_library(tmp_path):
    template = audit_rounds.validated_project(tmp_path / "template")
    run = audit_rounds.played(template, audit_rounds.patient, 0.92, 3)
    assert run.passed == 1
    assert run.labels < 400
    assert not audit_rounds.play(template, audit_rounds.impatient, audit_rounds.LIMIT, 0).passed


def test_half_the_labels_on_pairs_give_the_width_of_two_audits(shared, tmp_path):
    systems = paired_audits.on_shared_questions(read_nq301(shared / "data")[1])
    systems = dict(list(systems.items())[::3])
    template = paired_audits.labelled_project(tmp_path / "template", systems)
    width, coverage = paired_audits.measured(template, paired_audits.paired, systems, 80, seeds=2)
    apart, _ = paired_audits.measured(template, paired_audits.separate, systems, 160, seeds=2)
    assert width <= apart
    assert coverage >= paired_audits.LEAST_COVERAGE
