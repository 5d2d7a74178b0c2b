from playwright.sync_api import expect

from tests.support.releases import add_releases, validated


def test_the_tasks_that_broke_are_shown_side_by_side_only_when_asked_for(page, project, serve):
    validated(project)
    add_releases(project, broke=12, fixed=1, passing=73, failing=14)
    page.goto(f"{serve(project).url}/releases")
    expect(page.get_by_text("'after' is worse than 'before'")).to_be_visible()
    page.reload()
    expect(page.get_by_text("draw the audit below first")).to_be_visible()
    expect(page.get_by_text("answer to task")).to_have_count(0)
    page.get_by_text("Broke (12)").click()
    expect(page.get_by_text("answer to task")).to_have_count(10)
    page.get_by_text("Fixed (1)").click()
    expect(page.get_by_text("Showing 1 of 1 task.")).to_be_visible()
    before, after = (page.get_by_text(f"task 12 from {name}").bounding_box() for name in ("before", "after"))
    assert before["y"] == after["y"]
    assert before["x"] < after["x"]
