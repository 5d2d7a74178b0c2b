import pytest

from benchmarks.pooled_rates import WORLDS, play
from tests.support.projects import add_labels, add_traces, made_up
from tests.support.rates import JUDGE, MODE, add_batch, add_test_split, label_draws, standard_example
from workbench import Verdict, WorkbenchError
from workbench.core.verdicts import Outcome
from workbench.reports.trends import trend_section
from workbench.store.data import traces
from workbench.store.judges import judge_versions, outcomes
from workbench.store.labelling import modes

USUAL = (36, 4, 331, 29)  # 400 traces, of which 90% are good, judged as in the test split
WEEK = {"since": "2001-01-01", "until": "2001-01-07"}


def on(*days, **fields):
    """Date the traces on these days of January 2001, in turn. None is no time."""

    def change(trace, _):
        day = days[int(trace.id.split("-")[1]) % len(days)]
        return trace._replace(time=f"2001-01-{day:02}T23:59:59+00:00" if day else "", **fields)

    return change


def ends(result):
    return pytest.approx((result.pass_rate.value, result.pass_rate.low, result.pass_rate.high))


def copy_into(project, batch, ids):
    with project.read() as db:
        stored = traces.by_id(db, ids)
    add_traces(project, batch, stored.values())


@pytest.fixture
def validated(sqlite_project):
    add_test_split(sqlite_project, change=on(2, model="assistant-1"))
    sqlite_project.validate(JUDGE)
    return sqlite_project


def test_a_pool_is_the_batch_of_its_traces_with_each_counted_once(project):
    standard_example(project)
    monday, both = add_batch(project, "mon", USUAL, on(1)), add_batch(project, "both", USUAL, on(7, 8))
    copy_into(project, "again", list(monday)[:100])
    pooled = project.estimate(JUDGE, ["mon", "both", "again", "mon"])
    ranged = project.estimate(JUDGE, **WEEK)
    assert (pooled.size, ranged.size, ranged.pooled.undated_batches_left_out) == (800, 600, ["live"])
    copy_into(project, "all", [*monday, *both])
    copy_into(project, "week", [*monday, *list(both)[::2]])
    for result, name in ((pooled, "all"), (ranged, "week")):
        assert ends(result).expected == ends(project.estimate(JUDGE, name))
    assert project.estimate(JUDGE, "both", since="2001-01-08").size == 200


def test_traces_with_no_time_are_bounded_until_they_dominate(validated):
    add_batch(validated, "few", USUAL, on(*[1] * 19, None))
    add_batch(validated, "half", USUAL, on(1, None))
    few = validated.estimate(JUDGE, "few", **WEEK)
    assert (few.size, few.pooled.undated) == (380, 20)
    assert few.pass_rate.low == pytest.approx(0.95 * few.corrected.low)
    assert "With no time, 200 traces" in validated.estimate(JUDGE, "half", **WEEK).pass_rate.reason
    add_batch(validated, "none", USUAL)
    assert validated.estimate(JUDGE, ["few", "none"], **WEEK).headline is None
    assert validated.estimate(JUDGE, since="2001-01-01").pooled.undated == 620
    with pytest.raises(WorkbenchError, match="'none' have no times"):
        validated.estimate(JUDGE, "none", **WEEK)


def test_two_versions_are_never_corrected_with_one_validation(validated):
    add_batch(validated, "mon", USUAL, on(1))
    add_traces(validated, "tue", made_up(["a", "b"]))
    with validated.write() as db:
        second = judge_versions.save(db, JUDGE, modes.named(db, MODE), "x", {"model": "recorded:x"}, "owner")
        outcomes.save(db, second, dict.fromkeys("ab", Outcome(Verdict.PASS)))
    assert "missing in 'tue'" in validated.estimate(JUDGE, ["mon", "tue"]).pass_rate.reason


def test_a_pool_does_not_water_down_what_speaks_against_one_batch(validated):
    add_batch(validated, "mon", USUAL, on(1, model="assistant-1"))
    add_batch(validated, "tue", (2, 0, 17, 1), on(2, model="assistant-2"))
    assert "In 'tue': 100% of the traces" in validated.estimate(JUDGE, **WEEK).pass_rate.reason


def test_an_audit_that_contradicts_is_never_set_aside(project):
    standard_example(project)
    truth = add_batch(project, "drifted", (36, 160, 175, 29), on(1, 8))
    other = add_batch(project, "other", USUAL, on(2))
    label_draws(project, project.audit(JUDGE, "drifted", labels=120), truth)
    assert project.estimate(JUDGE, ["drifted", "other"]).headline is None
    cut = project.estimate(JUDGE, "drifted", **WEEK)
    assert (cut.headline, cut.pooled.contradicted) == ("audited", ["drifted"])
    assert cut.pass_rate.low < 0.51 < cut.pass_rate.high < cut.corrected.low
    label_draws(project, project.audit(JUDGE, "other", labels=120), other)
    copy_into(project, "again", list(truth)[:300])
    label_draws(project, project.audit(JUDGE, "again", labels=40), truth)
    both = project.estimate(JUDGE, ["drifted", "other", "again"])
    assert (both.headline, both.size, both.pass_rate.n) == ("audited", 800, 240)
    assert both.pass_rate.low < (204 + 360) / 800 < both.pass_rate.high


def test_days_that_an_audit_never_sampled_get_no_rate_from_it(validated):
    truth = add_batch(validated, "grows", USUAL, on(1))
    label_draws(validated, validated.audit(JUDGE, "grows", labels=60), truth)
    copy_into(validated, "grows", add_batch(validated, "late", (2, 0, 17, 1), on(8)))
    assert validated.estimate(JUDGE, "grows", **WEEK).headline == "audited"
    assert validated.estimate(JUDGE, "grows", since="2001-01-08").next_step == "Top up the audit"


def test_a_range_gives_no_test_verdict_away(validated):
    add_batch(validated, "mon", USUAL, on(1))
    copy_into(validated, "mon", ["labelled-0"])
    tally = validated.estimate(JUDGE, "mon", since="2001-01-02").tally
    assert (tally.size, tally.passed, tally.flagged) == (1, 0, 0)


def test_a_gate_and_a_report_take_a_pool_and_the_gate_pays_for_top_ups(validated):
    for name in ("mon", "tue"):
        truth = add_batch(validated, name, USUAL, on(1))
        label_draws(validated, validated.audit(JUDGE, name, labels=40), truth)
    assert validated.gate(JUDGE, **WEEK, min_pass_rate=validated.estimate(JUDGE, **WEEK).pass_rate.low)
    drawn = validated.audit(JUDGE, "tue", labels=80)
    add_labels(validated, MODE, {id_: truth[id_] for id_ in drawn.unlabelled_ids})
    rate = validated.report(JUDGE, **WEEK).pass_rate.pass_rate
    assert not validated.gate(JUDGE, batch=["mon", "tue"], min_pass_rate=rate.low)
    with pytest.raises(WorkbenchError, match="not with a pool"):
        validated.gate(JUDGE, **WEEK, baseline="mon")


def test_a_trend_by_week_keeps_batches_with_no_times_apart(project):
    standard_example(project)
    add_batch(project, "later", USUAL, on(7, 8))
    add_batch(project, "mon", USUAL, on(1))
    first, second, imported = weeks = project.trend(JUDGE, by="week")
    assert (first.batch, first.size, second.day, second.size) == (
        "Week of 2001-01-01",
        600,
        "2001-01-08",
        200,
    )
    assert (imported.size, imported.is_dated_by_import) == (2000, True)
    assert first.pass_rate == project.estimate(JUDGE, **WEEK).pass_rate
    assert "Monday to Sunday" in trend_section(weeks).blocks[-1].text


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({}, "Name a batch"),
        ({"since": "last week"}, "is not a day"),
        ({"since": "2001-02-01", "until": "2001-01-01"}, "comes after"),
        ({"since": "2001-02-01"}, "No trace of a production batch"),
        ({"batch": ["labelled", "nope"]}, "nope"),
    ],
)
def test_a_choice_that_makes_no_pool_is_refused(validated, choice, message):
    with pytest.raises(WorkbenchError, match=message):
        validated.estimate(JUDGE, **choice)


@pytest.mark.parametrize("world", WORLDS)
def test_a_weekly_headline_holds_its_truth(world):
    """At 95% coverage, a world would miss twice in three runs less than once in a hundred seeds."""
    results = [play(world, seed) for seed in range(3)]
    assert sum(result.holds_truth for result in results) >= 2
