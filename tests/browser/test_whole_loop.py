import json
import re

from playwright.sync_api import expect

from tests.support.browser import choose, press, settle

HOSTILE = "![x](http://127.0.0.1:9/x.png) <img src=http://127.0.0.1:9/y.png> $a$ :red[b]"


def follow(page, name):
    page.get_by_test_id("stMain").get_by_role("link", name=name).click()
    settle(page)


def go(page, name, tab=None):
    page.get_by_test_id("stSidebar").get_by_role("link", name=re.compile(f"{name}$")).first.click()
    settle(page)
    if tab:
        page.get_by_role("tab", name=tab, exact=True).click()
        settle(page)


def upload(page, file):
    settle(page)  # an import's message comes before its uploader is replaced
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("The first traces")).to_be_visible()
    settle(page)


def open_the_test_split(page):
    expect(page.get_by_text("On traces that it was not tuned on")).to_have_count(0)
    page.get_by_text("I have finished tuning").click()
    settle(page)
    page.get_by_role("button", name="Open the test split").click()
    expect(page.get_by_text("On traces that it was not tuned on")).to_be_visible()
    settle(page)


def downloaded(page, button, path):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    download.value.save_as(path)
    return path.read_text(encoding="utf-8")


def write_traces(path, failures, passes, *, labelled):
    rows = ["question,answer" + ",label" * labelled]
    for n in range(failures + passes):
        answer, label = ("We refund it", "fail") if n < failures else ("We repair it", "pass")
        rows.append(f"{path.stem}{n}?,{answer} {HOSTILE}" + f",{label}" * labelled)
    path.write_text("\n".join(rows), encoding="utf-8")
    return path


def test_from_an_upload_to_the_downloaded_report(project, serve, page, tmp_path):
    project.create()
    server = serve(project)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(server.url)
    page.get_by_role("button", name="Import traces").click()
    settle(page)
    upload(page, write_traces(tmp_path / "labelled.csv", 80, 80, labelled=True))
    page.get_by_label("Name of the failure mode").fill(f"Refunds {HOSTILE}")
    page.get_by_label("An answer fails when").fill(f"It promises a refund. {HOSTILE}")
    press(page, "Add the failure mode")
    choose(page, "Column of people's labels", "label")
    press(page, "Import")
    expect(page.get_by_text("Added 160 labels")).to_be_visible()
    upload(page, write_traces(tmp_path / "production.csv", 30, 170, labelled=False))
    press(page, "Import")

    go(page, "Label")
    expect(page.get_by_text("Final answer", exact=True)).to_be_visible()
    page.wait_for_timeout(500)
    page.keyboard.press("s")
    go(page, "Failure modes", "Split")
    press(page, "Split them")
    expect(page.get_by_text("Test has at least 30 failures and 30 passes.")).to_be_visible()

    follow(page, "Tune a judge on dev")
    page.get_by_text("Keywords", exact=True).click()
    settle(page)
    page.get_by_label("Name", exact=True).fill("rule")
    page.get_by_role("textbox", name="Keywords").fill("refund")
    page.get_by_label("Name", exact=True).click()
    settle(page)
    press(page, "Make the judge")
    page.get_by_role("button", name="Run on dev").click()
    expect(page.get_by_text("On dev, the judge caught 34 of 34 failures")).to_be_visible()

    follow(page, "Validate it on the test split")
    open_the_test_split(page)
    follow(page, "Measure the pass rate")
    page.get_by_role("button", name="Run on production").click()
    expect(page.get_by_text("About 85.0% of the answers pass")).to_be_visible()

    follow(page, "Export the report")
    html = downloaded(page, "Download the report", tmp_path / "report.html")
    for name in ("Home", "Failure modes"):
        go(page, name)
    page.set_content(html)
    expect(page.get_by_text("caught 34 of 34 failures")).to_be_visible()
    expect(page.get_by_text(f"It promises a refund. {HOSTILE}")).to_be_visible()
    assert [url for url in requests if not url.removeprefix("blob:").startswith(server.url)] == []


def test_peoples_labels_and_gpt4s_verdicts_give_the_published_counts(project, serve, page, shared, tmp_path):
    project.add_mode("wrong", "The answer is not correct.")
    page.goto(f"{serve(project).url}/data")
    upload(page, shared / "data/nq301/traces.jsonl")
    choose(page, "Column of people's labels", "human")
    choose(page, "Column of a judge's verdicts", "gpt4")
    press(page, "Import")
    follow(page, "Split 1,4")
    page.get_by_text("Shares and seed").click()
    for label, percent in (("Train, %", "0"), ("Test, %", "100")):
        page.get_by_label(label, exact=True).fill(percent)
        page.keyboard.press("Enter")
        settle(page)
    press(page, "Split them")
    go(page, "Validate")
    open_the_test_split(page)
    expect(page.get_by_text("caught 582 of 674 failures and passed 678 of 815")).to_be_visible()
    go(page, "Pass rate", "Report")
    found = json.loads(downloaded(page, "JSON", tmp_path / "report.json"))["validation"]
    wanted = json.loads((shared / "data/nq301/expected.json").read_text())["judges"]["gpt4"]
    ours = ("failures_caught", "failures_missed", "false_alarms", "passes_confirmed", "no_verdict")
    assert [found[name] for name in ours] == [wanted[name] for name in ("tp", "fn", "fp", "tn", "left_out")]


def test_the_batch_in_view_follows_from_page_to_page(demo, serve, page):
    page.goto(serve(demo).url)
    for tab in (None, "Report", None):
        go(page, "Pass rate", tab)
        expect(page.get_by_role("combobox", name="Batch")).to_have_value("release-2")
    choose(page, "Batch", "labelled")
    go(page, "Pass rate", "Report")
    expect(page.get_by_text("Pass rate of labelled", exact=True).last).to_be_visible()
    expect(page.get_by_role("combobox", name="Batch")).to_have_value("labelled")
