import pytest

from tests.support.pages import open_page
from tests.support.pairs import better, outputs
from workbench.app.pages.pairs.leaderboard import _naming_controls
from workbench.pairwise.unknown import RETRY
from workbench.reports.document import Paragraph
from workbench.workflows.pairs.comparing import compare
from workbench.workflows.pairs.comparisons import comparison_named, set_up_comparison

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


def test_the_leaderboard_names_controls_and_not_flags():
    assert _naming_controls(Paragraph(RETRY)).text.endswith("again with Retry on the Compare page.")
