import os

from playwright.sync_api import expect

from tests.support.browser import settle
from tests.support.listener import listening
from workbench.workflows.data.listing import list_modes
from workbench.workflows.labelling.failure_modes import add_mode

NOTICE = "model-written and model-labelled"


def test_the_demo_stands_in_until_a_project_is_started(project, serve, page, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    server = serve(project, env=os.environ | {"TMPDIR": str(scratch)})
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(server.url)
    expect(page.get_by_text(NOTICE).first).to_be_visible()
    page.get_by_test_id("stSidebar").get_by_role("link", name="Failure modes").click()
    expect(page.get_by_text("Versions", exact=True)).to_be_visible()
    expect(page.get_by_text(NOTICE)).to_be_visible()
    assert not project.exists

    page.get_by_role("button", name="Start your own project").click()
    expect(page).to_have_url(f"{server.url}/data")
    expect(page.get_by_text(NOTICE)).to_have_count(0)
    assert list_modes(project) == []
    assert [url for url in requested if not url.removeprefix("blob:").startswith(server.url)] == []

    assert list(scratch.glob("workbench-demo-*"))
    server.process.terminate()
    server.process.wait()
    assert not list(scratch.glob("workbench-demo-*"))


def test_pages_fetch_nothing_from_elsewhere_and_show_no_traceback(project, serve, page):
    with listening() as (url, asked):
        text = f"![a]({url}/a.png) <img src='{url}/b.png'> $1 -- $2 :red[x]"
        add_mode(project, text, text, exclusions=text)
        page.goto(f"{serve(project).url}/modes")
        page.get_by_text("Versions", exact=True).click()
        expect(page.get_by_test_id("stHtml").get_by_text(text, exact=True)).to_have_count(2)
        settle(page)
        # Should any text slip past the escaping, the policy still stops the fetch.
        fetch = "url => new Promise(done => Object.assign(new Image(), {onerror: () => done(), src: url}))"
        page.evaluate(fetch, f"{url}/c.png")
        assert asked == []

    with project.write() as db:
        db.exec_driver_sql("DELETE FROM criteria")
    page.reload()
    expect(page.get_by_text("What was saved is safe")).to_be_visible()
    expect(page.get_by_test_id("stException")).to_have_count(0)
