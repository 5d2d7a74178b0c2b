import pytest

from tests.support.projects import add_traces, add_verdicts, made_up
from tests.support.rates import JUDGE, MODE, add_batch, add_test_split, standard_example
from workbench import NoVerdict, Undefined, Verdict
from workbench.core.plain import jsonable
from workbench.core.verdicts import Cause, Outcome
from workbench.reports.pass_rate import summary_blocks
from workbench.reports.text import as_text
from workbench.store.judges import judge_versions, outcomes
from workbench.workflows.judges.validation import validate
from workbench.workflows.labelling.failure_modes import edit_mode
from workbench.workflows.rates.estimating import estimate
from workbench.workflows.rates.gating import gate
from workbench.workflows.rates.planning import plan


def test_the_standard_example(project):
    standard_example(project)
    result = jsonable(estimate(project, JUDGE, "live"))
    assert result["observed"]["value"] == 0.85
    assert result["corrected"]["value"] == pytest.approx(0.914634, abs=1e-6)
    assert (result["headline"], result["pass_rate"], result["shift"]) == (
        "corrected",
        result["corrected"],
        [],
    )
    assert "audited" not in result


def test_a_missing_or_stale_validation_corrects_nothing(sqlite_project):
    add_test_split(sqlite_project)
    add_batch(sqlite_project, "live", (9, 1, 83, 7))
    assert "not validated yet" in estimate(sqlite_project, JUDGE, "live").corrected.reason
    validate(sqlite_project, JUDGE)
    edit_mode(sqlite_project, MODE, definition="Promises anything at all.")
    result = estimate(sqlite_project, JUDGE, "live")
    assert "stale" in result.corrected.reason
    assert (result.headline, result.observed.value) == (None, 0.84)


def test_verdicts_of_another_model_are_not_corrected(sqlite_project):
    standard_example(sqlite_project)
    with sqlite_project.write() as db:
        outcomes.save(
            db, judge_versions.named(db, JUDGE), {"live-0": Outcome(Verdict.FAIL, model="newer-model")}
        )
    assert "newer-model" in estimate(sqlite_project, JUDGE, "live").corrected.reason
    assert not gate(sqlite_project, JUDGE, batch="live").passed


def test_a_partly_judged_batch_has_no_headline(sqlite_project):
    standard_example(sqlite_project)
    add_traces(sqlite_project, "live", made_up(["late"]))
    result = estimate(sqlite_project, JUDGE, "live")
    assert result.headline is None
    assert "not seen 1 of the 2,001 traces" in result.pass_rate.reason
    assert not gate(sqlite_project, JUDGE, batch="live").passed


def test_traces_with_no_verdict_give_a_best_and_a_worst_case(sqlite_project):
    standard_example(sqlite_project)
    ids = [f"long-{at}" for at in range(500)]
    add_traces(sqlite_project, "live", made_up(ids))
    add_verdicts(sqlite_project, MODE, JUDGE, dict.fromkeys(ids, NoVerdict(Cause.TOO_LONG)))
    found = estimate(sqlite_project, JUDGE, "live")
    result = jsonable(found)
    assert (result["no_verdict"], result["observed"]["value"]) == (500, 0.85)
    assert result["worst_case"]["observed"]["value"] == pytest.approx(1700 / 2500)
    assert result["best_case"]["corrected"]["value"] == pytest.approx(0.8 * 0.914634 + 0.2)
    assert "no verdict on 500 of the 2,500 traces (500 too long for the model)" in found.pass_rate.reason
    assert (found.headline, found.next_step) == (None, "Audit the batch")
    assert not gate(sqlite_project, JUDGE, batch="live", min_pass_rate=0.8).passed


def test_a_shifted_batch_keeps_its_figure_but_is_not_validated(project):
    standard_example(project)
    add_batch(project, "new", (18, 2, 166, 14), lambda trace, _: trace._replace(model="newer"))
    result = estimate(project, JUDGE, "new")
    shown = jsonable(result)
    assert shown["corrected"]["value"] == pytest.approx(0.74 / 0.82)
    assert (shown["headline"], shown["validated_for_batch"]) == (None, False)
    assert isinstance(result.pass_rate, Undefined)
    assert "Audit the batch" in as_text(summary_blocks(result))
    assert "not validated on, such as 'newer'" in jsonable(gate(project, JUDGE, batch="new"))["reasons"][0]
    assert [option.lever for option in plan(project, JUDGE, "new", 0.15).options] == ["audit_labels"]


def test_large_groups_in_the_batch_widen_the_interval(sqlite_project):
    standard_example(sqlite_project)

    def in_hundreds(trace, _):
        return trace._replace(group=str(int(trace.id.split("-")[1]) // 100))

    add_batch(sqlite_project, "grouped", (200, 0, 1700, 100), in_hundreds)
    grouped, plain = (estimate(sqlite_project, JUDGE, name) for name in ("grouped", "live"))
    assert grouped.passed.design_effect == pytest.approx(100, rel=0.15)
    assert grouped.corrected.width > 1.5 * plain.corrected.width


def test_a_labelled_set_alone_leads_to_the_report_and_gives_the_experts_own_count(project):
    add_test_split(project)
    project.validate(JUDGE)
    assert project.status().modes[0].next.page == "report"
    assert project.estimate(JUDGE, "labelled").by_experts == (50, 80)
    add_traces(project, "one", made_up(["labelled-0"]))
    assert project.estimate(JUDGE, "one").by_experts is None
    add_traces(project, "new", made_up("abc"))
    assert project.status().modes[0].next.page == "pass_rate"
    assert [len(project.list_traces(batch, start=1)) for batch in ("labelled", "new")] == [0, 2]
