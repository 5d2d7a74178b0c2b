"""Back, reloads and links lead to the same place, and unsaved text is still there."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import choose, press, settle
from tests.support.labelling import Screen, label_log
from tests.support.projects import add_traces, made_up
from workbench.workflows.judges.versions import current_version
from workbench.workflows.labelling.failure_modes import mode_history

ODD = "Q&A 返金 100% #1+"
DEFINITION = "What does a failing answer do?"
STORED = "Object.values(sessionStorage).join()"


@pytest.fixture
def site(project, serve):
    for name in ("rude", ODD):
        project.add_mode(name, f"It is {name}.")
        project.add_judge(f"{name} judge", name, keywords=["sorry"])
    add_traces(project, "old", made_up("abc"))
    add_traces(project, ODD, made_up("def"))
    return project, serve(project).url


def place(page):
    """The page, its open tabs and what its pickers show."""
    settle(page)
    tabs = page.get_by_role("tab", selected=True).all_inner_texts()
    picked = (
        page.get_by_role("combobox").locator("visible=true").evaluate_all("all => all.map(box => box.value)")
    )
    return page.get_by_role("heading", level=1).inner_text(), tabs, picked


def test_each_step_is_one_press_of_back_and_has_a_link_of_its_own(site, page):
    def sidebar(name):
        page.get_by_test_id("stSidebar").get_by_role("link", name=name).click()

    steps = [
        lambda: page.goto(f"{site[1]}/pass-rate"),
        lambda: choose(page, "Failure mode", ODD),
        lambda: choose(page, "Batch", "old"),
        lambda: page.get_by_role("tab", name="Plan").click(),
        lambda: sidebar("Traces"),
        lambda: choose(page, "Batch", ODD),
        lambda: sidebar("Judge"),
        lambda: page.get_by_role("tab", name="Edit").click(),
    ]
    trail = []
    for step in steps:
        step()
        trail.append((place(page), page.url))
    assert trail[3][0] == ("Pass rate", ["Plan"], [ODD, f"{ODD} judge", "old"])
    assert len({url for _, url in trail}) == len(steps)
    page.reload()
    assert (place(page), page.url) == trail[-1]
    for before in reversed(trail[:-1]):
        page.go_back()
        assert (place(page), page.url) == before
    page.go_forward()
    assert (place(page), page.url) == trail[1]
    page.evaluate("history.go(-2)")
    expect(page).to_have_url("about:blank")
    page.goto(trail[3][1])
    assert (place(page), page.url) == trail[3]


def test_text_that_never_lost_the_focus_survives_a_reload_until_it_is_saved(site, page):
    project, url = site
    box = page.get_by_role("textbox", name=DEFINITION)
    page.goto(f"{url}/modes")
    box.fill("My words.")
    project.edit_mode("rude", definition="Their words.")
    page.reload()
    expect(box).to_have_value("My words.")
    page.get_by_text("I have read it.").click()
    settle(page)
    press(page, "Save as a new version")
    assert mode_history(project, "rude").mode.criteria.definition == "My words."
    assert "My words" not in page.evaluate(STORED)

    screen, reason = Screen(page, f"{url}/label"), page.locator("#reason")
    trace_id = screen.press("r")
    page.keyboard.type("Too curt")
    page.reload()
    assert screen.shown() == trace_id
    expect(reason).to_have_value("Too curt")
    screen.press("f")
    screen.saved()
    assert [label.reason for label in label_log(project, "rude")] == ["Too curt"]
    assert "Too curt" not in page.evaluate(STORED)


def test_a_draft_that_is_restored_after_anothers_save_asks_before_replacing_it(site, page):
    project, url = site
    box, question = page.get_by_role("textbox", name="Keywords"), page.get_by_text("I have read it.")
    page.goto(f"{url}/judge?failure-mode=rude&tab=Edit")
    box.fill("mine")
    page.reload()
    expect(box).to_have_value("mine")
    settle(page)
    expect(question).to_have_count(0)

    project.add_judge("rude judge", keywords=["sorry", "theirs"])
    page.reload()
    expect(box).to_have_value("mine")
    expect(page.get_by_test_id("stCode").filter(has_text="theirs")).to_be_visible()
    press(page, "Save as a new version")
    assert current_version(project, "rude judge").spec["keywords"] == ["sorry", "theirs"]
    question.click()
    settle(page)
    press(page, "Save as a new version")
    assert current_version(project, "rude judge").spec["keywords"] == ["mine"]


def test_on_a_phone_the_sidebar_gives_way_and_the_tabs_can_be_reached(site, page):
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{site[1]}/validate")
    page.get_by_test_id("stExpandSidebarButton").click()
    sidebar = page.get_by_test_id("stSidebar")
    sidebar.locator("a[href$=label]").click()
    expect(sidebar).to_have_attribute("data-collapsed", "true")
    tab = page.get_by_role("tab", name="My labels")
    page.locator("#choices").scroll_into_view_if_needed()
    expect(tab).not_to_be_in_viewport()
    page.get_by_role("button", name="Options").click()
    expect(tab).to_be_in_viewport()


def test_a_form_keeps_its_text_on_another_page_and_loses_it_at_sign_out(site, page):
    project, url = site
    box = page.get_by_role("textbox", name="What is wrong here?")
    page.goto(project.invite("Ana", role="engineer", url=url).link)
    page.goto(f"{url}/traces")
    box.fill("A note")
    page.get_by_test_id("stSidebar").get_by_role("link", name="Validate").click()
    expect(box).to_have_count(0)
    page.go_back()
    expect(box).to_have_value("A note")
    press(page, "Add the note")
    expect(box).to_have_value("")
    box.fill("Another")
    assert "Another" in page.evaluate(STORED)
    page.get_by_role("link", name="Sign out").click()
    expect(page.get_by_text("You are the owner")).to_be_visible()
    assert "Another" not in page.evaluate(STORED)
