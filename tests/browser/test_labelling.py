"""The keyboard screen in Chromium: nothing lost, nothing misplaced."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import serving
from tests.support.labelling import Screen, label_log
from tests.support.projects import add_labels, add_traces, made_up
from workbench import Project
from workbench.core.labels import standing
from workbench.core.traces import Message, Trace
from workbench.workflows.admin.invites import invite
from workbench.workflows.labelling.failure_modes import add_mode, edit_mode

HOSTILE = "![x](x.png) <img src=y> <b>bold</b> $a*b*c$ :red[z] -- a -> b"
# Made in the page, so that a busy machine cannot space them out.
QUICK_PRESSES = """async (presses) => {
  const events = Array.from({ length: presses }, () => new KeyboardEvent("keydown", { key: "p" }));
  for (const event of events) {
    document.body.dispatchEvent(event);
    await new Promise(requestAnimationFrame);
  }
}"""

# Keys 140 ms apart by the events' own clock, for the same reason.
TYPE = """async (text) => {
  const start = performance.now();
  for (const [n, key] of [...text].entries()) {
    const event = new KeyboardEvent("keydown", { key });
    document.body.dispatchEvent(Object.defineProperty(event, "timeStamp", { value: start + 140 * n }));
    await new Promise((done) => setTimeout(done, start + 140 * (n + 1) - performance.now()));
  }
}"""


def filled(project, count=400):
    add_traces(project, "first", made_up(f"t{n}" for n in range(count)))
    add_mode(project, "rude", "The answer is rude.")
    return project


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    project = filled(Project(tmp_path_factory.mktemp("labelling")))
    with serving(project) as server:
        yield project, server.url


@pytest.fixture
def screen(site, page):
    return Screen(page, f"{site[1]}/label")


@pytest.fixture
def written(site):
    """What this test has added to the log."""
    before = len(label_log(site[0], "rude"))
    return lambda: [(e.trace_id, e.choice, e.reason) for e in label_log(site[0], "rude")[before:]]


def test_each_key_does_its_job(screen, page, written):
    first, second = screen.press("p"), screen.press("2")
    page.keyboard.press("Enter")  # not without a reason
    page.keyboard.type("Puts fuss 1st")
    page.keyboard.press("Enter")
    third, fourth = screen.press("s"), screen.press("1")
    page.keyboard.press("u")
    assert screen.shown() == fourth
    for _ in range(2):
        page.keyboard.press("ArrowLeft")
    expect(page.locator("#given")).to_have_text("You chose Fail")
    assert screen.press("p") == second
    page.keyboard.press("u")
    page.keyboard.press("ArrowRight")
    assert screen.shown() == third
    page.keyboard.press("?")
    expect(page.get_by_text("Undo the last label")).to_be_visible()
    screen.saved()
    assert written() == [
        (first, "pass", ""),
        (second, "fail", "Puts fuss 1st"),
        (third, "skip", ""),
        (fourth, "pass", ""),
        (fourth, "undo", ""),
        (second, "pass", ""),
        (second, "fail", "Puts fuss 1st"),
    ]


def test_a_reason_goes_only_with_the_choice_that_it_was_written_for(screen, page, written):
    pressed = []
    for last_key in "psf":
        pressed.append(screen.press("f"))
        page.keyboard.type("Curt.")
        page.keyboard.press("Escape")
        page.keyboard.press(last_key)
    pressed.append(screen.press("r"))
    page.keyboard.type("Kind.")
    page.keyboard.press("Escape")
    page.keyboard.press("p")
    screen.saved()
    given = [("pass", ""), ("skip", ""), ("fail", "Curt."), ("pass", "Kind.")]
    assert written() == [(id_, *label) for id_, label in zip(pressed, given, strict=True)]


def test_a_reason_keeps_the_first_letter_that_opened_its_box_and_gains_no_shortcut(screen, page):
    screen.shown()
    reason = page.get_by_label("Reason")
    whole = {text: text for text in ("Fibs a lot", "Rambles on", "false claim", "rude tone", "final word")}
    whole |= {text: text for text in ("rambles on", "really long", "fake link", "relies on a guess")}
    after_key = {"facts up": "acts up", "fFibs": "Fibs", "rrude tone": "rude tone", "Fwrong": "wrong"}
    after_key |= {"falso rude": "also rude", "revery line": "every line"}
    for keys, text in (whole | after_key).items():
        page.keyboard.type(keys)
        expect(reason).to_have_value(text)
        reason.clear()
        page.keyboard.press("Escape")


def test_the_buttons_work_and_are_in_view_on_a_phone(site, page, written):
    page.set_viewport_size({"width": 360, "height": 700})
    screen = Screen(page, f"{site[1]}/label")
    first = screen.shown()
    for part in ("#choices", "#item .final", "#definition", "#status"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    page.get_by_role("button", name="Fail").click()
    page.get_by_label("Reason").fill("Curt.")
    page.get_by_role("button", name="Save").click()
    second = screen.shown()
    page.get_by_role("button", name="Pass").click()
    page.get_by_role("button", name="Undo").click()
    screen.saved()
    assert written() == [(first, "fail", "Curt."), (second, "pass", ""), (second, "undo", "")]


def test_a_double_press_or_a_burst_labels_only_the_trace_that_was_seen(screen, page, written):
    shown = []
    for presses in (2, 30):
        shown.append(screen.shown())
        page.evaluate(QUICK_PRESSES, presses)
    screen.saved()
    assert written() == [(id_, "pass", "") for id_ in shown]


def test_a_sentence_typed_outside_the_reason_box_changes_no_label(site, screen, page, written):
    first, second = screen.press("p"), screen.shown()
    expect(page.locator("#given")).to_have_text("Last: Pass")
    for sentence in ("passage does", "suppo", "pro", "un", "va"):
        page.evaluate(TYPE, sentence)
        expect(page.locator("#notice")).to_contain_text("looked like typing")
        expect(page.locator("#raw")).not_to_have_attribute("aria-pressed", "true")
        page.wait_for_timeout(600)
        assert screen.shown() == second
    screen.saved()
    touched = {id_ for id_, _, _ in written()}
    stand = [
        e for id_ in touched for e in standing(e for e in label_log(site[0], "rude") if e.trace_id == id_)
    ]
    assert [(e.trace_id, e.choice) for e in stand] == [(first, "pass")]
    screen.press("p")
    expect(page.locator("#notice")).to_be_hidden()
    screen.saved()
    assert written()[-1] == (second, "pass", "")


def test_a_slip_of_the_finger_spares_earlier_choices(screen, page, written):
    pressed = [screen.press("p"), screen.press("1")]
    slipped = screen.shown()
    page.evaluate(TYPE, "po")
    screen.saved()
    assert written() == [*((id_, "pass", "") for id_ in (*pressed, slipped)), (slipped, "undo", "")]


def test_passages_and_answer_are_read_together_in_small_windows(site, page):
    history = (Message("user", "Earlier. " * 200),)
    trace = Trace("rag", "Needle?", "A line.\n" * 8, history=history, context=("Long. " * 900, HOSTILE))
    add_traces(site[0], "first", [trace])
    screen = Screen(page, f"{site[1]}/label")
    screen.pick("Queue", "Text search")
    page.get_by_label("Containing").fill("needle")
    page.keyboard.press("Enter")
    expect(screen.item).to_contain_text("Needle?")
    for width, height in ((1280, 620), (1024, 768)):
        page.set_viewport_size({"width": width, "height": height})
        screen.press("v")  # paints the trace afresh
        expect(page.get_by_text("Passage 1 of 2")).to_be_in_viewport()
        page.locator("#passages").get_by_text(HOSTILE, exact=True).scroll_into_view_if_needed()
        for part in ("#item .final", "#choices", "#help kbd"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    page.set_viewport_size({"width": 360, "height": 700})
    page.reload()
    for part in ("#item .final", "#choices"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    screen.item.get_by_text(HOSTILE, exact=True).scroll_into_view_if_needed()
    expect(page.locator("#choices")).to_be_in_viewport(ratio=0.99)


def test_a_held_key_labels_one_trace_and_types_no_reason(screen, page, written):
    shown = screen.shown()
    for key in "pf":
        for _ in range(3):
            page.keyboard.down(key)
            screen.shown()
        page.keyboard.up(key)
    expect(page.get_by_label("Reason")).to_have_value("")
    screen.saved()
    assert written() == [(shown, "pass", "")]


@pytest.mark.parametrize("leave", ["reload", "close"])
def test_labels_wait_out_an_import_and_survive_leaving(site, screen, page, written, leave):
    project, url = site
    screen.shown()
    with project.write():
        # More than the buffer holds, so the server has to go on serving.
        pressed = [screen.press("p") for _ in range(10 if leave == "reload" else 2)]
        expect(screen.status).to_contain_text(f"busy, perhaps with an import. {len(pressed)} kept")
        if leave == "reload":
            page.reload()
        else:
            page.close()
            screen = Screen(page.context.new_page(), f"{url}/label")
        assert screen.shown() not in pressed
        assert written() == []
    screen.saved()
    assert written() == [(id_, "pass", "") for id_ in pressed]


def test_the_outbox_keeps_the_names_that_browsers_have_stored(site, screen, page):
    with site[0].write():
        screen.press("p")
        stored = page.evaluate("Object.entries(localStorage)")
    screen.saved()
    (entry,) = (json.loads(value) for key, value in stored if key.startswith("workbench outbox "))
    assert set(entry) == {"uid", "order", "id", "ticket", "choice", "reason", "version"}


def test_two_tabs_get_different_traces_and_write_each_label_once(site, screen, page, written):
    project, url = site
    other = Screen(page.context.new_page(), f"{url}/label")
    with project.write():  # both tabs then send both tabs' labels
        pressed = [tab.press("p") for tab in (screen, other, screen, other)]
    screen.saved()
    other.saved()
    assert len(set(pressed)) == 4
    assert written() == [(id_, "pass", "") for id_ in pressed]


def test_a_label_for_a_trace_that_was_not_served_is_refused(screen, page, written):
    shown = screen.shown()
    page.locator(".screen").evaluate(
        "({ screen: { buffer } }, id) => (buffer.current.token = buffer.current.token.replace(id, 'other'))",
        shown,
    )
    page.keyboard.press("p")
    expect(page.locator("#notice")).to_contain_text("A label was not saved")
    assert written() == []


def test_a_new_definition_reaches_the_open_screen(site, screen, page):
    project, _ = site
    old = screen.press("p")
    screen.saved()
    mode = edit_mode(project, "rude", definition="The answer is rude or curt.")
    expect(page.locator("#definition")).to_contain_text("rude or curt")
    expect(page.locator("#notice")).to_contain_text("The definition has changed")
    expect(page.locator("#meters")).to_contain_text("To relabel")
    screen.press("p")
    screen.saved()
    before, after = label_log(project, "rude")[-2:]
    assert (before.trace_id, before.criteria_version) == (old, mode.criteria.version - 1)
    assert (after.queue, after.criteria_version) == ("relabel", mode.criteria.version)


def test_search_finds_a_trace_and_both_views_show_it_without_metadata(site, screen, page):
    project, _ = site
    add_traces(
        project, "first", [Trace("odd", HOSTILE, HOSTILE, (f"{HOSTILE}!",), metadata={"judge": "hidden"})]
    )
    screen.pick("Queue", "Text search")
    page.get_by_label("Containing").fill("$a*b*c$")
    page.keyboard.press("Enter")
    expect(screen.item.get_by_text(HOSTILE)).to_have_count(3)
    expect(screen.item).not_to_contain_text("hidden")
    screen.press("v")
    expect(screen.item.locator(".plain")).to_have_text([HOSTILE, HOSTILE, f"{HOSTILE}!"])
    screen.press("p")
    expect(page.locator("#empty")).to_contain_text("No unlabelled trace contains this text")
    screen.saved()


def test_conflicts_are_hidden_from_labellers_and_settled_by_the_owner(site, screen, page, browser):
    project, url = site
    add_traces(project, "first", made_up(["torn"]))
    add_labels(project, "rude", {"torn": "pass"}, "Ann")
    add_labels(project, "rude", {"torn": "fail"}, "Bob")
    with browser.new_context() as context:
        expert = Screen(context.new_page(), invite(project, "Cy", url=url).link)
        labelled = expert.press("p")
        expert.saved()
        expect(expert.page.locator("#meters")).not_to_contain_text("Conflicts")
        expert.page.get_by_role("combobox", name="Queue").click()
        expect(expert.page.get_by_role("option", name="Skipped")).to_be_visible()
        expect(expert.page.get_by_role("option", name="Adjudication")).to_have_count(0)
    screen.pick("Queue", "Adjudication")
    for text in ("Your choice is final", "Bob: Fail Reason for torn."):
        expect(page.locator("footer").get_by_text(text)).to_be_in_viewport()
    screen.press("p")
    screen.saved()
    assert [(e.trace_id, e.labeller, e.queue == "adjudication") for e in label_log(project, "rude")[-2:]] == [
        (labelled, "Cy", False),
        ("torn", "owner", True),
    ]


def test_labels_outlive_a_killed_server_and_keep_to_their_project(tmp_path, page):
    ours, other = filled(Project(tmp_path / "ours"), 20), filled(Project(tmp_path / "other"), 20)
    with serving(ours) as server:
        screen = Screen(page, f"{server.url}/label")
        pressed = [screen.press("p")]
        screen.saved()
        server.process.kill()
        pressed += [screen.press("p"), screen.press("p")]
        expect(screen.status).to_contain_text("The server is not answering. 2 kept")
    with serving(other, port=server.port):
        page.reload()
        stranger = screen.press("s")
        screen.saved()
    with serving(ours, port=server.port):  # the page finds it again by itself
        expect(page.locator("#meters")).to_contain_text("Your labels 3", timeout=90_000)
        screen.saved()
    assert [(e.trace_id, e.queue) for e in label_log(ours, "rude")] == [(id_, "random") for id_ in pressed]
    assert [e.trace_id for e in label_log(other, "rude")] == [stranger]
