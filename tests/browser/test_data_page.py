import re

from playwright.sync_api import expect

from tests.support.browser import choose, press, settle
from tests.support.rates import JUDGE, standard_example
from workbench.formats.tables.rows import read_rows
from workbench.workflows.labelling.failure_modes import add_mode

TABLE = "id;Pytanie;answer;has_error\n007;Czy mogę?;Tak.;0\n7;![x](http://127.0.0.1/x);=1+1;1\n8;Cut short\n"


def test_upload_put_right_import_and_download(project, serve, page, tmp_path):
    add_mode(project, "tone", "Rude.")
    (file := tmp_path / "week 1.csv").write_text(TABLE, encoding="utf-8")
    page.goto(f"{serve(project).url}/data")
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("No traces were recognised")).to_be_visible()
    settle(page)
    choose(page, "Question", "Pytanie")
    expect(page.get_by_text("The first traces")).to_be_visible()
    choose(page, "Column of people's labels", "has_error")
    press(page, "Import")
    expect(page.get_by_role("alert").filter(has_text="row 4: has 2 cells")).to_be_visible()
    page.get_by_text("Sheet, encoding, dates, and which rows").click()
    settle(page)
    page.wait_for_timeout(500)  # a click can miss its target while the fold is opening
    page.get_by_text("Skip bad rows, and give them").click()
    expect(page.get_by_role("checkbox", name="Skip bad rows")).to_be_checked()
    settle(page)
    press(page, "Import")
    expect(page.get_by_role("alert").filter(has_text="does not say what that means")).to_be_visible()
    choose(page, "The value that passes", "0")
    page.get_by_text("These traces were picked for their content").click()
    settle(page)
    press(page, "Import")
    expect(
        page.get_by_text(
            re.compile(r"Added 2 traces to the batch 'week 1'. Added 2 labels by .* Skipped 1 bad row.")
        )
    ).to_be_visible()
    expect(page.get_by_role("button", name="Download the skipped rows")).to_be_visible()
    settle(page)
    page.get_by_text("Export, or make a sheet").click()
    choose(page, "What to export", "Labels")
    press(page, "Make the file")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download tone-labels.csv").click()
    download.value.save_as(out := tmp_path / "labels.csv")
    assert {row["id"]: row["label"] for _, row in read_rows(out)} == {"007": "pass", "7": "fail"}
    assert {row["queue"] for _, row in read_rows(out)} == {"hunted"}


def test_a_column_of_categories_labels_several_modes(project, serve, page, tmp_path):
    add_mode(project, "tone", "Rude.")
    add_mode(project, "refunds", "Promises one.")
    file = tmp_path / "review.csv"
    file.write_text("question,answer,problems,human_rating\nQ1,A,rude; Refunds,1\nQ2,A,,5\nQ3,A,tone,2\n")
    page.goto(f"{serve(project).url}/data")
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text(re.compile("Not kept.*human_rating"))).to_be_visible()
    settle(page)
    choose(page, "Column of failure categories", "problems")
    choose(page, "'rude'", "tone")
    press(page, "Import")
    expect(page.get_by_role("alert").filter(has_text="is empty in 1 row")).to_be_visible()
    page.get_by_text("Somebody read it and found no failure").click()
    settle(page)
    press(page, "Import")
    expect(page.get_by_text(re.compile(r"Added 6 labels .*'tone' \(1 Pass, 2 Fail\)"))).to_be_visible()


def test_no_click_loses_a_write_or_makes_a_wrong_one(project, serve, page, tmp_path):
    standard_example(project)
    (file := tmp_path / "week 2.csv").write_text("question,answer\nOpen today?,Yes.\n")
    page.goto(f"{serve(project).url}/data")
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("The first traces")).to_be_visible()
    with project.write():  # the import waits its turn
        page.get_by_role("button", name="Import", exact=True).click()
        expect(page.get_by_text("It goes on if you leave")).to_be_visible()
        page.get_by_role("link", name="Admin").click()
        expect(page.get_by_role("button", name="Make a link")).to_be_visible()
        expect(page.get_by_text("Importing week 2.csv")).to_be_visible()
    expect(page.get_by_text("Added 1 trace to the batch 'week 2'")).to_be_visible()
    press(page, "Dismiss")

    page.get_by_role("textbox", name="Name").fill("Ana")
    page.get_by_role("button", name="Make a link").dblclick(delay=50)
    settle(page)
    expect(page.get_by_test_id("stCode")).to_contain_text("/join/")

    page.get_by_role("link", name="Pass rate").click()
    choose(page, "Batch", "live")
    page.get_by_role("tab", name="Plan").click()
    page.get_by_role("spinbutton", name="Target width").press("ArrowUp")
    settle(page)
    page.get_by_role("button", name="Costs").click()
    expect(page.get_by_label("One judged trace")).not_to_have_value("")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Audit the batch").click()
    page.get_by_label("Labels in all").fill("5")
    page.get_by_role("button", name="Start the audit").click()
    expect(page.get_by_text("takes a whole number from 10")).to_be_visible()
    page.get_by_label("Labels in all").fill("101")
    press(page, "Start the audit")
    expect(page.get_by_text("waiting for 101 labels").first).to_be_visible()
    assert project.estimate(JUDGE, "live").audit.drawn == 101
