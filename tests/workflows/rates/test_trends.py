import pytest

from tests.support.projects import add_traces, made_up
from tests.support.rates import JUDGE, MODE, add_batch, add_test_split, label_draws, standard_example
from workbench import Verdict, WorkbenchError
from workbench.core.verdicts import Outcome
from workbench.reports.trends import trend_section
from workbench.store.judges import judge_versions, outcomes
from workbench.store.labelling import modes
from workbench.workflows.rates import slicing
from workbench.workflows.rates.differences import compare_batches
from workbench.workflows.rates.slicing import slice_fields, slices
from workbench.workflows.rates.trends import trend


def described(trace, label):
    at = int(trace.id.split("-")[1])
    metadata = {"desk": "returns" if label == "fail" or at % 4 == 0 else "sales", "ticket": at}
    return trace._replace(time=f"2026-{at % 2 + 1:02}-{at % 27 + 1:02}T09:00:00+00:00", metadata=metadata)


def test_the_trend_marks_a_new_version_and_does_not_correct_it_with_the_old_validation(project):
    standard_example(project)
    add_traces(project, "next", made_up(["a", "b"]))
    add_traces(project, "unjudged", made_up(["c"]))
    with project.write() as db:
        second = judge_versions.save(
            db, JUDGE, modes.named(db, MODE), "other", {"model": "recorded:other"}, "owner"
        )
        outcomes.save(db, second, dict.fromkeys("ab", Outcome(Verdict.PASS)))
    found = trend(project, JUDGE)
    assert [(each.batch, each.version, each.headline) for each in found] == [
        ("live", 1, "corrected"),
        ("next", 2, None),
    ]
    assert [row[1] for row in trend_section(found).blocks[1].rows] == ["1", "2 (changed)"]


@pytest.mark.parametrize(
    ("flagged", "finding"), [(380, "worse"), (310, "no clear difference"), (220, "better")]
)
def test_two_batches(sqlite_project, flagged, finding):
    standard_example(sqlite_project)
    add_batch(sqlite_project, "next", (flagged, 0, 2000 - flagged, 0))
    found = compare_batches(sqlite_project, JUDGE, "next", "live")
    assert found.finding == finding
    assert found.change.value == pytest.approx((300 - flagged) / 2000 / 0.82)


def test_slices_by_field_and_by_date(project):
    standard_example(project)
    truth = add_batch(project, "rich", (90, 10, 828, 72), described)
    assert slice_fields(project, "rich") == ["date", "desk"]
    sales, returns = slices(project, JUDGE, "rich", "desk").slices
    assert (sales.name, sales.traces, sales.observed.value, returns.traces) == ("sales", 675, 0.92, 325)
    assert "only from labels on its own traces" in returns.pass_rate.reason
    label_draws(project, project.audit(JUDGE, "rich", labels=300), truth)
    sales, returns = slices(project, JUDGE, "rich", "desk").slices
    assert returns.pass_rate.low < 225 / 325 < returns.pass_rate.high < sales.pass_rate.low
    weeks = slices(project, JUDGE, "rich", "date").slices
    assert (weeks[0].name, len(weeks), sum(week.traces for week in weeks)) == ("Week of 2025-12-29", 9, 1000)
    assert slices(project, JUDGE, "rich", "ticket").slices[-1].traces == 988
    with pytest.raises(WorkbenchError, match="'date', 'desk', 'ticket'"):
        slices(project, JUDGE, "rich", "region")


def test_days_with_a_few_traces_each_become_longer_periods(sqlite_project):
    standard_example(sqlite_project)
    add_batch(sqlite_project, "thin", (2, 0, 20, 2), described)
    assert [each.name for each in slices(sqlite_project, JUDGE, "thin", "date").slices] == [
        "2026-01",
        "2026-02",
    ]


def test_slices_of_a_large_batch_count_only_their_sample(sqlite_project, monkeypatch):
    monkeypatch.setattr(slicing, "SLICE_SAMPLE", 200)
    standard_example(sqlite_project)
    add_batch(sqlite_project, "rich", (90, 10, 828, 72), described)
    found = slices(sqlite_project, JUDGE, "rich", "desk")
    assert (sum(each.observed.n for each in found.slices), found.size) == (200, 1000)


def test_a_judge_at_chance_fails_the_gate_and_a_failed_gate_is_false(project):
    add_test_split(project, (15, 15, 25, 25))
    project.validate(JUDGE)
    found = project.gate(JUDGE)
    assert not found
    assert "not shown to beat chance" in found.checks[0].reason


def test_the_trend_and_the_batch_before_go_by_the_traces_times(project):
    standard_example(project)
    for name, month in (("march", 3), ("january", 1), ("february", 2)):
        time = f"2001-0{month}-15T09:00:00+00:00"
        add_batch(project, name, (9, 1, 83, 7), lambda trace, _, time=time: trace._replace(time=time))
    found = trend(project, JUDGE)
    assert [rate.batch for rate in found] == ["january", "february", "march", "live"]
    assert [rate.is_dated_by_import for rate in found] == [False, False, False, True]
    assert found[0].day == "2001-01-15"
    assert "import stands in" in trend_section(found).blocks[-1].text
    assert project.report(JUDGE, "march").against_baseline.baseline.batch == "february"


def test_batches_of_the_same_times_keep_the_order_of_their_import(sqlite_project):
    standard_example(sqlite_project)
    names = [f"run{n}" for n in range(6)]
    for name in names:
        add_batch(sqlite_project, name, (18, 2, 166, 14), described)
    assert [rate.batch for rate in trend(sqlite_project, JUDGE)][:6] == names
