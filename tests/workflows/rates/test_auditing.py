from itertools import pairwise

import pytest

from tests.support.projects import add_labels, add_traces, add_verdicts, assign_parts, made_up
from tests.support.rates import JUDGE, MODE, add_batch, add_test_split, label_draws, standard_example
from workbench import Project, Undefined, Verdict, WorkbenchError
from workbench.calibration.strata import Stratum
from workbench.core.labels import Part
from workbench.core.plain import jsonable
from workbench.core.verdicts import Outcome
from workbench.reports.pass_rate import summary_blocks
from workbench.reports.text import as_text
from workbench.store.judges import judge_versions, outcomes
from workbench.store.labelling.label_requests import requests
from workbench.workflows.labelling.failure_modes import edit_mode
from workbench.workflows.rates.auditing import audit
from workbench.workflows.rates.estimating import estimate
from workbench.workflows.rates.gating import gate


def sizes(result):
    return {each.stratum: each.size for each in result.audit.strata}


def test_from_draw_to_headline(project):
    truth = standard_example(project)
    drawn = audit(project, JUDGE, "live", labels=160)
    with project.read() as db:
        assert len(db.execute(requests.select()).all()) == len(set(drawn.ids)) == 160
    assert isinstance(drawn.result.audited, Undefined)
    add_labels(project, MODE, {id_: truth[id_] for id_ in drawn.ids[:120]})
    unfinished = estimate(project, JUDGE, "live")
    assert (unfinished.headline, unfinished.audit.waiting) == ("corrected", 40)
    label_draws(project, audit(project, JUDGE, "live"), truth)
    result = estimate(project, JUDGE, "live")
    assert (result.headline, result.audit_disagrees) == ("audited", False)
    assert result.audited.low < 0.9145 < result.audited.high
    assert result.audited.width < min(unfinished.audited.width, result.corrected.width) / 1.7


def test_draws_are_seeded_and_mixed(tmp_path):
    def ids(name, seed):
        project = Project(tmp_path / name)
        standard_example(project)
        return audit(project, JUDGE, "live", labels=100, seed=seed).ids

    first = ids("a", 3)
    assert first == ids("b", 3) != ids("c", 4)
    flagged = [not 154 <= int(id_.split("-")[1]) < 1854 for id_ in first]
    assert sum(a != b for a, b in pairwise(flagged)) > 30


def test_a_top_up_keeps_every_draw_and_narrows_the_interval(project):
    truth = standard_example(project)
    first = audit(project, JUDGE, "live", labels=60, seed=5)
    label_draws(project, first, truth)
    before = estimate(project, JUDGE, "live").audited
    assert audit(project, JUDGE, "live", labels=20).ids == first.ids
    more = audit(project, JUDGE, "live", width=0.05)
    assert set(more.ids) - set(more.unlabelled_ids) == set(first.ids)
    assert (more.result.headline, more.result.audited) == ("audited", before)
    label_draws(project, more, truth)
    assert estimate(project, JUDGE, "live").audited.width == pytest.approx(0.05, rel=0.25)
    with pytest.raises(WorkbenchError, match="keeps its seed"):
        audit(project, JUDGE, "live", labels=900, seed=6)


def test_skipped_draws_widen_a_finished_audit(project):
    truth = standard_example(project)
    drawn = audit(project, JUDGE, "live", labels=100)
    add_labels(project, MODE, {id_: "skip" if at < 10 else truth[id_] for at, id_ in enumerate(drawn.ids)})
    skipped = estimate(project, JUDGE, "live")
    assert (skipped.headline, skipped.audit.skipped) == ("audited", 10)
    label_draws(project, drawn, truth)
    assert estimate(project, JUDGE, "live").audited.width < skipped.audited.width - 0.03


def test_skips_in_an_imported_file_finish_an_audit(project, tmp_path):
    truth = standard_example(project)
    drawn = audit(project, JUDGE, "live", labels=40)
    rows = (f"{id_},{' Skip' if at < 3 else truth[id_]}" for at, id_ in enumerate(drawn.ids))
    (file := tmp_path / "back.csv").write_text("\n".join(["id,label", *rows]))
    assert [project.import_file(file, label="label").labels for _ in range(2)] == [37, 0]
    found = estimate(project, JUDGE, "live")
    assert (found.headline, found.audit.skipped) == ("audited", 3)


def test_labels_count_only_under_the_present_criteria(sqlite_project):
    truth = standard_example(sqlite_project)
    add_labels(sqlite_project, MODE, truth)
    drawn = audit(sqlite_project, JUDGE, "live", labels=50)
    assert (drawn.unlabelled_ids, drawn.result.headline) == ([], "audited")
    edit_mode(sqlite_project, MODE, definition="Promises anything at all.")
    again = audit(sqlite_project, JUDGE, "live")
    assert (again.unlabelled_ids, again.result.headline) == (drawn.ids, None)


def test_a_batch_that_grew_needs_a_top_up(sqlite_project):
    truth = standard_example(sqlite_project)
    label_draws(sqlite_project, audit(sqlite_project, JUDGE, "live", labels=80), truth)
    late = {f"late-{at}": "fail" for at in range(1000)}
    add_traces(sqlite_project, "live", made_up(late))
    grown = estimate(sqlite_project, JUDGE, "live")
    assert grown.headline is None
    assert grown.audited.low < 0.61
    label_draws(sqlite_project, audit(sqlite_project, JUDGE, "live", labels=200), truth | late)
    rate = estimate(sqlite_project, JUDGE, "live").pass_rate
    assert rate.low < 1829 / 3000 < rate.high < 0.66


def test_a_judge_that_behaves_differently_is_found_out(sqlite_project):
    standard_example(sqlite_project)
    truth = add_batch(sqlite_project, "harder", (150, 600, 1100, 150))
    assert gate(sqlite_project, JUDGE, batch="harder", min_pass_rate=0.8).passed
    label_draws(sqlite_project, audit(sqlite_project, JUDGE, "harder", labels=160), truth)
    result = estimate(sqlite_project, JUDGE, "harder")
    assert "the judge behaves differently on this batch" in as_text(summary_blocks(result))
    assert not gate(sqlite_project, JUDGE, batch="harder", min_pass_rate=0.8).passed
    assert not gate(sqlite_project, JUDGE, batch="harder", baseline="live").passed
    audit(sqlite_project, JUDGE, "harder", labels=1000)
    assert not gate(sqlite_project, JUDGE, batch="harder", min_pass_rate=0.8).passed


def test_an_unfinished_audit_can_already_refute_the_correction(sqlite_project):
    standard_example(sqlite_project)
    truth = add_batch(sqlite_project, "harder", (150, 600, 1100, 150))
    ids = audit(sqlite_project, JUDGE, "harder", labels=160).ids
    add_labels(sqlite_project, MODE, {id_: truth[id_] for id_ in ids[1:]})
    assert "does not hold" in estimate(sqlite_project, JUDGE, "harder").pass_rate.reason


@pytest.mark.parametrize(("name", "passes"), [(MODE, False), ("another failure", True)])
def test_a_refutation_outlasts_the_removal_of_its_failure_mode(project, name, passes):
    test_labels = add_test_split(project)
    project.validate(JUDGE)
    truth = add_batch(project, "harder", (15, 60, 110, 15))
    label_draws(project, audit(project, JUDGE, "harder", labels=160), truth)
    assert not gate(project, JUDGE).passed
    project.remove_mode(MODE)
    project.add_mode(name, "Promises a refund against policy.")
    add_labels(project, name, test_labels)
    add_verdicts(project, name, JUDGE, test_labels)
    project.split(name)
    project.validate(JUDGE)
    assert gate(project, JUDGE).passed is passes


def test_auditing_the_baseline_does_not_hide_a_drop(sqlite_project):
    truth = standard_example(sqlite_project)
    add_batch(sqlite_project, "next", (243, 27, 1592, 138))
    label_draws(sqlite_project, audit(sqlite_project, JUDGE, "live", labels=160), truth)
    assert "is worse than" in gate(sqlite_project, JUDGE, batch="next", baseline="live").checks[-1].reason


def test_an_audit_does_not_open_the_test_split(project):
    in_test = add_test_split(project)
    truth = add_batch(project, "live", (18, 2, 166, 14))
    add_traces(project, "live", made_up(in_test))
    drawn = audit(project, JUDGE, "live", labels=500)
    assert set(drawn.ids) == set(truth)
    assert sizes(drawn.result) == {Stratum.FLAGGED: 32, Stratum.PASSED: 168, Stratum.TEST: 80}
    label_draws(project, drawn, truth)
    assert estimate(project, JUDGE, "live").pass_rate.value == pytest.approx(230 / 280)
    with project.write() as db:
        assign_parts(db, MODE, {"live-0": Part.TEST})
    assert jsonable(estimate(project, JUDGE, "live"))["audit"]["strata"] == []
    assert audit(project, JUDGE, "live", labels=100).ids == drawn.ids


def test_a_second_judge_makes_finer_strata(project):
    truth = standard_example(project)
    add_verdicts(project, MODE, "second", truth)
    assert sizes(audit(project, JUDGE, "live", labels=100).result) == {
        Stratum.FLAGGED: 154,
        Stratum.FLAGGED_IN_DOUBT: 146,
        Stratum.PASSED: 1683,
        Stratum.PASSED_IN_DOUBT: 17,
    }


def test_probabilities_make_finer_strata(project):
    standard_example(project)
    ids = [f"scored-{at}" for at in range(400)]
    add_traces(project, "scored", made_up(ids))
    scored = {
        id_: Outcome(Verdict.FAIL if at >= 320 else Verdict.PASS, "", at / 400) for at, id_ in enumerate(ids)
    }
    with project.write() as db:
        outcomes.save(db, judge_versions.named(db, JUDGE), scored)
    assert list(sizes(audit(project, JUDGE, "scored", labels=100).result).values()) == [60, 20, 240, 80]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no audit yet"),
        ({"labels": 0}, "from 10 to"),
        ({"labels": 50, "width": 0.1}, "not both"),
        ({"width": 5}, "fraction"),
        ({"width": 0.001}, "cannot reach"),
    ],
)
def test_a_bad_request_draws_nothing(sqlite_project, options, message):
    standard_example(sqlite_project)
    with pytest.raises(WorkbenchError, match=message):
        audit(sqlite_project, JUDGE, "live", **options)
    assert estimate(sqlite_project, JUDGE, "live").audit is None


def test_labels_that_join_test_after_the_validation_do_not_hide_a_shift(project):
    standard_example(project)
    truth = add_batch(project, "new", (30, 3, 340, 27), lambda trace, _: trace._replace(model="newer"))
    joining = dict(list(truth.items())[:300])
    add_labels(project, MODE, joining)
    with project.write() as db:
        assign_parts(db, MODE, dict.fromkeys(joining, Part.TEST))
    [sign] = estimate(project, JUDGE, "new").shift
    assert (sign.aspect, sign.value, sign.found, sign.expected) == ("system", "newer", 1, 0)


def test_an_audit_of_some_test_traces_hides_their_failures_and_is_logged(project):
    standard_example(project)
    add_traces(project, "live", made_up(["labelled-0"]))
    found = project.audit(JUDGE, "live", labels=20).result
    assert [each["failures"] for each in found.audit.as_json()["strata"] if each["size"] == 1] == [None]
    assert project.openings_of_test(MODE)[-1].judge == "Totals only, for an audit"


def test_an_audit_says_which_of_its_draws_are_tied_and_they_are_ruled_on_first(project):
    truth = standard_example(project)
    tied = project.audit(JUDGE, "live", labels=20).ids[0]
    others = sorted(truth.keys() - project.audit(JUDGE, "live").ids)[:20]
    for labeller, label in (("ann", "pass"), ("bob", "fail")):
        add_labels(project, MODE, dict.fromkeys([*others, tied], label), labeller)
    assert project.estimate(JUDGE, "live").audit.tied == 1
    assert project.next_to_label(MODE, "adjudication")[0].trace.id == tied
