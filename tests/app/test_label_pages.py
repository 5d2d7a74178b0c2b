import pytest

from tests.support.labelling import label_log
from tests.support.pages import open_page
from tests.support.projects import add_labels, add_traces, add_verdicts, made_up
from workbench.core.users import Role, User
from workbench.workflows.labelling.failure_modes import add_mode, edit_mode
from workbench.workflows.labelling.labelling import add_label
from workbench.workflows.labelling.queues import next_to_label


@pytest.fixture
def ready(project):
    add_traces(project, "first", made_up(["t1", "t2"]))
    add_mode(project, "rude", "The answer is rude.")
    return project


def test_empty_pages_say_what_is_missing(project):
    assert "no traces" in open_page(project, "label").info[0].value
    assert "not labelled" in open_page(project, "history").info[0].value
    assert "still setting up" in open_page(project.as_user(User("Ann", Role.LABELLER)), "label").info[0].value


def test_the_split_is_offered_only_while_enough_labels_wait_for_it(ready):
    def advice():
        app = open_page(ready, "label")
        return " ".join(
            [*(each.value for each in app.caption), *(e.proto.label for e in app.get("page_link"))]
        )

    assert "Aim for about" in advice()
    assert "Split them" not in advice()
    add_labels(ready, "rude", {"t1": "pass", "t2": "fail"})
    assert "Split them" in advice()
    ready.split("rude")
    assert "Split them" not in advice()


def test_an_empty_queue_says_where_to_go_on(ready):
    def when_empty(queue, user=ready.user):
        screen = open_page(ready.as_user(user), "label", Queue=queue).get("bidi_component")[0].proto
        return screen.json or screen.mixed.json

    add_labels(ready, "rude", {"t1": "pass"}, "Ann")
    add_labels(ready, "rude", {"t1": "fail"}, "Bob")
    assert "choose Next up" in when_empty("Audit")
    assert "1 conflict, choose Adjudication" in when_empty("Next up")
    assert "Adjudication" not in when_empty("Next up", User("Cy", Role.LABELLER))


def test_a_queue_whose_rest_was_skipped_does_not_claim_to_be_done(ready):
    add_label(ready, "rude", "t1", "pass")
    edit_mode(ready, "rude", definition="The answer is cold.")
    add_label(ready, "rude", "t1", "skip", queue="relabel")
    screen = open_page(ready, "label", Queue="Relabel").get("bidi_component")[0].proto
    said = screen.json or screen.mixed.json
    assert "still needs a label on 1 trace. To return to 1 skipped trace" in said
    assert "Nothing needs" not in said


def test_the_history_shows_reasons_and_counts_what_is_sealed(ready):
    ids = [f"s{n}" for n in range(10)]
    add_traces(ready, "first", made_up(ids))
    add_labels(ready, "rude", dict.fromkeys(ids, "fail"), "owner")
    sealed = sum(ready.split("rude").counts["test"].values())
    app = open_page(ready, "history")
    assert (
        app.caption[0].value == f"{10 - sealed} listed, newest first. {sealed} more sealed in the test split."
    )
    assert "**Reason:** Reason for s" in app.expander[0].label


def test_flags_are_sent_to_the_experts_from_the_page(ready):
    add_verdicts(ready, "rude", "judge", {"t2": "fail"})
    app = open_page(ready, "label")
    app.selectbox(key="picked Queue").select("Flagged by a judge").run()
    app.button[0].click().run()
    assert [(offer.trace.id, offer.queue) for offer in next_to_label(ready, "rude")] == [("t2", "flagged")]


def test_the_history_shows_a_step_and_a_flip_drops_it_with_its_reason(ready):
    label = add_label(ready, "rude", "t1", "fail", "Curt.", step=2)
    app = open_page(ready, "history")
    app.session_state[f"open {label.uid}"] = True
    app.run()
    assert "Step 2" in app.expander[0].label
    assert "First wrong step" in app.get("html")[0].proto.body
    app.radio[0].set_value("pass")
    app.button[0].click()
    app.session_state[f"open {label.uid}"] = True
    app.run()
    assert [(e.choice, e.reason, e.step) for e in label_log(ready, "rude")][1:] == [("pass", "", None)]


def test_a_label_is_corrected_from_the_history(ready):
    label = add_label(ready, "rude", "t1", "pass", queue="search")
    app = open_page(ready, "history")

    def run():
        app.session_state[f"open {label.uid}"] = True
        app.run()

    run()
    assert any('class="chat steps numbered"' in html.proto.body for html in app.get("html"))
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


def test_a_correction_after_a_new_definition_is_refused_aloud_and_keeps_its_text(ready):
    label = add_label(ready, "rude", "t1", "pass")
    app = open_page(ready, "history")
    app.session_state[f"open {label.uid}"] = True
    app.run()
    edit_mode(ready, "rude", definition="The answer is cold.")
    app.radio[0].set_value("fail")
    app.text_input[0].set_value("Cold.")
    app.button[0].click().run()
    assert "definition has changed" in app.error[0].value
    app.button[0].click().run()
    assert [(e.choice, e.reason, e.criteria_version) for e in label_log(ready, "rude")][1:] == [
        ("fail", "Cold.", 2)
    ]


def test_the_history_marks_an_overruled_vote(ready):
    label = add_label(ready, "rude", "t1", "pass")
    add_label(ready, "rude", "t1", "fail", "Curt.", labeller="Di", queue="adjudication")
    app = open_page(ready, "history")
    app.session_state[f"open {label.uid}"] = True
    app.run()
    assert "Overruled" in app.expander[0].label
    assert app.warning[0].value == "A ruling made the final label **Fail**. **Reason:** Curt."
