import pytest

from tests.support.projects import add_labels, add_traces, add_verdicts
from tests.support.rates import JUDGE, MODE, add_batch
from tests.support.releases import add_release, add_releases, validated
from workbench import Undefined, WorkbenchError
from workbench.core.plain import jsonable
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict
from workbench.store.rates import task_pairs

USUAL = ["pass"] * 85 + ["fail"] * 15


@pytest.fixture
def team(sqlite_project):
    validated(sqlite_project)
    return sqlite_project


def gated(project, **options):
    return project.gate(JUDGE, batch="after", baseline="before", **options)


def test_twelve_broken_and_none_fixed_of_a_hundred_fails(project):
    validated(project)
    add_releases(project, broke=12, passing=73, failing=15)
    gate = gated(project, max_drop=1)
    data = jsonable(gate)["difference"]
    assert not gate
    assert (data["paired"], data["broke"], data["fixed"], data["finding"]) == (True, 12, 0, "worse")
    assert data["change"]["value"] == pytest.approx(-0.12 / 0.93)
    assert "12 of 100 tasks broke and 0 were fixed" in gate.checks[-1].reason


@pytest.mark.parametrize("reworded", [False, True])
def test_an_unchanged_release_passes(team, reworded):
    add_releases(team, passing=85, failing=15, reworded=reworded)
    assert gated(team)
    assert not gated(team, max_drop=0.02)


@pytest.mark.parametrize("reworded", [False, True])
def test_four_traces_do_not_pass_until_the_tasks_asked_for_are_added(team, reworded):
    add_releases(team, passing=3, failing=1, reworded=reworded)
    gate = gated(team)
    assert not gate
    assert f"not ruled out. About {gate.needed.more} more tasks" in gate.checks[-1].reason
    for first, count, passes in ((4, gate.needed.more - 2, False), (50, 2, True)):
        for name in ("before", "after"):
            add_release(team, name, (USUAL[::5] * 3)[:count], reworded=reworded, first=first)
        assert gated(team).passed == passes


def test_the_judges_flips_on_identical_answers_are_no_change(team):
    add_releases(team, passing=85, failing=15, reworded=False)
    add_verdicts(team, MODE, JUDGE, {f"t{at}@after": "fail" for at in range(12)})
    gate = gated(team)
    assert gate
    assert (gate.difference.broke, gate.difference.change.value) == (0, 0)
    assert gate.difference.tasks.judge_flips == 12


def test_many_trials_of_four_tasks_are_four_tasks(team):
    for name in ("before", "after"):
        trials = [Trace(f"{name}{at}", f"Task {at % 4}?", f"Try {at} of {name}") for at in range(100)]
        add_traces(team, name, trials)
        is_broken = [at % 4 == 0 or (name == "after" and at % 4 == 1) for at in range(100)]
        verdicts = ["fail" if broken else "pass" for broken in is_broken]
        add_verdicts(team, MODE, JUDGE, {t.id: v for t, v in zip(trials, verdicts, strict=True)})
    gate = gated(team)
    assert not gate
    assert (gate.difference.broke, gate.difference.change.n) == (1, 4)
    assert gate.difference.finding == "no clear difference"


def test_tasks_that_the_batch_lacks_may_have_broken_and_new_ones_that_pass_have_not(team):
    add_release(team, "before", USUAL, reworded=False)
    add_release(team, "after", USUAL[30:], reworded=False, first=30)
    gate = gated(team)
    assert not gate
    assert isinstance(gate.difference.change, Undefined)
    assert gate.difference.bounds.low < -0.3
    assert "Run the 30 tasks that one batch lacks" in gate.checks[-1].reason
    assert team.gate(JUDGE, batch="before", baseline="after")


def test_missing_verdicts_are_bounded(team):
    add_releases(team, passing=85, failing=15)
    add_verdicts(team, MODE, JUDGE, {f"t{at}@after": NoVerdict(Cause.UNPARSED) for at in range(8)})
    gate = gated(team)
    assert not gate
    assert (gate.difference.tasks.no_verdict, gate.difference.broke) == (8, 0)
    assert gate.difference.bounds.low < -0.1


def test_unknown_tasks_do_not_hide_a_small_drop_in_the_rest(team):
    add_releases(team, broke=20, passing=830, failing=150)
    add_release(team, "after", ["pass"] * 50, first=1000)
    gate = gated(team)
    assert not gate
    assert "The other tasks got worse" in gate.checks[-1].reason


def test_an_audit_of_the_baseline_does_not_fail_an_unchanged_release(team):
    add_releases(team, passing=85, failing=15, reworded=False)
    drawn = team.audit(JUDGE, "before", labels=40).unlabelled_ids
    add_labels(team, MODE, {id_: USUAL[int(id_[1:].partition("@")[0])] for id_ in drawn})
    gate = gated(team)
    assert gate.difference.baseline.headline == "audited"
    assert gate


def test_an_audit_that_finds_what_the_judge_missed_is_not_set_aside_by_the_pairing(team):
    add_releases(team, passing=340, failing=60)
    drawn = team.audit(JUDGE, "after", labels=200).unlabelled_ids
    add_labels(team, MODE, dict.fromkeys(drawn, "fail"))
    gate = gated(team)
    assert gate.difference.broke == 0
    assert not gate.checks[-1].passed


def test_rough_audits_ask_for_labels(team):
    for name in ("before", "after"):
        truth = add_batch(team, name, (285, 15, 1666, 34))
        drawn = team.audit(JUDGE, name, labels=30).unlabelled_ids
        add_labels(team, MODE, {id_: truth[id_] for id_ in drawn})
    gate = gated(team, max_drop=0.05)
    assert not gate
    assert f"About {gate.needed.more:,} more labels" in gate.checks[-1].reason


def test_production_batches_that_share_a_few_questions_are_not_paired_or_read_whole(team, monkeypatch):
    def popular(trace, _):
        at = int(trace.id.partition("-")[2])
        return trace._replace(question=f"Popular {at % 10}") if at % 4 == 0 else trace

    for name in ("before", "after"):
        add_batch(team, name, (570, 30, 3332, 68), popular)
    read, stream = [], task_pairs.in_key_order
    monkeypatch.setattr(task_pairs, "in_key_order", lambda *given: read.append(given[-1]) or stream(*given))
    gate = gated(team)
    assert gate
    assert (gate.difference.paired, gate.difference.broke) == (False, None)
    assert read == [632, 632]


def test_small_production_batches_ask_for_traces(team):
    for name in ("before", "after"):
        add_batch(team, name, (3, 0, 17, 0))
    gate = gated(team)
    assert not gate
    assert gate.needed.of == "traces"
    assert 150 < gate.needed.more < 400


@pytest.mark.parametrize("max_drop", [10, -0.1, float("nan")])
def test_a_drop_is_a_fraction_and_needs_a_baseline(team, max_drop):
    with pytest.raises(WorkbenchError, match="fraction"):
        gated(team, max_drop=max_drop)
    with pytest.raises(WorkbenchError, match="Name the baseline"):
        team.gate(JUDGE, batch="labelled", max_drop=0.1)


def test_an_unchanged_release_passes_where_the_correction_does_not_hold(sqlite_project):
    validated(sqlite_project, (27, 3, 80, 20))
    add_releases(sqlite_project, passing=100, reworded=False)
    gate = gated(sqlite_project)
    assert gate and gate.difference.batch.headline is None
    assert gate.difference.change.low == pytest.approx(0.025 ** (1 / 100) - 1, abs=0.002)
    assert gated(sqlite_project, max_drop=0.02).needed.more == pytest.approx(83, abs=6)
    assert not gated(sqlite_project, min_pass_rate=0.5)
