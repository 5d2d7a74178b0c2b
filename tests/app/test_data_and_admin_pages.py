import json
import re
from pathlib import Path

import pytest

from tests.support.pages import open_page
from tests.support.projects import add_traces, made_up
from tests.support.rates import JUDGE, MODE, standard_example
from workbench import app as app_package

CALL = {"tool_calls": [{"id": "1", "type": "function", "function": {"name": "cancel", "arguments": "{}"}}]}


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


def sizes(project):
    return {batch.name: batch.size for batch in project.list_batches()}


def test_a_wrong_size_draws_nothing_and_the_planned_one_is_offered(project):
    standard_example(project)
    for typed in (5, 20.5, 10**9, None):
        app = open_page(project, "pass_rate")
        labelled(app.number_input, "Labels in all").set_value(typed)
        labelled(app.button, "Start the audit").click().run()
        assert "takes a whole number from 10 to" in app.error[0].value
        assert not labelled(app.button, "Start the audit").disabled
    assert project.estimate(JUDGE, "live").audit is None
    link = open_page(project, "planner").get("page_link")[0].proto
    assert link.query_string == "labels=153"
    labelled(open_page(project, "pass_rate", labels="153").button, "Start the audit").click().run()
    assert project.estimate(JUDGE, "live").audit.drawn == 153


def test_streamlits_own_number_box_is_used_only_with_forms():
    sources = {file.name: file.read_text() for file in Path(app_package.__file__).parent.rglob("*.py")}
    loose = {name for name, code in sources.items() if ".number_input(" in code and "st.form(" not in code}
    assert loose == {"numbers.py"}


@pytest.mark.parametrize(("joins", "expected"), [(False, {"log": 1, "log 2": 1}), (True, {"log": 2})])
def test_a_file_with_a_batchs_name_is_kept_apart_unless_asked(project, tmp_path, joins, expected):
    add_traces(project, "log", made_up(["last week"]))
    (file := tmp_path / "log.csv").write_text("question,answer\nThis week?,Yes.\n")
    app = open_page(project, "data")
    labelled(app.text_input, "Or name a file").set_value(str(file)).run()
    if joins:
        labelled(app.radio, "A batch has").set_value("Add to the batch log")
    labelled(app.button, "Import").click().run()
    assert sizes(project) == expected


def test_the_usual_export_leaves_test_sealed(project):
    standard_example(project)
    before = project.openings_of_test(MODE)
    app = labelled(open_page(project, "data").button, "Make the file").click().run()
    assert app.get("download_button")[0].proto.label == "Download traces.csv"
    assert project.openings_of_test(MODE) == before


def test_asking_twice_for_an_invite_shows_one_link_until_it_is_hidden(project):
    app = open_page(project, "invites")
    labelled(app.text_input, "Name").set_value("Ana")
    first, second = (labelled(app.button, "Make a link").click().run().code[0].value for _ in range(2))
    assert re.search(r"/join/\S+", first)
    assert first == second == app.run().code[0].value
    assert not labelled(app.button, "Hide the link").click().run().code


def test_a_backup_is_restored_over_work_only_once_confirmed(project, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_traces(project, "monday", made_up(["a"]))
    saved = Path(project.backup())
    add_traces(project, "tuesday", made_up(["b"]))
    project.add_note("a", "It is curt.")
    app = open_page(project, "upkeep")
    labelled(app.selectbox, "Backup to restore").set_value(saved.name).run()
    assert "including 1 note" in app.warning[1].value
    assert labelled(app.button, "Restore").disabled
    app.checkbox[0].check().run()
    labelled(app.button, "Restore").click().run()
    assert sizes(project) == {"monday": 1}
    assert "To undo the restore" in app.success[0].value


@pytest.mark.parametrize(("earlier", "scope"), [({"content": "Hi"}, "answer"), (CALL, "conversation")])
def test_a_failure_mode_made_for_an_agents_runs_is_about_whole_conversations(
    project, tmp_path, earlier, scope
):
    turns = [{"role": "user", "content": "Cancel it."}, {"role": "assistant", **earlier}]
    turns += [{"role": "user", "content": "Done?"}, {"role": "assistant", "content": "Yes."}]
    (file := tmp_path / "runs.jsonl").write_text(json.dumps({"messages": turns}))
    app = open_page(project, "data")
    labelled(app.text_input, "Or name a file").set_value(str(file)).run()
    labelled(app.text_input, "Name of the failure mode").set_value("wrong")
    labelled(app.text_area, "An answer fails").set_value("It does the wrong thing.")
    labelled(app.button, "Add the failure mode").click().run()
    assert [mode.scope for mode in project.list_modes()] == [scope]
