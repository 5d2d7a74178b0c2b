import csv

import pytest

from tests.support.projects import add_labels, add_traces, made_up
from tests.support.rates import JUDGE, MODE, add_batch, label_draws, standard_example
from workbench import WorkbenchError
from workbench.calibration.audit_state import AuditDecision
from workbench.calibration.draws import confidence_at_look
from workbench.calibration.looks import ERROR, error_in_rounds, error_outside_rounds
from workbench.core.plain import jsonable
from workbench.reports.audit import audit_blocks
from workbench.reports.text import as_text
from workbench.workflows.rates.audit_rounds import continue_audits

TRUE_RATE = 0.9145


def until_decided(project, truth, limit, batch="live"):
    """Yield each round before it is labelled, and then the end."""
    drawn = project.audit(JUDGE, batch, decide=limit)
    while drawn.unlabelled_ids:
        yield drawn
        label_draws(project, drawn, truth)
        drawn = project.audit(JUDGE, batch, decide=limit)
    yield drawn


def passes(project, limit):
    return project.gate(JUDGE, batch="live", min_pass_rate=limit).passed


def words(drawn):
    return " ".join(as_text(audit_blocks(drawn.result.audit)).split())


@pytest.mark.parametrize(
    ("limit", "decision", "sentence"),
    [
        (0.8, AuditDecision.ABOVE, "the pass rate is at least 80%"),
        (0.98, AuditDecision.BELOW, "the pass rate is under 98%"),
        (TRUE_RATE, AuditDecision.TOO_NEAR, "After 480 labels, the pass rate is too near 91.45%"),
    ],
)
def test_rounds_stop_at_a_decision_and_the_gate_agrees_throughout(sqlite_project, limit, decision, sentence):
    truth, sizes = standard_example(sqlite_project), []
    for drawn in until_decided(sqlite_project, truth, limit):
        sizes.append(len(drawn.ids))
        assert passes(sqlite_project, limit) == (drawn.decision is AuditDecision.ABOVE)
        add_labels(sqlite_project, MODE, {id_: truth[id_] for id_ in drawn.unlabelled_ids[1:]})
        assert passes(sqlite_project, limit) == (drawn.decision is AuditDecision.ABOVE)
    assert sizes[:-1] == [40, 80, 160, 320, 480][: len(sizes) - 1]
    assert jsonable(drawn)["decision"] == drawn.decision == decision
    assert sentence in words(drawn)
    assert drawn.result.pass_rate.low < TRUE_RATE < drawn.result.pass_rate.high
    assert drawn.result.confidence > 0.97


def test_the_last_label_of_a_round_draws_the_next(project):
    truth = standard_example(project)
    *rest, last = project.audit(JUDGE, "live", decide=TRUE_RATE).unlabelled_ids
    add_labels(project, MODE, {id_: truth[id_] for id_ in rest[1:]})
    project.add_label(MODE, rest[0], truth[rest[0]], "A reason.")
    assert project.labelling_progress(MODE).audit_drawn == 40
    project.add_label(MODE, last, "skip")
    continue_audits(project, 0)  # as a second labeller's save would
    assert len(project.next_to_label(MODE, "audit", count=100)) == 40
    assert project.estimate(JUDGE, "live").audit.look == 2


def test_a_returned_sheet_draws_the_next_round(sqlite_project, tmp_path):
    truth, sheet = standard_example(sqlite_project), tmp_path / "round.csv"
    sqlite_project.audit(JUDGE, "live", decide=TRUE_RATE, out=sheet)
    with sheet.open(encoding="utf-8-sig") as file:
        rows = [row | {"label": truth[row["id"]], "reason": "A reason."} for row in csv.DictReader(file)]
    with sheet.open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    sqlite_project.import_file(sheet, mode=MODE, label="label")
    assert sqlite_project.estimate(JUDGE, "live").audit.waiting == 40


def test_a_new_limit_keeps_the_interval_and_the_error_spent(sqlite_project):
    truth = standard_example(sqlite_project)
    *_, easy = until_decided(sqlite_project, truth, 0.5)
    assert (easy.decision, len(easy.ids)) == (AuditDecision.ABOVE, 40)
    hard = sqlite_project.audit(JUDGE, "live", decide=0.9)
    assert (hard.decision, len(hard.ids)) == (None, 80)
    assert hard.result.pass_rate.low == easy.result.pass_rate.low
    assert hard.result.audit.errors == pytest.approx([0.004, 0.00506])


def test_top_ups_by_hand_spend_the_same_error(project):
    truth = standard_example(project)
    label_draws(project, project.audit(JUDGE, "live", labels=50), truth)
    by_hand = project.estimate(JUDGE, "live").pass_rate
    second = project.audit(JUDGE, "live", decide=TRUE_RATE)
    assert (len(second.ids), second.result.pass_rate) == (80, by_hand)
    errors = project.audit(JUDGE, "live", labels=81).result.audit.errors  # abandons the second look
    assert errors == pytest.approx([0.025, 0.025 * 0.11, 0.025 * 0.89 * 0.15])


def test_no_series_of_looks_spends_more_than_the_error():
    errors = []
    for look in range(1, 6):
        errors.append(error_outside_rounds(errors))
        assert 1 - 2 * errors[-1] == pytest.approx(confidence_at_look(look))
    for start in ([], errors):
        spent = list(start)
        for labels in range(40, 2000, 20):
            spent.append(error_in_rounds(spent, labels, 10_000))
        assert min(spent) > 0
        assert sum(spent) < ERROR


def test_skips_are_bounded_and_too_many_hold_the_rounds_up(sqlite_project):
    truth = standard_example(sqlite_project)
    first = sqlite_project.audit(JUDGE, "live", decide=0.6)
    add_labels(sqlite_project, MODE, dict.fromkeys(first.ids[:25], "skip"))
    add_labels(sqlite_project, MODE, {id_: truth[id_] for id_ in first.ids[25:]})
    held = sqlite_project.audit(JUDGE, "live", decide=0.6)
    assert (held.decision, len(held.ids), len(held.unlabelled_ids)) == (None, 40, 25)
    assert "Too many draws were skipped" in words(held)
    assert not passes(sqlite_project, 0.6)
    add_labels(sqlite_project, MODE, {id_: truth[id_] for id_ in first.ids[1:25]})
    done = sqlite_project.audit(JUDGE, "live", decide=0.6)
    assert (done.decision, done.result.audit.skipped, done.unlabelled_ids) == (AuditDecision.ABOVE, 1, [])
    assert passes(sqlite_project, 0.6)


def test_a_small_batch_ends_with_all_of_its_traces(sqlite_project):
    standard_example(sqlite_project)
    truth = add_batch(sqlite_project, "small", (8, 1, 46, 5))
    rounds = list(until_decided(sqlite_project, truth, 0.85, "small"))
    assert [len(drawn.ids) for drawn in rounds] == [40, 60, 60]
    assert rounds[-1].decision is AuditDecision.TOO_NEAR


def test_late_traces_open_the_decision_again(sqlite_project):
    truth = standard_example(sqlite_project)
    assert list(until_decided(sqlite_project, truth, 0.75))[-1].decision is AuditDecision.ABOVE
    late = {f"late-{at}": "fail" for at in range(1500)}
    add_traces(sqlite_project, "live", made_up(late))
    assert sqlite_project.audit(JUDGE, "live").decision is None
    assert list(until_decided(sqlite_project, truth | late, 0.75))[-1].decision is AuditDecision.BELOW


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decide": 85}, "0.85 is 85%"),
        ({"decide": 0}, "0.85 is 85%"),
        ({"decide": float("nan")}, "0.85 is 85%"),
        ({"decide": 0.85, "labels": 100}, "sizes its own rounds"),
    ],
)
def test_a_bad_limit_draws_nothing(sqlite_project, options, message):
    standard_example(sqlite_project)
    with pytest.raises(WorkbenchError, match=message):
        sqlite_project.audit(JUDGE, "live", **options)
    assert sqlite_project.estimate(JUDGE, "live").audit is None
