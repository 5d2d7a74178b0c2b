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
