"""An agent's runs on the keyboard screen: moving through steps, marking one, and writing notes."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import serving
from tests.support.labelling import Screen, label_log
from tests.support.projects import add_traces
from workbench import Project
from workbench.core.traces import Attachment, Message, Trace

PIXEL = "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"
# By the events' own clock, so that a busy machine cannot make two words of it.
TYPE_START = """(text) => {
  const start = performance.now();
  for (const [n, key] of [...text].entries()) {
    const event = new KeyboardEvent("keydown", { key });
    document.body.dispatchEvent(Object.defineProperty(event, "timeStamp", { value: start + 140 * n }));
  }
}"""


def run(number):
    calls = [
        message
        for n in range(8)
        for message in (Message("tool_call", f"look({n})"), Message("tool_result", f"{'word ' * 50}end {n}"))
    ]
    return Trace(
        f"r{number}", f"Task {number}", None, tools=tuple(calls), attachments=(Attachment(0, "image", PIXEL),)
    )


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("runs"))
    add_traces(project, "runs", map(run, range(60)))
    with serving(project) as server:
        yield project, server.url


def notes_on(project, *trace_ids):
    notes = project.list_notes().notes
    return sorted((note.trace_id, note.text, note.step) for note in notes if note.trace_id in trace_ids)


def test_notes_are_written_changed_and_undone_and_wait_out_a_reload(site, page):
    project, url = site
    read_before = project.reading_progress().own  # in the other tests, which may have run first
    screen = Screen(page, f"{url}/notes")
    fine, noted = screen.press("p"), screen.shown()
    page.keyboard.type("jjm\nLooks twice.\n")
    screen.press("ArrowLeft")
    page.get_by_label("Note", exact=True).fill("Looks eight times.")
    screen.shown()
    page.keyboard.press("Enter")
    screen.saved()
    assert notes_on(project, fine, noted) == [(noted, "Looks eight times.", 2)]
    screen.press("u")
    screen.saved()
    assert notes_on(project, noted) == [(noted, "Looks twice.", 2)]
    screen.press("ArrowRight")
    with project.write():
        typed = screen.shown()
        page.evaluate(TYPE_START, "Pr")  # P is the key for Fine
        page.keyboard.type("omises too much.")
        assert screen.press("Enter") == typed
        page.reload()
        assert screen.shown() not in (fine, noted, typed)
    screen.saved()
    assert notes_on(project, typed) == [(typed, "Promises too much.", None)]
    expect(page.locator("#meters")).to_contain_text(f"You have read {read_before + 3}")


def test_keys_and_clicks_move_through_a_run_and_mark_its_first_wrong_step(site, page):
    project, url = site
    project.add_mode("loops", "The agent repeats itself.", scope="conversation")
    screen = Screen(page, f"{url}/label?failure-mode=loops")
    by_key = screen.shown()
    expect(screen.item.get_by_role("img")).to_have_js_property("naturalWidth", 1)
    expect(screen.item).not_to_contain_text("No final answer")
    page.keyboard.type("j" * 18 + "k")
    expect(screen.item.locator(".cursor")).to_have_attribute("data-step", "16")
    expect(screen.item.get_by_text("end 7")).to_be_hidden()
    page.keyboard.type("xm")
    expect(screen.item.get_by_text("end 7")).to_be_visible()
    expect(screen.item.get_by_text("First wrong step")).to_be_in_viewport()
    page.keyboard.type("fLoops.\n")
    by_click = screen.press("f")
    screen.item.locator("[data-step='3'] > .number").click()
    page.keyboard.type("Again.\n")
    passed = screen.shown()
    page.keyboard.type("jmp")
    screen.saved()
    assert [(e.trace_id, e.choice, e.step) for e in label_log(project, "loops")] == [
        (by_key, "fail", 16),
        (by_click, "fail", 3),
        (passed, "pass", None),
    ]


def test_a_promoted_note_is_a_draft_that_only_a_fail_takes(site, page):
    project, url = site
    ids = [project.add_note(id_, f"Slow on {id_}.", step=4).id for id_ in ("r1", "r2")]
    project.group_notes("slow", ids)
    project.promote_group("slow", "The agent is slow.", scope="conversation")
    screen = Screen(page, f"{url}/label?failure-mode=slow")
    expect(page.get_by_label("Reason")).to_have_value("Slow on r1.")
    expect(screen.item.get_by_text("First wrong step")).to_be_in_viewport()
    assert label_log(project, "slow") == []
    screen.press("f")
    screen.press("r")
    page.keyboard.type(" Or is it?")
    page.keyboard.press("Escape")
    page.keyboard.press("p")
    screen.saved()
    assert [(e.trace_id, e.choice, e.reason, e.step, e.queue) for e in label_log(project, "slow")] == [
        ("r1", "fail", "Slow on r1.", 4, "noted"),
        ("r2", "pass", "", None, "noted"),
    ]
