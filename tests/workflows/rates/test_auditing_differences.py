import csv

import pytest

from tests.support.projects import add_labels, add_traces, add_verdicts, assign_parts, parts_of
from tests.support.rates import JUDGE, MODE, add_batch, label_draws
from tests.support.releases import add_release, add_releases, validated
from workbench import Project, Undefined, WorkbenchError
from workbench.calibration.pair_strata import PairStratum
from workbench.core.labels import Part, Queue
from workbench.core.plain import jsonable
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict
from workbench.reports.paired_audit import paired_audit_blocks
from workbench.reports.scorecard import mode_blocks
from workbench.reports.text import as_text


def truth_of(before, after):
    """Takes each task's true label in the two releases."""
    sides = {"before": before, "after": after}
    return {f"t{at}@{name}": label for name, labels in sides.items() for at, label in enumerate(labels)}


def unseen_drop(project, tasks=400):
    """A quarter of the tasks broke, and the judge passes every answer but a few."""
    validated(project)
    add_releases(project, passing=tasks - 40, failing=40)
    rest = ["pass"] * (tasks * 3 // 4 - 40) + ["fail"] * 40
    return truth_of(["pass"] * (tasks // 4) + rest, ["fail"] * (tasks // 4) + rest)


def no_change(project):
    validated(project)
    add_releases(project, passing=360, failing=40)
    return truth_of(*[["pass"] * 360 + ["fail"] * 40] * 2)


def draw(project, **options):
    return project.audit(JUDGE, "after", baseline="before", **options)


def compare(project):
    return project.compare_batches(JUDGE, "after", "before")


def gate(project, **options):
    return project.gate(JUDGE, batch="after", baseline="before", **options)


def test_the_audit_finds_a_drop_that_the_judge_misses(project):
    truth = unseen_drop(project)
    drawn = draw(project, labels=120)
    assert {offer.trace.id for offer in project.next_to_label(MODE, "audit", count=200)} == set(drawn.ids)
    assert (len(drawn.ids), len({id_.split("@")[0] for id_ in drawn.ids})) == (120, 60)
    assert (drawn.result.audited, drawn.result.audit.waiting) == (False, 120)
    label_draws(project, drawn, truth)
    result = compare(project)
    assert (result.audited, result.finding, result.change.n) == (True, "worse", 120)
    assert result.change.low < -0.25 < result.change.high
    assert "by the audit" in jsonable(gate(project))["reasons"][0]
    backwards = project.compare_batches(JUDGE, "before", "after")
    assert (backwards.finding, backwards.change.value) == ("better", -result.change.value)
    assert project.audit(JUDGE, "before", baseline="after", labels=120).ids == drawn.ids


@pytest.mark.parametrize("deleted", ["before", "after"])
def test_a_drop_that_the_judge_missed_refutes_its_validation_for_good(project, deleted):
    truth = unseen_drop(project)
    add_release(project, "next", ["pass"] * 360 + ["fail"] * 40)
    drawn = draw(project, labels=120)
    assert project.gate(JUDGE, batch="after", min_pass_rate=0.8).passed
    label_draws(project, drawn, truth)
    assert not project.gate(JUDGE, batch="after", min_pass_rate=0.8).passed  # its true rate is 65%
    assert "The audit of 'after' against 'before' shows" in project.estimate(JUDGE, "next").pass_rate.reason
    project.delete_batch(deleted)
    assert "An audit that is now deleted" in project.estimate(JUDGE, "next").pass_rate.reason


def test_a_drop_that_the_judge_saw_leaves_its_validation_standing(sqlite_project):
    validated(sqlite_project)
    add_releases(sqlite_project, broke=100, passing=260, failing=40)
    truth = truth_of(["pass"] * 360 + ["fail"] * 40, ["fail"] * 100 + ["pass"] * 260 + ["fail"] * 40)
    label_draws(sqlite_project, draw(sqlite_project, labels=120), truth)
    assert (compare(sqlite_project).finding, sqlite_project.gate(JUDGE).passed) == ("worse", True)
    card = sqlite_project.overview("after", baseline="before")
    assert "Experts found that" in as_text(mode_blocks(card, card.modes[0]))


def is_refuted(project, judge=JUDGE):
    return bool(project.validation_of(judge).refuted)


def add_twin(project, verdicts):
    """Validate a second judge that agrees with the first on test. It guides no audit."""
    on_test = ["fail"] * 57 + ["pass"] * (3 + 98) + ["fail"] * 2
    add_verdicts(project, MODE, "twin", {f"labelled-{at}": v for at, v in enumerate(on_test)} | verdicts)
    project.validate("twin")


def test_a_refutation_outlasts_later_traces_and_holds_for_other_versions(sqlite_project):
    project, truth = sqlite_project, unseen_drop(sqlite_project)
    label_draws(project, draw(project, labels=120), truth)
    add_twin(project, truth_of(*[["pass"] * 360 + ["fail"] * 40] * 2))
    assert is_refuted(project, "twin")
    add_release(project, "after", ["pass"] * 150, first=400)
    assert is_refuted(project) and is_refuted(project, "twin")
    with pytest.raises(WorkbenchError, match="The audit of 'after' follows the verdicts of 'judge'"):
        project.remove_judge(JUDGE)


def test_tasks_in_one_batch_only_do_not_hide_a_missed_drop(sqlite_project):
    truth = unseen_drop(sqlite_project)
    add_release(sqlite_project, "after", ["pass"] * 150, first=400)
    label_draws(sqlite_project, draw(sqlite_project, labels=120), truth)
    assert is_refuted(sqlite_project)


def test_more_trials_of_the_hard_tasks_refute_no_faultless_judge(sqlite_project):
    project, truth = sqlite_project, {}
    validated(project)
    for batch, hard_trials in (("before", 1), ("after", 5)):
        trials = [(task, n) for task in range(200) for n in range(hard_trials if task < 40 else 1)]
        traces = [Trace(f"{batch}-{task}-{n}", f"Task {task}?", f"Try {n}, {batch}") for task, n in trials]
        add_traces(project, batch, traces)
        truth |= {t.id: "fail" if task < 40 else "pass" for t, (task, _) in zip(traces, trials, strict=True)}
    add_verdicts(project, MODE, JUDGE, truth)
    add_twin(project, truth)
    label_draws(project, draw(project, labels=200), truth)
    assert (compare(project).change.value, is_refuted(project), is_refuted(project, "twin")) == (
        0,
        False,
        False,
    )


def test_identical_answers_are_never_drawn(sqlite_project):
    validated(sqlite_project)
    add_releases(sqlite_project, broke=6, fixed=2, passing=92, reworded=False)
    drawn = draw(sqlite_project, labels=100)
    assert {id_.split("@")[0] for id_ in drawn.ids} == {f"t{at}" for at in range(8)}
    label_draws(sqlite_project, drawn, truth_of(["pass"] * 7 + ["fail"], ["fail"] * 5 + ["pass"] * 3))
    result = compare(sqlite_project)
    assert result.change.value == pytest.approx(-0.04)
    assert [counts[:2] + counts[-2:] for counts in result.audit.strata] == [
        (PairStratum.BROKE, 6, 5, 0),
        (PairStratum.FIXED, 2, 0, 1),
    ]
    assert gate(sqlite_project, max_drop=0.06).needed.of == "tasks"


def test_an_unchanged_release_has_nothing_to_label(sqlite_project):
    validated(sqlite_project)
    add_releases(sqlite_project, passing=90, failing=10, reworded=False)
    drawn = draw(sqlite_project, labels=100)
    assert (drawn.ids, drawn.result.audit) == ([], None)
    assert gate(sqlite_project).passed


def test_a_sheet_does_not_say_which_release_an_answer_is_from(project, tmp_path):
    validated(project)
    add_releases(project, broke=12, passing=88, reworded=False)
    sheet = tmp_path / "pairs.csv"
    draw(project, labels=24, out=sheet)
    text = sheet.read_text(encoding="utf-8-sig")
    assert "before" not in text and "after" not in text
    rows = [row | {"label": row["answer"].split()[1]} for row in csv.DictReader(text.splitlines())]
    assert [row["label"] for row in rows] not in (["pass", "fail"] * 12, ["pass"] * 12 + ["fail"] * 12)
    with sheet.open("w", newline="") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    assert project.import_file(sheet, label="label").labels == 24
    assert compare(project).change.value == pytest.approx(-0.12)


def test_a_top_up_keeps_every_draw_and_has_its_price(sqlite_project, tmp_path):
    truth = no_change(sqlite_project)
    draw(sqlite_project, labels=20)
    first = draw(sqlite_project, labels=40)  # before any label, so it is no new look
    label_draws(sqlite_project, first, truth)
    before, undecided = compare(sqlite_project), gate(sqlite_project)
    assert (before.audit.look, undecided.passed, undecided.needed.of) == (1, False, "labels")
    labels = 40 + undecided.needed.more
    more = draw(sqlite_project, labels=labels)
    assert set(more.ids) - set(more.unlabelled_ids) == set(first.ids)
    assert more.result.change == before.change
    label_draws(sqlite_project, more, truth)
    assert gate(sqlite_project).passed
    at_once = Project(tmp_path / "at once")
    no_change(at_once)
    label_draws(at_once, draw(at_once, labels=labels), truth)
    assert compare(sqlite_project).change.width > 1.1 * compare(at_once).change.width


def test_a_width_sizes_the_audit(sqlite_project):
    truth = unseen_drop(sqlite_project)
    label_draws(sqlite_project, draw(sqlite_project, labels=80), truth)
    label_draws(sqlite_project, draw(sqlite_project, width=0.16), truth)
    assert compare(sqlite_project).change.width == pytest.approx(0.16, rel=0.2)
    with pytest.raises(WorkbenchError, match="cannot reach a width"):
        draw(sqlite_project, width=0.01)


def test_skipping_the_failures_cannot_hide_a_drop(sqlite_project):
    truth = unseen_drop(sqlite_project)
    drawn = draw(sqlite_project, labels=160)
    add_labels(sqlite_project, MODE, {id_: truth[id_].replace("fail", "skip") for id_ in drawn.ids})
    result = compare(sqlite_project)
    assert result.audited and result.audit.skipped > 20
    assert result.bounds.low < -0.25
    assert not gate(sqlite_project).passed


def test_unmatched_and_late_tasks_are_bounded(sqlite_project):
    validated(sqlite_project)
    add_release(sqlite_project, "before", ["pass"] * 100)
    add_release(sqlite_project, "after", ["pass"] * 80)
    truth = truth_of(["pass"] * 100, ["pass"] * 100)
    label_draws(sqlite_project, draw(sqlite_project, labels=200), truth)
    result = compare(sqlite_project)
    assert isinstance(result.change, Undefined)
    assert result.bounds.low < -0.2 < 0.2 < result.bounds.high
    add_release(sqlite_project, "after", ["pass"] * 20, first=80)
    assert compare(sqlite_project).audit.late == 20
    assert not gate(sqlite_project).passed
    label_draws(sqlite_project, draw(sqlite_project, labels=200), truth)
    assert gate(sqlite_project).passed


def test_trials_of_one_task_count_as_one(sqlite_project):
    validated(sqlite_project)
    truth = {}
    for name, trials in (("before", 3), ("after", 6)):
        traces = [
            Trace(
                f"{name} {task} {trial}", f"Task {task}?", f"Answer {trial} of {name}", metadata={"n": task}
            )
            for task in range(20)
            for trial in range(trials)
        ]
        add_traces(sqlite_project, name, traces)
        add_verdicts(sqlite_project, MODE, JUDGE, {trace.id: "pass" for trace in traces})
        truth |= {t.id: "fail" if name == "after" and t.metadata["n"] < 3 else "pass" for t in traces}
    label_draws(sqlite_project, draw(sqlite_project, labels=120), truth)
    result = compare(sqlite_project)
    assert result.change.value == pytest.approx(-0.15)
    assert result.change.width > 0.3  # as for 3 of 20; 9 of 60 would give 0.19


def test_test_traces_stay_sealed(sqlite_project):
    validated(sqlite_project)
    add_releases(sqlite_project, broke=10, passing=20)
    truth = truth_of(["pass"] * 30, ["fail"] * 10 + ["pass"] * 20)
    sealed = ["t0@after", "t1@after", "t20@after"]
    add_labels(sqlite_project, MODE, {id_: truth[id_] for id_ in sealed})
    with sqlite_project.write() as db:
        assign_parts(db, MODE, dict.fromkeys(sealed, Part.TEST))
    openings = len(sqlite_project.openings_of_test(MODE))
    drawn = draw(sqlite_project, labels=60)
    assert set(drawn.ids) == truth.keys() - sealed
    assert len(sqlite_project.openings_of_test(MODE)) == openings + 1
    label_draws(sqlite_project, drawn, truth)
    result = compare(sqlite_project)
    assert result.change.value == pytest.approx(-1 / 3)
    assert result.audit.strata[-1] == (PairStratum.TEST, 3, 3, 3, None, None)
    with sqlite_project.write() as db:
        assign_parts(db, MODE, {"t2@after": Part.TEST})
    result = compare(sqlite_project)
    assert jsonable(result)["audit"]["strata"] == []
    assert "Broke" not in as_text(paired_audit_blocks(result.audit))


def test_its_labels_bias_neither_the_validation_nor_a_batchs_own_audit(sqlite_project, tmp_path):
    other = Project(tmp_path / "other")
    for project in (sqlite_project, other):
        validated(project)
        add_releases(project, broke=40, fixed=20, passing=340)
    truth = truth_of(["pass"] * 40 + ["fail"] * 20 + ["pass"] * 340, ["fail"] * 40 + ["pass"] * 360)
    for id_ in draw(sqlite_project, labels=60).ids:
        assert sqlite_project.add_label(MODE, id_, truth[id_], "A reason.").queue is Queue.AUDIT
    before = parts_of(sqlite_project, MODE)
    sqlite_project.split(MODE)
    after = parts_of(sqlite_project, MODE)
    placed = {after[id_] for id_ in after.keys() - before.keys()}
    assert placed and Part.TEST not in placed
    for project in (sqlite_project, other):
        label_draws(project, project.audit(JUDGE, "after", labels=80), truth)
    assert sqlite_project.estimate(JUDGE, "after").pass_rate == other.estimate(JUDGE, "after").pass_rate


def test_the_gate_needs_no_pass_rate_where_the_difference_is_audited(sqlite_project):
    validated(sqlite_project)
    add_release(sqlite_project, "before", ["pass"] * 300)
    add_release(sqlite_project, "after", ["pass"] * 200 + [NoVerdict(Cause.UNPARSED)] * 100)
    label_draws(sqlite_project, draw(sqlite_project, labels=120), truth_of(*[["pass"] * 300] * 2))
    assert compare(sqlite_project).batch.headline is None
    assert gate(sqlite_project).passed
    assert not gate(sqlite_project, min_pass_rate=0.5).passed


def test_it_goes_with_either_batch(project):
    no_change(project)
    draw(project, labels=20)
    assert project.mode_dependants(MODE).audits == ["after against before"]
    project.delete_batch("before")
    assert project.mode_dependants(MODE).audits == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": "before"}, "no audit yet"),
        ({"baseline": "after", "labels": 40}, "the batch itself"),
        ({"baseline": "before", "decide": 0.85}, "one batch's pass rate"),
        ({"baseline": "other", "labels": 40}, "not runs of the same tasks"),
        ({"baseline": "unjudged", "labels": 40}, "no verdict on 'unjudged'"),
    ],
)
def test_a_bad_request_draws_nothing(sqlite_project, options, message):
    validated(sqlite_project)
    add_releases(sqlite_project, passing=20)
    add_batch(sqlite_project, "other", (2, 0, 18, 0))
    add_traces(sqlite_project, "unjudged", [Trace(f"u{at}", f"Task {at}?", "No") for at in range(20)])
    with pytest.raises(WorkbenchError, match=message):
        sqlite_project.audit(JUDGE, "after", **options)
    assert sqlite_project.labelling_progress(MODE).audit_drawn == 0


@pytest.mark.parametrize("reworded", [False, True])
def test_whoever_has_read_the_first_broken_tasks_can_still_audit_alone(sqlite_project, reworded):
    project = sqlite_project
    validated(project)
    add_releases(project, broke=12, passing=78, failing=10, reworded=reworded)
    truth = truth_of(["pass"] * 90 + ["fail"] * 10, ["fail"] * 12 + ["pass"] * 78 + ["fail"] * 10)
    read = {task.after.trace.id for task in project.changed_tasks(compare(project), size=5).tasks}
    earlier = set()
    for labels in (40, 190):
        drawn = draw(project, labels=labels)
        assert len(drawn.ids) == (labels if reworded else 14)
        assert earlier <= set(drawn.ids) and read.isdisjoint(drawn.ids)
        earlier = set(drawn.ids)
        for id_ in drawn.unlabelled_ids:
            project.add_label(MODE, id_, truth[id_], "It breaks the policy.")
        read |= {task.after.trace.id for task in project.changed_tasks(compare(project), size=5).tasks}
    difference = compare(project)
    assert (difference.audited, difference.finding, difference.audit.skipped) == (True, "worse", 0)
    assert difference.change.value == pytest.approx(-0.12)
