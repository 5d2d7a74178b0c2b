"""Every editor, with a second tab that saves first."""

import pytest

from tests.support.pages import open_page
from tests.support.pairs import outputs
from tests.support.tuning import MODE, fill

SERVER = {"base_url": "http://127.0.0.1:9/v1", "key_env": "MY_KEY"}
MINE, THEIRS = "Mine {{ answer }}", "Theirs {{ answer }}"


class Prompt:
    page, box, button, place = "judge", "Template", "Save as a new version", {"tab": "Edit"}

    def create(self, project):
        project.add_judge("j", MODE, "openai:m", **SERVER)

    def save(self, project, text):
        project.add_judge("j", template=text)

    def stored(self, project):
        return project.list_judges()[0].spec

    def text(self, project):
        return self.stored(project)["template"].strip()


class Rule(Prompt):
    box = "Keywords"

    def create(self, project):
        self.save(project, "first")

    def save(self, project, text):
        project.add_judge("j", MODE, keywords=[text])

    def text(self, project):
        return self.stored(project)["keywords"][0]


class Scorer:
    page, box, button, place = "scores", "Criteria", "Save", {"tab": "Settings"}

    def create(self, project):
        project.add_scorer("s", "openai:m", criteria="First.", **SERVER)

    def save(self, project, text):
        project.add_scorer("s", criteria=text)

    def stored(self, project):
        return project.list_scorers()[0].spec

    def text(self, project):
        return self.stored(project)["rubric"]["criteria"]


class PairJudge:
    page, box, button, place = "compare", "What makes an answer better?", "Save", {}

    def create(self, project):
        project.set_up_comparison({name: outputs(name, 4, 3) for name in "ab"}, "openai:m", **SERVER)

    def save(self, project, text):
        project.set_up_comparison(criteria=text)

    def stored(self, project):
        return project.list_comparisons()[0].judge

    def text(self, project):
        return project.list_comparisons()[0].criteria


def labelled(widgets, start):
    return next(widget for widget in widgets if widget.label.startswith(start))


def opened(project, editor):
    editor.create(fill(project))
    app = open_page(project, editor.page)
    app.query_params.update(editor.place)
    return app.run()


def press(app, label):
    assert not labelled(app.button, label).click().run().exception


@pytest.mark.parametrize("editor", [Prompt(), Rule(), Scorer(), PairJudge()], ids=lambda editor: editor.box)
def test_the_second_to_save_is_told_and_keeps_their_text(sqlite_project, editor):
    project, app = sqlite_project, opened(sqlite_project, editor)
    editor.save(project, "Unedited boxes follow {{ answer }}")
    assert labelled(app.run().text_area, editor.box).value.startswith("Unedited")

    labelled(app.text_area, editor.box).set_value(MINE)
    editor.save(project, THEIRS)
    press(app, editor.button)
    assert "Another change was saved" in app.error[0].value
    assert any(THEIRS in code.value for code in app.code)
    assert (labelled(app.text_area, editor.box).value, editor.text(project)) == (MINE, THEIRS)

    labelled(app.checkbox, "I have read it").check()
    press(app, editor.button)
    assert editor.text(project) == MINE


def test_labelling_settings_are_not_saved_over_unseen(sqlite_project):
    app = open_page(fill(sqlite_project), "modes")
    labelled(app.number_input, "Percentage").set_value(50.0)
    sqlite_project.edit_mode(MODE, overlap=0.3)
    press(app, "Save settings")
    assert "Another change was saved" in app.error[0].value
    assert (labelled(app.number_input, "Percentage").value, sqlite_project.list_modes()[0].overlap) == (
        50,
        0.3,
    )


@pytest.mark.parametrize("editor", [Prompt(), Scorer(), PairJudge()], ids=lambda editor: editor.box)
def test_another_host_clears_the_key_variable_and_says_so(sqlite_project, editor):
    app = opened(sqlite_project, editor)
    labelled(app.text_input, "Base URL").set_value("http://localhost:9/v1")
    press(app, editor.button)
    assert editor.stored(sqlite_project).get("key_env") is None
    assert any("MY_KEY is cleared" in notice for notice in notices(app))


def test_the_library_says_that_the_key_variable_is_cleared(sqlite_project, caplog):
    Prompt().create(fill(sqlite_project))
    sqlite_project.add_judge("j", base_url="http://127.0.0.1:10/v1")
    assert not caplog.messages
    sqlite_project.add_judge("j", base_url="http://localhost:9/v1")
    assert "MY_KEY is cleared" in caplog.text


def test_saving_an_earlier_versions_settings_says_which_is_current(sqlite_project):
    editor = Rule()
    app = opened(sqlite_project, editor)
    editor.save(sqlite_project, "second")
    labelled(app.run().text_area, editor.box).set_value("first")
    press(app, editor.button)
    assert any("the very settings of version 1" in notice for notice in notices(app))


def notices(app):
    return app.session_state["notices"]
