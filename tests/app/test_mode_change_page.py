import pytest

from tests.support.pages import open_page


def named(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


@pytest.fixture
def app(sqlite_project):
    sqlite_project.add_mode("wrong", "It is wrong.")
    sqlite_project.add_mode("rude", "It is rude.")
    return open_page(sqlite_project, "modes")


def test_the_page_stays_on_a_mode_that_it_renames(app):
    named(app.text_input, "New name").set_value("untrue")
    named(app.button, "Rename").click().run()
    assert named(app.selectbox, "Failure mode").value == "untrue"


@pytest.mark.parametrize(("change", "button"), [("Merge it into another", "Merge"), ("Remove it", "Remove")])
def test_a_merge_or_a_removal_waits_for_the_modes_name(sqlite_project, app, change, button):
    named(app.radio, "What do you want").set_value(change).run()
    if button == "Merge":
        named(app.selectbox, "Merge into").set_value("rude").run()
    assert named(app.button, button).disabled
    named(app.text_input, "This cannot be undone").set_value("wrong").run()
    named(app.button, button).click().run()
    assert not app.exception
    assert [mode.name for mode in sqlite_project.list_modes()] == ["rude"]
