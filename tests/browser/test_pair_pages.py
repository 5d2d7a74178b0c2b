import json

from playwright.sync_api import expect

from tests.support.browser import settle
from tests.support.pairs import outputs
from workbench.workflows.pairs.pair_labelling import dev_pairs, split_pairs


def test_from_files_to_a_checked_judge(project, serve, page, tmp_path):
    for name, quality in (("old", 4), ("new", 5)):
        rows = (
            {"question": each.question, "answer": each.answer, "reference": f"Quality 5 on {each.id}"}
            for each in outputs(name, quality)
        )
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    project.create()
    url = serve(project).url
    page.goto(f"{url}/compare")
    page.get_by_label("Name of the comparison").fill("New prompt")
    page.locator("input[type=file]").set_input_files([tmp_path / "old.jsonl", tmp_path / "new.jsonl"])
    page.get_by_label("Judge", exact=True).fill("overlap")
    expect(page.get_by_label("System's name for new.jsonl")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Set up the comparison").click()
    page.get_by_role("button", name="Run the judge").click()
    page.get_by_role("link", name="See the leaderboard").click()
    expect(page.get_by_role("cell", name="8/0/4")).to_be_visible()
    expect(page.get_by_text("Words shared with the reference")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="annotations.json").click()
    assert len(json.loads(download.value.path().read_text())) == 12

    page.goto(f"{url}/label-pairs")
    for done in range(1, 7):
        left = page.locator(".side-by-side .final").first
        expect(left).to_be_visible()
        page.wait_for_timeout(400)  # the screen ignores a key that comes sooner after a new pair
        page.keyboard.press("a" if ", new." in left.inner_text() else "b")
        expect(page.get_by_text(f"Pairs you have labelled {done}")).to_be_visible()
    split_pairs(project)
    assert {(each.pair.model_a, each.votes[0].score_a) for each in dev_pairs(project)} == {("new", 1)}

    page.goto(f"{url}/compare?tab=Check+the+judge")
    page.get_by_text("Test: the figures").click()
    page.get_by_role("button", name="Open test").click()
    expect(page.get_by_text("Test was opened 1 time")).to_be_attached()
