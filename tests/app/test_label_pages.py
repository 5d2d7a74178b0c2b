import pytest

from tests.support.labelling import label_log
from tests.support.pages import open_page
from tests.support.projects import add_traces, add_verdicts, made_up
from workbench.core.users import Role, User
from workbench.workflows.labelling import add_label
from workbench.workflows.modes import add_mode
from workbench.workflows.queues import next_to_label


@pytest.fixture
def ready(project):
    add_traces(project, "first", made_up(["t1", "t2"]))
    add_mode(project, "rude", "The answer is rude.")
    return project


def test_empty_pages_say_what_is_missing(project):
    assert "no traces" in open_page(project, "label").info[0].value
    assert "not labelled" in open_page(project, "history").info[0].value
    assert "still setting up" in open_page(project.as_user(User("Ann", Role.LABELLER)), "label").info[0].value


def test_flags_are_sent_to_the_experts_from_the_page(ready):
    add_verdicts(ready, "rude", "judge", {"t2": "fail"})
    app = open_page(ready, "label")
    app.selectbox(key="picked Queue").select("Flagged by a judge").run()
    app.button[0].click().run()
    assert [(offer.trace.id, offer.queue) for offer in next_to_label(ready, "rude")] == [("t2", "flagged")]


def test_a_label_is_corrected_from_the_history(ready):
    label = add_label(ready, "rude", "t1", "pass", queue="search")
    app = open_page(ready, "history")

    def run():
        app.session_state[f"open {label.uid}"] = True
        app.run()

    run()
    app.radio[0].set_value("fail")
    app.button[0].click()
    run()
    assert "needs a reason" in app.error[0].value
    app.text_input[0].set_value("Curt.")
    app.button[0].click()
    run()
    assert [(e.choice, e.reason, e.queue) for e in label_log(ready, "rude")] == [
        ("pass", "", "search"),
        ("fail", "Curt.", "search"),
    ]
