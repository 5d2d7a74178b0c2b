from tests.support.combined import MODE, fill
from tests.support.pages import open_page


def labelled(widgets, start):
    return next(widget for widget in widgets if widget.label.startswith(start))


def on_tab(app, tab):
    app.query_params["tab"] = tab
    assert not app.run().exception
    assert not app.error
    return app


def test_a_cascade_is_charted_compared_and_fitted_again(sqlite_project):
    project = fill(sqlite_project)
    project.add_judge("gpt", MODE, "openai:gpt")
    project.add_judge("thrifty", cascade=["blatant", "exact"])
    project.add_judge("blatant", keywords=["blatant", "subtle"])
    app = open_page(project, "judge")
    labelled(app.selectbox, "Judge").set_value("thrifty").run()
    assert "keeps an earlier version" in app.info[0].value
    assert on_tab(app, "Members").get("plotly_chart")
    assert any("Audit labels are" in text.value for text in on_tab(app, "All judges").text)

    labelled(on_tab(app, "Edit").selectbox, "Dear judge").set_value("gpt")
    assert "40 new calls" in on_tab(app, "Edit").warning[-1].value
    labelled(app.selectbox, "Dear judge").set_value("exact")
    labelled(on_tab(app, "Edit").button, "Save").click()
    on_tab(app, "Edit")
    assert project.dev_results("thrifty").asked_dear == 0
