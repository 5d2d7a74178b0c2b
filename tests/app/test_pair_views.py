import pytest

from tests.support.pages import open_page
from tests.support.pairs import better, outputs
from workbench.app.widgets.page_words import with_page_phrases
from workbench.pairwise.unknown import RETRY
from workbench.workflows.pairs.comparing import compare
from workbench.workflows.pairs.comparisons import set_up_comparison
from workbench.workflows.pairs.listing import compared_systems, comparison_named

SYSTEMS = {"old": outputs("old", 4), "new": outputs("new", 5)}


@pytest.mark.parametrize(
    ("view", "words"),
    [("leaderboard", "Upload matches"), ("label_pairs", "no comparison"), ("pair_check", "no comparison")],
)
def test_empty_pages_say_what_is_missing(project, view, words):
    assert words in open_page(project, view).info[0].value


def test_the_leaderboard_waits_for_the_judge(project):
    set_up_comparison(project, SYSTEMS, better)
    assert "judged yet" in open_page(project, "leaderboard").info[0].value
    compare(project)
    assert len(open_page(project, "leaderboard").dataframe[0].value) == 12


def test_saving_the_form_unchanged_keeps_the_judge(project):
    before = set_up_comparison(project, SYSTEMS, "openai:m", key_env="MY_KEY", weighted=True)
    app = open_page(project, "compare")
    next(box for box in app.selectbox if box.label == "Order of the answers").select_index(1)
    next(button for button in app.button if button.label == "Save").click().run()
    after = comparison_named(project)
    assert (after.fingerprint, after.schedule, after.order) == (before.fingerprint, "all", "both")


def labelled(widgets, start):
    return [widget for widget in widgets if widget.label.startswith(start)]


def test_systems_can_be_named_on_the_page(project):
    app = open_page(project, "compare")
    files = [
        ("out.csv", f"question,answer,reference\nQ?,{text},Yes".encode(), "text/csv")
        for text in ("Yes", "No")
    ]
    app.file_uploader[0].set_value(files).run()
    for box, name in zip(labelled(app.text_input, "System's name"), ("temperature=0", "warm"), strict=True):
        box.set_value(name)
    labelled(app.text_input, "Name of")[0].set_value("Heat")
    labelled(app.text_input, "Judge")[0].set_value("overlap")
    labelled(app.button, "Set up")[0].click().run()
    assert list(compared_systems(project)) == ["temperature=0", "warm"]


def test_a_files_codes_are_asked_for_on_the_page(project):
    app = open_page(project, "leaderboard")
    app.file_uploader[0].set_value([("a.csv", b"model_a,model_b,preference\nx,y,1\nx,y,0", "text/csv")]).run()
    assert "in the box for the file's codes" in app.error[0].value
    labelled(app.text_input, "The file's codes")[0].set_value("1=A, 0=B").run()
    assert list(app.dataframe[0].value["Result"]) == ["x wins", "y wins"]
    assert labelled(app.selectbox, "Give win rates against")[0].options == ["x", "y"]


def test_the_leaderboard_names_controls_and_not_flags():
    assert with_page_phrases(RETRY).endswith("again with Retry on the Compare tab.")
