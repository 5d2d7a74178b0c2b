import asyncio

from playwright.sync_api import expect

from tests.support.browser import serving
from tests.support.mock_model import MockModel, default_reply
from tests.support.projects import add_labels
from tests.support.runs import set_up, wait_until
from workbench.judges.spec import JudgeSpec
from workbench.workflows.labelling.splitting import split
from workbench.workflows.runs.background import cancel_job, subject_of


def test_a_run_outlives_the_app_shows_on_every_page_and_can_be_cancelled_and_resumed(project, page):
    allowed = 5

    async def held_back(call):
        turn = model.calls.index(call) + 1
        while turn > allowed:
            await asyncio.sleep(0.02)
        return default_reply(call)

    with MockModel(held_back) as model:
        version = set_up(project, model.endpoint(model="gpt-4o-mini"), 200)
        add_labels(project, "refunds", {f"t{i}": "pass" if i % 5 else "fail" for i in range(200)})
        split(project, "refunds")
        try:
            with serving(project) as server:
                page.goto(f"{server.url}/judge")
                expect(page.get_by_text("Estimated cost")).to_be_visible()
                page.get_by_role("button", name="Run on dev").click()
                wait_until(lambda: len(model.calls) > 5)
            allowed = 10
            with serving(project) as server:
                page.goto(f"{server.url}/modes")
                box, sidebar = page.get_by_role("textbox").first, page.get_by_test_id("stSidebar")
                expect(sidebar.get_by_text("10 of 85")).to_be_visible()
                box.fill("Half a")
                allowed = 12
                expect(sidebar.get_by_text("12 of 85")).to_be_visible()
                page.keyboard.type(" sentence")
                expect(box).to_have_value("Half a sentence")
                sidebar.hover()
                page.get_by_test_id("stSidebarCollapseButton").get_by_role("button").click()
                opener = page.get_by_test_id("stExpandSidebarButton")
                assert "●" in opener.evaluate("button => getComputedStyle(button, '::after').content")
                opener.click()
                sidebar.get_by_role("link", name="judge: Run on dev").click()
                page.get_by_role("button", name="Cancel").click()
                resume = page.get_by_role("button", name="Resume the run on dev")
                expect(resume).to_be_visible()  # though the calls in flight never come back
                allowed, dropped = 200, len(model.calls) - 12
                resume.click()
                expect(page.get_by_text("All 85 traces judged")).to_be_visible()
        finally:
            cancel_job(project, subject_of("run judge None", JudgeSpec.of(version.spec), "judge judge"))
    assert len(model.calls) == 85 + dropped
