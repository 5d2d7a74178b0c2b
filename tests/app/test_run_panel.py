from streamlit.testing.v1 import AppTest

from tests.support.mock_model import FAILS, MockModel
from tests.support.runs import set_up, wait_until
from workbench.app import session
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.runs.background import job_status
from workbench.workflows.runs.running import run_judge


def panel(project, version):
    from workbench.app.widgets.run_panel import verdict_run_panel

    verdict_run_panel(project, version.judge, "prod")


def opened(project, version):
    session.serve(project)
    return AppTest.from_function(panel, args=(project, version), default_timeout=60).run()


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
        wait_until(
            lambda: not job_status(project, f"run {version.judge} {version.fingerprint} 'prod'").active
        )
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
        wait_until(lambda: not job_status(project, f"run judge {version.fingerprint} 'prod'").active)
    assert len(model.calls) == 24
