from datetime import date
from urllib.parse import parse_qsl

import pytest

from tests.support.pages import open_page
from tests.support.projects import add_traces, made_up
from tests.support.rates import JUDGE, add_batch, add_test_split, label_draws, standard_example
from tests.support.tuning import fill
from workbench.workflows.rates.auditing import audit


def words(app):
    return " ".join(
        element.proto.body for kind in ("html", "text", "warning", "info") for element in app.get(kind)
    )


@pytest.mark.parametrize("name", ["pass_rate", "scorecard", "trends", "planner"])
def test_an_empty_project_leads_on(project, name):
    assert "no failure mode yet" in open_page(project, name).info[0].value


def test_an_audit_from_the_page_needs_no_validation(project):
    add_test_split(project)
    truth = add_batch(project, "live", (90, 10, 828, 72))
    app = open_page(project, "pass_rate")
    assert "not validated yet" in words(app)
    next(button for button in app.button if button.label == "Start the audit").click().run()
    assert "waiting for 160 labels" in words(app)
    label_draws(project, audit(project, JUDGE, "live"), truth)
    assert "pass, by the audit" in words(app.run())


def test_the_planners_link_opens_the_top_up_at_its_number(sqlite_project):
    standard_example(sqlite_project)
    audit(sqlite_project, JUDGE, "live", labels=40)
    app = open_page(sqlite_project, "pass_rate", batch="live", labels="101")
    fold = next(fold for fold in app.expander if fold.label == "Top up the audit")
    assert fold.proto.expanded
    assert fold.number_input[0].value == 101


def test_the_scorecards_link_opens_the_broken_tasks_of_that_failure_mode_only(demo):
    link = open_page(demo, "scorecard").get("page_link")[0].proto
    assert link.label == "Read the 16 tasks that broke"
    app = open_page(demo, "two_batches", **dict(parse_qsl(link.query_string)))
    assert "Showing 5 of 16 tasks." in words(app)
    assert "Showing" not in words(app.selectbox[0].set_value("missed-question").run())


def test_the_planner_follows_the_target(project):
    standard_example(project)
    app = open_page(project, "planner")
    assert "The cheapest way to a width of 6.0 points" in words(app)
    assert "already within 30.0 points" in words(app.number_input[0].set_value(30.0).run())


@pytest.mark.parametrize(
    ("view", "expected"),
    [
        ("trends", "91.5%"),
        ("trends", "order of their traces' times"),
        ("slices", "no dates"),
        ("two_batches", "better than"),
    ],
)
def test_each_tab_of_the_releases(project, view, expected):
    standard_example(project)
    assert expected in words(open_page(project, view))


def test_two_batches_opens_with_the_latest_in_time_against_the_one_before(sqlite_project):
    standard_example(sqlite_project)
    for name, year in (("latest", 2003), ("earliest", 2001), ("between", 2002)):
        time = f"{year}-01-15T09:00:00+00:00"
        add_batch(sqlite_project, name, (9, 1, 83, 7), lambda trace, _, time=time: trace._replace(time=time))
    app = open_page(sqlite_project, "two_batches")
    assert [box.value for box in app.selectbox[2:4]] == ["latest", "between"]


def test_two_batches_leads_to_the_run_that_is_missing(sqlite_project):
    standard_example(sqlite_project)
    assert "step" not in [button.key for button in open_page(sqlite_project, "two_batches").button]
    add_traces(sqlite_project, "next", made_up(["n1", "n2"]))
    app = open_page(sqlite_project, "two_batches", Batch="next", Baseline="live")
    assert app.button(key="step").label == "Run the judge on the batch"


def test_batches_are_pooled_on_the_page(sqlite_project):
    standard_example(sqlite_project)
    add_batch(sqlite_project, "next", (9, 1, 83, 7))
    app = open_page(sqlite_project, "pass_rate", **{"Rate of": "Several batches"})
    assert "of these 2,100 traces" in words(app.multiselect[0].set_value(["live", "next"]).run())
    app = open_page(sqlite_project, "pass_rate", **{"Rate of": "A range of days"})
    assert "have no times" in app.date_input[0].set_value(date(2001, 1, 1)).run().error[0].value


@pytest.mark.parametrize("name", ["judge", "validate"])
def test_a_draft_is_released_from_the_page(sqlite_project, name):
    project = fill(sqlite_project)
    project.add_judge("j", "refunds", "rule", keywords=["sloppy"])
    project.release_judge("j")
    project.add_judge("j", keywords=["FAULTY"])
    app = open_page(project, name)
    assert "fails the gate" in words(app)
    assert not next(button for button in app.button if button.label == "Release it").click().run().exception
    assert [release.version for release in project.list_releases("j")] == [1, 2]
