"""Labels and definitions that are changed from two places at once, and sheets that come back."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import choose, press, settle
from tests.support.labelling import Screen, label_log
from tests.support.projects import add_traces, made_up
from workbench.formats.tables.rows import read_rows
from workbench.formats.writing import write_rows


@pytest.fixture
def url(project, serve):
    add_traces(project, "all", made_up("abcd"))
    project.add_mode("tone", "Rude.")
    project.add_mode("facts", "Wrong.")
    return serve(project).url


def test_a_correction_outlasts_a_new_definition_and_an_undo(project, url, page):
    screen = Screen(page, f"{url}/label")
    screen.press("p")
    screen.saved()
    history = page.context.new_page()
    history.goto(f"{url}/label")
    expect(history.locator("#empty")).to_contain_text("have 3 traces open")

    history.goto(f"{url}/label?tab=My+labels")
    history.get_by_text("Pass").last.click()
    history.get_by_test_id("stForm").get_by_text("Fail", exact=True).click()
    history.get_by_role("textbox", name="Reason").fill("Curt.")
    press(history, "Save")
    expect(history.get_by_text("Reason: Curt.")).to_be_visible()
    page.bring_to_front()
    page.keyboard.press("u")
    expect(page.locator("#notice")).to_contain_text("You have corrected this label since")

    history.bring_to_front()
    history.get_by_text("Reason: Curt.").click()
    history.get_by_test_id("stForm").get_by_text("Pass", exact=True).click()
    project.edit_mode("tone", definition="Cold.")
    press(history, "Save")
    expect(history.get_by_role("alert")).to_contain_text("The definition has changed")
    press(history, "Save")
    expect(history.get_by_text("Reason: Curt.")).to_have_count(0)
    given = [(label.choice, label.reason, label.criteria_version) for label in label_log(project, "tone")]
    assert given == [("pass", "", 1), ("fail", "Curt.", 1), ("pass", "", 2)]


def test_a_sheet_of_the_second_mode_comes_back_to_it(project, url, page, tmp_path):
    page.goto(f"{url}/data")
    page.get_by_text("Export, or make a sheet").click()
    settle(page)
    choose(page, "For the failure mode", "facts")
    choose(page, "What to export", "Sheet to label offline")
    press(page, "Make the file")
    with page.expect_download() as download:
        page.get_by_role("button", name=re.compile("Download facts-sheet-")).click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    rows = [row | {"label": "Pass"} for _, row in read_rows(file)]
    write_rows(file, list(rows[0]), rows)
    page.reload()
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("This file was made for facts")).to_be_visible()
    settle(page)
    press(page, "Import")
    expect(page.get_by_text("for 'facts' (4 Pass, 0 Fail)")).to_be_visible()
    assert label_log(project, "tone") == []
