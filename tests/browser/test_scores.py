from playwright.sync_api import expect

from tests.support.browser import settle
from tests.support.mock_model import MockModel, default_reply
from tests.support.tuning import fill


def rates_or_judges(call):
    if "Score:" not in call.prompt:
        return default_reply(call)
    return "Careless. [[2]]" if "FAULTY" in call.prompt else "Careful. [[9]]"


def test_from_a_new_scorer_to_a_probed_judge(project, serve, page):
    server = serve(fill(project))
    with MockModel(rates_or_judges) as model:
        page.goto(f"{server.url}/scores")
        for label, text in (
            ("Name", "care"),
            ("Model", "openai:mock"),
            ("Base URL", model.url),
            ("Criteria", "Careful?"),
        ):
            page.get_by_role("textbox", name=label, exact=True).fill(text)
        page.get_by_role("button", name="Make the scorer").click()
        page.get_by_role("button", name="Score the batch").click()
        expect(page.get_by_text("Mean score 5.79")).to_be_visible(timeout=90_000)
        settle(page)
        page.get_by_role("tab", name="Traces").click()
        expect(page.get_by_text("Careless. [[2]]")).to_be_visible()
        page.get_by_role("tab", name="Make a pass/fail judge").click()
        page.get_by_role("button", name="Make the judge").click()
        expect(page.get_by_text("Made version 1 of care.")).to_be_visible()
        page.goto(f"{server.url}/compare?tab=Bias+probes")
        page.get_by_role("button", name="Run the probes").click()
        expect(page.get_by_text("Padding an answer flips its verdict in 0.0%")).to_be_visible(timeout=90_000)
    assert len(model.calls) == 48 + 2 * 32
