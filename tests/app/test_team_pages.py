import pytest

from tests.support.pages import open_page
from tests.support.projects import add_labels, add_traces, made_up
from workbench.app.navigation import VIEWS
from workbench.core.users import Role, User
from workbench.workflows.admin.invites import list_invites
from workbench.workflows.labelling.failure_modes import add_mode, edit_mode, mode_history


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


@pytest.fixture
def labelled(project):
    add_mode(project, "refunds", "Promises a refund.")
    add_traces(project, "all", made_up("ab"))
    add_labels(project, "refunds", {"a": "pass", "b": "fail"})
    return project


def test_adding_the_first_failure_mode(project):
    app = open_page(project, "modes")
    app.text_input[0].set_value("refunds")
    press(app, "Add failure mode")
    assert "definition" in app.error[0].value
    app.text_area[0].set_value("Promises a refund.")
    app.radio[0].set_value("The whole conversation")
    press(app, "Add failure mode")
    assert project.list_modes()[0].scope == "conversation"
    assert mode_history(project, "refunds").mode.criteria.definition == "Promises a refund."


@pytest.mark.parametrize(("kind", "awaiting"), [(0, 2), (1, 0)])
def test_an_edit_is_saved_only_once_its_kind_is_given(labelled, kind, awaiting):
    app = open_page(labelled, "modes")
    app.text_area[0].set_value("Implies a refund.")
    press(app, "Save as a new version")
    assert len(mode_history(labelled, "refunds").versions) == 1
    app.radio[0].set_value(app.radio[0].options[kind])
    press(app, "Save as a new version")
    history = mode_history(labelled, "refunds")
    assert (history.mode.criteria.definition, history.drift.awaiting) == ("Implies a refund.", awaiting)


def test_a_draft_survives_someone_elses_edit_and_does_not_silently_replace_it(project):
    add_mode(project, "refunds", "First.")
    app = open_page(project, "modes")
    edit_mode(project, "refunds", definition="Second.")
    assert app.run().text_area[0].value == "Second."
    app.text_area[0].set_value("Mine.")
    edit_mode(project, "refunds", definition="Theirs.")
    press(app, "Save as a new version")
    assert "while you were editing" in app.error[0].value
    press(app, "Save as a new version")
    assert mode_history(project, "refunds").mode.criteria.definition == "Theirs."
    app.checkbox[0].check()
    press(app, "Save as a new version")
    assert [each.definition for each in mode_history(project, "refunds").versions[2:]] == ["Theirs.", "Mine."]


def test_asking_for_the_kind_of_change_does_not_hide_someone_elses_edit(labelled):
    app = open_page(labelled, "modes")
    app.text_area[0].set_value("Mine.").run()
    edit_mode(labelled, "refunds", exclusions="Their exclusion.", wording_only=True)
    press(app, "Save as a new version")
    app.radio[0].set_value(app.radio[0].options[1])
    press(app, "Save as a new version")
    assert "while you were editing" in app.error[0].value
    assert len(mode_history(labelled, "refunds").versions) == 2
    app.checkbox[0].check()
    press(app, "Save as a new version")
    saved = mode_history(labelled, "refunds").mode.criteria
    assert (saved.definition, saved.exclusions) == ("Mine.", "Their exclusion.")
    assert not app.error


def test_settings(labelled):
    app = open_page(labelled, "modes")
    app.toggle[0].set_value(False)
    app.number_input[0].set_value(50)
    press(app, "Save settings")
    mode = mode_history(labelled, "refunds").mode
    assert (mode.reason_on_fail, mode.overlap) == (False, 0.5)


def test_agreement_with_one_labeller_and_then_two(labelled):
    assert "No trace has labels from two" in open_page(labelled, "agreement").text[0].value
    add_labels(labelled, "refunds", {"a": "fail", "b": "fail"}, "Bo")
    assert "1 conflict is in the adjudication" in open_page(labelled, "agreement").warning[0].value


def test_inviting_and_revoking(project):
    app = open_page(project, "invites")
    app.text_input[0].set_value("Ana")
    press(app, "Make a link")
    assert "/join/" in app.code[0].value
    press(app, "Revoke")
    assert list_invites(project)[0].revoked
    assert not app.code


@pytest.mark.parametrize(
    ("role", "closed"),
    [
        (
            Role.LABELLER,
            VIEWS.keys()
            - {"home", "scorecard", "read", "notes", "note_groups", "label", "label_pairs", "history"},
        ),
        (Role.ENGINEER, {"invites"}),
    ],
)
def test_pages_beyond_a_role_are_refused(labelled, role, closed):
    for name in closed:
        app = open_page(labelled.as_user(User("Ana", role)), name)
        assert [note.value for note in app.info] == ["This page is not part of your invite."]
        assert not app.title
