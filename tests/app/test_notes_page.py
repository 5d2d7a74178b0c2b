import pytest

from tests.support.notes import REFUNDS, RUDENESS, note_in_group
from tests.support.pages import open_page
from tests.support.projects import add_traces, made_up
from workbench.app.navigation import views_of
from workbench.core.users import Role, User


@pytest.fixture
def week(project):
    add_traces(project, "week", made_up("abcdef"))
    return project


def click(app, label):
    [button] = (button for button in app.button if button.label == label)
    assert not button.click().run().exception
    return app


def likeliest(app):
    return next(button.label for button in app.button if button.proto.type == "primary")


def groups_of(project):
    return [note.group for note in project.list_notes().notes]


def test_every_tab_opens_before_there_is_a_note(week):
    app = open_page(week, "notes")
    assert "no notes yet" in app.info[0].value
    for name in views_of("notes"):
        assert not open_page(week, name).error


def test_notes_are_sorted_put_off_and_taken_back(week):
    note_in_group(week, "Refunds", {"a": REFUNDS[0], "b": REFUNDS[1]})
    note_in_group(week, "Tone", {"c": RUDENESS[0]})
    week.add_note("d", RUDENESS[1])
    week.add_note("e", "A refund, again.")
    app = open_page(week, "notes")
    assert likeliest(app) == "Tone"
    assert likeliest(click(app, "Decide later")) == "Refunds"
    click(app, "Refunds")
    assert groups_of(week)[3:] == [None, "Refunds"]
    assert "a name" in click(app, "Add").error[0].value
    click(app, "Undo “Refunds”")
    assert groups_of(week)[3:] == [None, None]


def test_a_note_is_changed_and_deleted_before_it_is_sorted(week):
    week.add_note("a", "Rood.", step=2)
    app = open_page(week, "notes")
    app.text_area[0].set_value("Rude.")
    click(app, "Save the note")
    assert [(note.text, note.step) for note in week.list_notes().notes] == [("Rude.", 2)]
    click(app, "Delete the note")
    assert week.list_notes().notes == []


def test_a_labeller_is_offered_only_their_own_notes_to_sort(week, monkeypatch):
    week.add_note("a", "The owner's.")
    ann = week.as_user(User("ann", Role.LABELLER))
    monkeypatch.setattr("workbench.app.navigation.current_store", lambda: ann)
    app = open_page(week, "notes")
    assert [tab.label for tab in app.tabs] == ["Read", "Group", "Edit groups"]
    assert "no notes yet" in app.info[0].value


def test_a_group_needs_a_definition_to_become_a_failure_mode(week):
    note_in_group(week, "Refunds", {"a": REFUNDS[0]})
    app = open_page(week, "promotion")
    assert "a definition" in click(app, "Make the failure mode").error[0].value
    assert week.list_modes() == []
