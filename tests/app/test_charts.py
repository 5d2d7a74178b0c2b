from streamlit.testing.v1 import AppTest

from workbench.app.widgets.charts import column_label, row_label

LONG = "accounts/fireworks/models/llama-v3p1-405b-instruct-finetune-<b>-v{}"


def test_long_names_are_cut_to_fit_and_still_differ():
    rows, columns = ([label(LONG.format(n)) for n in (1, 2)] for label in (row_label, column_label))
    assert columns == ["…ct-finetune-&lt;b&gt;-v1", "…ct-finetune-&lt;b&gt;-v2"]
    lines = rows[0].replace("&lt;b&gt;", "<b>").split("<br>")
    assert max(map(len, lines)) <= 18
    assert len(lines) <= 5
    assert rows[0] != rows[1]


def test_short_names_stay_whole():
    assert row_label("release-2") == column_label("release-2") == "release-2"


def test_a_page_can_hold_two_equal_charts():
    def script():
        import plotly.graph_objects as go

        from workbench.app.widgets.charts import show_chart

        show_chart(go.Figure())
        show_chart(go.Figure())

    app = AppTest.from_function(script, default_timeout=60).run()
    assert (len(app.exception), len(app.get("plotly_chart"))) == (0, 2)
