"""The demo is a stranger's first evidence, so its figures are held to the truth in `data/truth/`."""

import csv
from dataclasses import replace
from statistics import fmean

import pytest

from workbench import read_traces
from workbench.calibration.planning import Lever
from workbench.core.labels import Part
from workbench.core.plain import with_interval
from workbench.core.verdicts import Verdict
from workbench.reports.judge_report import report_document
from workbench.reports.pass_rate import summary_blocks
from workbench.reports.planning import plan_section
from workbench.workflows.admin.demo import AUDIT_LABELS, DATA, JUDGES

LABEL_COLUMNS = {
    "refund-policy": "refund_label",
    "missed-question": "missed_label",
    "wrong-action": "wrong_label",
}
NEAR = 0.03


def rows_of(file):
    return list(csv.DictReader((DATA / file).read_text(encoding="utf-8").splitlines()))


def true_pass_rate(batch, *modes):
    rows = rows_of(f"truth/{batch}.csv")
    return fmean(all(row[LABEL_COLUMNS[mode]] == "pass" for mode in modes) for row in rows)


def assert_holds_and_is_near(figure, truth):
    assert figure.low <= truth <= figure.high
    assert figure.value == pytest.approx(truth, abs=NEAR)


@pytest.mark.parametrize("batch", [*AUDIT_LABELS, "agent-pilot"])
def test_the_truth_has_a_row_for_every_trace(batch):
    labelled = [row["id"].removesuffix(f"@{batch}") for row in rows_of(f"truth/{batch}.csv")]
    assert labelled == [trace.id for trace in read_traces(DATA / f"{batch}.jsonl")]


@pytest.mark.parametrize("batch", AUDIT_LABELS)
def test_every_headline_of_a_batch_holds_the_truth(built_demo, batch):
    card = built_demo.overview(batch)
    assert {row.mode for row in card} == set(JUDGES)
    for row in card:
        assert_holds_and_is_near(row.pass_rate, true_pass_rate(batch, row.mode))
    assert_holds_and_is_near(card.all_modes.pass_rate, true_pass_rate(batch, *JUDGES))


@pytest.mark.parametrize(
    ("mode", "finding"),
    [("refund-policy", "worse"), ("missed-question", "better"), ("wrong-action", "no clear difference")],
)
def test_the_difference_between_the_releases_holds_the_truth(built_demo, mode, finding):
    difference = built_demo.compare_batches(JUDGES[mode], "release-2", "release-1")
    truth = true_pass_rate("release-2", mode) - true_pass_rate("release-1", mode)
    assert_holds_and_is_near(difference.change, truth)
    assert difference.finding == finding
    assert difference.broke > 0


@pytest.mark.parametrize("batch", AUDIT_LABELS)
def test_the_correction_beside_each_audit_holds_the_truth(built_demo, batch):
    rate = built_demo.estimate("refund-check", batch)
    corrected = rate.trusted_correction
    assert corrected.low <= true_pass_rate(batch, "refund-policy") <= corrected.high
    assert f"would give {with_interval(corrected)}" in str(summary_blocks(rate))


def test_a_report_names_its_batch_and_lists_each_failure_mode_once(built_demo):
    document = report_document(built_demo.report("refund-check", "release-2"))
    assert "release-2" in document.subtitle
    table = next(section for section in document.sections if section.title == "All failure modes").blocks[-1]
    assert sorted(mode for mode, *_ in table.rows) == sorted(JUDGES)


def test_the_win_rates_hold_the_truth(built_demo):
    preferences = rows_of("comparison/preferences.csv")
    rates = built_demo.standing_pair_check().systems
    assert len(rates) == 3
    for rate in rates:
        winners = [row["winner"] for row in preferences if rate.name in (row["model_a"], row["model_b"])]
        truth = (winners.count(rate.name) + winners.count("tie") / 2) / len(winners)
        assert rate.win_rate.low <= truth <= rate.win_rate.high
        assert rate.corrected.low <= truth <= rate.corrected.high


def test_the_scorecard_does_not_credit_an_audit_to_each_judge(built_demo, tmp_path):
    built_demo.overview("release-2", out=tmp_path / "card.md")
    text = (tmp_path / "card.md").read_text(encoding="utf-8")
    assert "flagged" in text
    assert "Another judge" not in text


def test_it_shows_agents_hunts_and_promoted_notes(built_demo):
    assert built_demo.dev_results("action-rule").step_agreement is not None
    refunds = built_demo.split_status("refund-policy")
    assert 0 < refunds.hunted_in_test[Verdict.FAIL] < refunds.counts[Part.TEST][Verdict.FAIL]
    assert {group.mode for group in built_demo.list_groups()} == {*JUDGES, None}


def test_it_leaves_a_visitor_something_to_do(demo):
    assert demo.next_to_read()
    assert demo.list_notes(ungrouped=True).total
    assert demo.next_to_label("wrong-action", batch="agent-pilot")
    assert demo.pairs_to_label()
    assert demo.disagreements("action-rule")


def test_a_plan_that_cannot_reach_its_target_says_what_is_within_reach(built_demo):
    plan = built_demo.plan("refund-check", "release-2", width=0.06)
    by_audit = next(option for option in plan.options if option.lever is Lever.AUDIT_LABELS)
    assert f"The best gives about {100 * by_audit.width:.1f} points." in str(plan_section(plan).blocks[0])
    no_better = replace(plan, options=[replace(by_audit, width=plan.now.width + 0.01)])
    assert "None of these ways is likely to narrow" in str(plan_section(no_better).blocks[0])
