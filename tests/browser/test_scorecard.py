from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.scorecards import label_draws, standard_project


def test_a_scorecard_from_the_run_to_the_audit_and_the_flagged_traces(page, project, serve):
    truth = standard_project(project, size=300)
    project.add_judge("rule", "tone", "rule:match", keywords=["live-1"])
    url = f"{serve(project).url}/?tab=Scorecard"
    page.goto(url)
    expect(page.get_by_text("The range is wide because")).to_be_visible()
    page.get_by_role("button", name="Run all judges").click()
    expect(page.get_by_text("All 300 verdicts of the judges are in.")).to_be_visible()
    press(page, "Start the audit")
    press(page, "Label the audit's traces")
    expect(page.get_by_text("0 of 160")).to_be_visible()
    assert "also=refunds&also=off+topic" in page.url
    label_draws(project, project.audit_all_modes("live"), truth)
    page.goto(url)
    expect(page.get_by_text("This comes from 160 traces")).to_be_visible()
    page.get_by_role("link", name="Read the flagged traces").first.click()
    flagged = project.estimate("refunds judge", "live").tally.flagged
    expect(page.get_by_text(f"{flagged} traces found.")).to_be_visible()
