"""The keyboard screen with several failure modes: each label lands on the mode that was on screen."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import choose, serving
from tests.support.labelling import Screen, label_log
from tests.support.pairs import outputs
from tests.support.projects import add_traces, made_up
from workbench import Project

MODES = ("rude", "wrong", "long & dull")
KEEP_SOCKET = """window.WebSocket = class extends WebSocket {
  constructor(...given) { super(...given); window.socket = this; }
}"""


def filled(project):
    add_traces(project, "first", made_up(f"t{n}" for n in range(60)))
    for name in MODES:
        project.add_mode(name, f"The answer is {name}.")
    return project


def written(project):
    return {name: [(e.trace_id, e.choice, e.reason) for e in label_log(project, name)] for name in MODES}


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    project = filled(Project(tmp_path_factory.mktemp("modes")))
    with serving(project) as server:
        yield project, server.url


def test_one_reading_labels_three_modes_and_goes_on_after_a_reload(site, page):
    project, url = site
    screen = Screen(page, f"{url}/label?also=wrong")
    screen.pick("Also label", "long & dull")
    expect(page.locator("#questions button")).to_have_count(3)
    page.keyboard.press("Escape")
    first = screen.press("p")
    expect(page.locator("#definition")).to_contain_text("The answer is wrong.")
    page.keyboard.type("fOff by one.\n")
    page.keyboard.press("s")
    second = screen.press("p")
    page.keyboard.press("p")
    page.keyboard.press("u")
    expect(page.locator("#questions button")).to_have_text(["rudePass", "wrong?", "long & dull?"])
    screen.saved()
    page.reload()
    expect(page.locator("#questions button")).to_have_text(["rudenot asked", "wrong?", "long & dull?"])
    assert screen.press("p") == second
    screen.saved()
    assert written(project) == {
        "rude": [(first, "pass", ""), (second, "pass", "")],
        "wrong": [(first, "fail", "Off by one."), *((second, key, "") for key in ("pass", "undo", "pass"))],
        "long & dull": [(first, "skip", "")],
    }


def test_a_mode_that_is_gone_is_not_silently_replaced(site, page):
    screen = Screen(page, f"{site[1]}/label?failure-mode=removed")
    expect(page.get_by_text("removed has been renamed or removed")).to_be_visible()
    expect(screen.item).to_have_count(0)
    screen.pick("Failure mode", "wrong")
    expect(page.locator("#title")).to_have_text("wrong")


def test_the_mode_outlasts_a_lost_connection(site, page):
    project, url = site
    project.add_mode("vague", "The answer is vague.")
    page.add_init_script(KEEP_SOCKET)
    screen = Screen(page, f"{url}/label")
    choose(page, "Failure mode", "vague")
    screen.shown()
    page.context.set_offline(True)
    page.evaluate("socket.close()")
    pressed = [screen.press("p")]
    page.context.set_offline(False)
    screen.saved()
    pressed.append(screen.press("p"))
    screen.saved()
    assert [entry.trace_id for entry in label_log(project, "vague")] == pressed


def test_the_comparison_outlasts_a_reload(site, page):
    project, url = site
    for name in ("older", "newer"):
        systems = {"a": outputs("a", 4), "b": outputs("b", 5)}
        project.compare(systems, lambda *_: "A", name=name, criteria=f"The {name} criteria.")
    page.goto(f"{url}/label-pairs")
    choose(page, "Comparison", "older")
    page.reload()
    expect(page.locator("#definition")).to_have_text("The older criteria.")


def test_the_mode_outlasts_a_reload_and_a_restart_with_labels_waiting(tmp_path, page):
    project = filled(Project(tmp_path))
    with serving(project) as server:
        screen = Screen(page, f"{server.url}/label")
        choose(page, "Failure mode", "long & dull")
        page.reload()
        pressed = [screen.press("p")]
        screen.saved()
        server.process.kill()
        pressed.append(screen.press("p"))
    with serving(project, port=server.port):
        expect(page.locator("#meters")).to_contain_text("Your labels 2", timeout=90_000)
        pressed.append(screen.press("p"))
        screen.saved()
    assert written(project) == {
        "rude": [],
        "wrong": [],
        "long & dull": [(id_, "pass", "") for id_ in pressed],
    }
