from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.support.browser import press, settle
from tests.support.projects import add_traces, add_verdicts
from workbench.core.traces import Trace


def test_from_a_rate_to_this_weeks_flags_a_search_and_a_note_through_reloads(page, project, serve):
    today = datetime.now(UTC).isoformat(timespec="seconds")
    recent = [Trace(f"new-{n}", f"Order {n} & *more*?", f"I can’t help, {n}.", time=today) for n in range(24)]
    old = Trace("old", "An old order?", "I can’t help.", time="2020-01-01T00:00:00Z")
    add_traces(project, "A & B", [*recent, old])
    project.add_mode("rude", "It is rude.")
    verdicts = {trace.id: "fail" for trace in [*recent, old]} | {"new-0": "pass"}
    add_verdicts(project, "rude", "judge", verdicts)

    page.goto(f"{serve(project).url}/pass-rate")
    page.get_by_role("link", name="In the last 7 days").click()
    expect(page.get_by_text("23 traces found.")).to_be_visible()
    page.get_by_role("textbox", name="Search").fill("CAN'T")
    page.keyboard.press("Enter")
    expect(page.locator(".bubble.final mark")).to_have_text("can’t")
    press(page, "Next")
    last = project.list_traces(flagged_by="judge", since=today[:10])[-1]
    press(page, last.question)

    page.reload()
    expect(page.locator(".bubble.final")).to_contain_text(last.answer)
    settle(page)
    expect(page.get_by_role("button", name="& *more*?")).to_have_count(8)
    press(page, "Add the note")
    expect(page.get_by_text("The note is empty.")).to_be_visible()
    page.get_by_role("textbox", name="What is wrong here?").fill("Refuses with no reason")
    press(page, "Add the note")
    expect(page.get_by_text("Note by owner: Refuses with no reason")).to_be_visible()
    (note,) = project.list_traces(noted=True).traces[0].notes
    assert (note.trace_id, note.found_by) == (last.id, "flagged")

    page.get_by_role("textbox", name="Search").fill("nowhere")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No trace matches.")).to_be_visible()
