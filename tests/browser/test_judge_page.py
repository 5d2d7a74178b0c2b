from playwright.sync_api import expect

from tests.support import agents
from tests.support.browser import settle
from tests.support.mock_model import MockModel
from tests.support.tuning import fill
from workbench.workflows.judges.versions import current_version


def press(page, name, role="button"):
    page.get_by_role(role, name=name).first.click()
    settle(page)


def type_in(page, name, text):
    box = page.get_by_role("textbox", name=name).first
    box.fill(text)
    box.blur()
    settle(page)


def test_from_no_judge_to_a_compared_revision(project, serve, page):
    fill(project)
    with MockModel() as model:
        page.goto(f"{serve(project).url}/judge")
        type_in(page, "Name", "helper")
        type_in(page, "Model", "openai:mock")
        type_in(page, "Base URL", model.url)
        model.respond = lambda call: "Verdict: " + ("Fail" if "FAULTY" in call.prompt[-300:] else "Pass")
        press(page, "Make the judge")
        press(page, "Run on dev")
        expect(page.get_by_text("caught 12 of 16 failures and passed 14 of 16 good answers")).to_be_visible()
        expect(page.get_by_text("Reason for dev-9.")).to_be_visible()
        press(page, "Send back for a second look")
        expect(page.get_by_text("Sent to the experts")).to_be_visible()

        press(page, "Edit", "tab")
        preview = page.get_by_test_id("stCode")
        expect(preview).to_contain_text("Hello from devh")
        page.get_by_text("Earlier turns", exact=True).click()
        expect(preview).not_to_contain_text("Hello from")

        model.respond = lambda call: "<revised_template>Is it SLOPPY? {{ answer }}</revised_template>"
        page.get_by_text("Suggest a revision").click()
        expect(page.get_by_text("1 new call")).to_be_visible()
        settle(page)  # the fold moves its button while it fills and opens
        press(page, "Draft a revision")
        expect(page.locator("ins", has_text="SLOPPY")).to_be_visible()
        page.reload()
        press(page, "Edit", "tab")
        press(page, "Accept")
        model.respond = lambda call: "Fail" if "sloppy" in call.prompt else "Pass"
        press(page, "Run on dev")
        expect(page.get_by_text("caught 16 of 16 failures")).to_be_visible()

        press(page, "Stability", "tab")
        press(page, "Repeat the dev run")
        expect(page.get_by_text("flipped on 0 of 32 dev traces")).to_be_visible()

    press(page, "Versions", "tab")
    expect(page.get_by_text("fixed 6 traces and broke 0: better, by more than noise")).to_be_visible()
    press(page, "Go back to a version")
    press(page, "Make it current")
    press(page, "Results", "tab")
    expect(page.get_by_text("caught 12 of 16 failures")).to_be_visible()
    assert current_version(project, "helper").number == 1


def test_a_rule_about_tool_calls_names_steps(project, serve, page):
    agents.fill(project)
    page.goto(f"{serve(project).url}/judge")
    page.get_by_text("Keywords", exact=True).click()
    settle(page)
    type_in(page, "Name", "large refunds")
    type_in(page, "Fail if a call matches", r'"amount": \d{3}')
    press(page, "Make the judge")
    press(page, "Run on dev")
    expect(page.get_by_text("same first wrong step as the experts in 4 of the 5 failures")).to_be_visible()
    expect(page.get_by_text("Fail at step 3")).to_be_visible()
    expect(page.get_by_text("Fail at step 5")).to_be_visible()
