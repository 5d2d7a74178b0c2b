import asyncio

import streamlit as st
from streamlit.testing.v1 import AppTest

from tests.support.mock_model import FAILS, MockModel
from tests.support.projects import add_traces, made_up
from tests.support.runs import set_up, wait_until
from workbench.app import session
from workbench.judges.spec import JudgeSpec
from workbench.store.runs import jobs
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.runs.background import latest_job_under, subject_of
from workbench.workflows.runs.running import run_judge


def panel(project, version):
    from workbench.app.widgets.run_panel import verdict_run_panel

    verdict_run_panel(project, version.judge, "prod")


def limits_of(project, subject):
    from workbench.app.widgets.run_limits import ask_limits

    ask_limits(project, subject)


def opened(project, version):
    session.serve(project)
    return AppTest.from_function(panel, args=(project, version), default_timeout=60).run()


def wait_for_the_end(project):
    wait_until(lambda: not latest_job_under(project, "run judge 'prod'").active)


def limits(app):
    return [field.value for field in app.number_input]


def test_a_rule_runs_at_a_click(project):
    with MockModel() as model:
        set_up(project, model.endpoint(), 30)
    app = opened(project, add_judge(project, "judge", model="rule", keywords=[FAILS]))
    assert app.caption[0].value.startswith("30 of 30 traces to judge")
    app.button[0].click().run()
    assert ("All 30 traces judged" in app.caption[0].value, len(app.button)) == (True, 0)


def test_a_cap_stops_the_run_and_is_still_set_after_a_reload(project):
    with MockModel() as model:
        version = set_up(project, model.endpoint(model="gpt-4o"), 300)
        app = opened(project, version)
        app.number_input[0].set_value(0.03)
        app.button[0].click().run()
        wait_for_the_end(project)
    app = opened(project, version)
    assert "spending cap" in app.warning[0].value
    assert 0 < len(model.calls) < 300
    assert (app.button[0].label, app.number_input[0].value) == ("Resume the run on prod", 0.03)


def test_a_retry_shows_its_own_price_and_asks_again(project):
    with MockModel(lambda call: "I cannot tell.") as model:
        version = set_up(project, model.endpoint(model="gpt-4o"), 12)
        run_judge(project, "judge", "prod")
        app = opened(project, version)
        assert [button.label for button in app.button] == ["Retry 12 with no verdict"]
        assert app.caption[-1].value.startswith("A retry makes 12 new calls. Estimated cost")
        app.button[0].click().run()
        wait_for_the_end(project)
    assert len(model.calls) == 24


def test_a_run_stays_in_view_and_its_limits_stay_when_a_new_version_is_saved(project):
    with MockModel(lambda call: asyncio.Event().wait()) as model:
        version = set_up(project, model.endpoint(), 12)
        app = opened(project, version)
        app.number_input[0].set_value(5.0).run()
        app = opened(project, version)  # a reload
        assert (app.button[0].disabled, "needs this model's prices" in app.warning[0].value) == (True, True)
        for field, value in zip(app.number_input, (5.0, 2, 60.0, 1.0, 3.0), strict=True):
            field.set_value(value)
        app.run().button[0].click().run()
        app = opened(project, add_judge(project, "judge", max_tokens=99))
        assert [button.label for button in app.button] == ["Cancel"]
        app.button[0].click().run()
        wait_for_the_end(project)
    assert limits(opened(project, version)) == [5, 2, 60, 1, 3]
    st.cache_resource.clear()  # as at a restart
    validation = subject_of("validate judge", JudgeSpec.of(version.spec), "judge judge")
    assert limits(AppTest.from_function(limits_of, args=(project, validation)).run(timeout=60)) == [
        5,
        2,
        60,
        1,
        3,
    ]
    other_model = add_judge(project, "judge", model="openai:other")
    assert limits(opened(project, other_model)) == [5, 2, 60, None, None]


def test_a_cap_follows_its_judge_and_no_other_tab_lifts_it(sqlite_project):
    def opened_for(work, judge):
        subject = subject_of(work, JudgeSpec(model="openai:m"), judge)
        return AppTest.from_function(limits_of, args=(sqlite_project, subject)).run(timeout=60)

    sqlite_project.create()
    dev = opened_for("run j None", "judge j").number_input[0].set_value(2.0).run()
    tuning, other = opened_for("tune j", "judge j"), opened_for("tune k", "judge k")
    assert (limits(tuning)[0], limits(other)[0]) == (2, None)
    tuning.number_input[0].set_value(None).run()
    assert limits(dev.run())[0] == 2
    tuning.number_input[0].set_value(1.0).run()
    assert limits(dev.run())[0] == 1


def test_running_all_judges_keeps_to_its_own_cap_on_any_batch_and_to_each_judge_s(sqlite_project):
    def all_judges(project, batch):
        from workbench.app.pages.rates.scorecard import _offer_run

        _offer_run(project, batch)

    def opened_on(batch):
        return AppTest.from_function(all_judges, args=(sqlite_project, batch)).run(timeout=60)

    with MockModel() as model:
        version = set_up(sqlite_project, model.endpoint(model="gpt-4o"), 3)
    add_traces(sqlite_project, "next", made_up(["n1"]))
    judge_page = opened(sqlite_project, version)
    opened_on("prod").number_input[0].set_value(5.0).run()
    assert "at most $5.00" in opened_on("next").caption[-1].value.replace("\\", "")
    judge_page.number_input[0].set_value(2.0).run()
    assert "at most $2.00" in opened_on("next").caption[-1].value.replace("\\", "")


def test_a_refused_limit_leaves_the_button_but_starts_nothing(sqlite_project):
    with MockModel() as model:
        app = opened(sqlite_project, set_up(sqlite_project, model.endpoint(), 3))
    app.number_input[0].set_value(-1.0)
    app.button[0].click().run()
    assert ("Spending cap" in app.error[0].value, app.button[0].label) == (True, "Run on prod")
    assert latest_job_under(sqlite_project, "run judge 'prod'") is None


def test_a_cancelled_run_still_says_why_its_calls_failed(project):
    with MockModel() as model:
        version = set_up(project, model.endpoint(), 2)
    with project.write() as db:
        subject = subject_of("run judge 'prod'", JudgeSpec.of(version.spec), "judge judge")
        job = jobs.add(db, subject, "owner", {}, None)
        jobs.change(db, job, state=jobs.State.CANCELLED, note="$0.00 spent\nLast error: HTTP 500")
    assert "HTTP 500" in opened(project, version).warning[0].value
