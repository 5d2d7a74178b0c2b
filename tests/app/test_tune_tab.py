from functools import partial

from streamlit.testing.v1 import AppTest

from tests.support.mock_model import MockModel
from tests.support.pages import open_page
from tests.support.runs import wait_until
from tests.support.tunable import GOOD_ADVICE, JUDGE, add_model_judge, fill, needs_advice
from workbench.app import session
from workbench.app.pages.judges import tune
from workbench.store.db.database import Store
from workbench.workflows.judges.tuning.job import latest_tuning


def tab(project, judge):
    from workbench.app.pages.judges import tune
    from workbench.workflows.judges.dev_figures import dev_results

    tune.show(project, dev_results(project, judge))


def test_the_tab_quotes_tunes_in_the_background_and_shows_the_diff(tmp_path):
    project = fill(Store(tmp_path / "project"), dev=24)
    session.serve(project)
    with MockModel(needs_advice) as model:
        latest = partial(latest_tuning, project, add_model_judge(project, model))
        app = AppTest.from_function(tab, args=(project, JUDGE), default_timeout=60).run()
        app.number_input(f"most calls {JUDGE}").set_value(10).run()
        assert "The cap is too low" in app.error[0].value
        app.button[0].click().run()
        assert latest()[0] is None
        app.number_input(f"most calls {JUDGE}").set_value(48).run()
        assert any("at most 48 calls" in caption.value for caption in app.caption)
        app.button[0].click().run()
        wait_until(lambda: not latest()[0].active)
    app.run()
    assert GOOD_ADVICE in app.code[0].value
    assert app.get("plotly_chart")
    assert len(model.calls) == 48
    assert latest()[0].origin["title"] == "Tuning"  # which the sidebar lists


def test_the_writer_can_be_at_an_address_of_its_own_or_turned_off(tmp_path, monkeypatch):
    project, started = fill(Store(tmp_path / "project"), dev=24), {}
    monkeypatch.setattr(tune, "start_tuning", lambda store, version, **options: started.update(options))
    session.serve(project)
    with MockModel() as model, MockModel() as writer:
        add_model_judge(project, model)
        app = AppTest.from_function(tab, args=(project, JUDGE), default_timeout=60).run()
        app.text_input[0].set_value("openai:large")
        app.text_input[1].set_value(writer.url)
        app.button[0].click().run()
    assert (started["writer"], started["writer_base_url"]) == ("openai:large", writer.url)
    app.checkbox[0].uncheck().run().button[0].click().run()
    assert started["revisions"] == 0


def test_the_tab_and_the_run_on_dev_above_it_share_the_models_prices(project):
    def input_prices():
        return [box for box in app.number_input if box.label.startswith("Input price")]

    with MockModel() as model:
        add_model_judge(fill(project, dev=24), model)
    app = open_page(project, "judge")
    app.query_params["tab"] = "Tune"
    assert not app.run().exception
    input_prices()[1].set_value(2.0).run()
    assert [box.value for box in input_prices()] == [2, 2]
