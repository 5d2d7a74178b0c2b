from playwright.sync_api import expect

from tests.support.projects import add_labels
from tests.support.rates import MODE, standard_example
from workbench.formats.tables.rows import read_rows


def test_an_audit_from_the_draw_to_the_headline(page, project, serve, tmp_path):
    truth = standard_example(project)
    page.goto(f"{serve(project).url}/pass-rate")
    expect(page.get_by_text("About 91.5% of the answers pass")).to_be_visible()
    page.get_by_role("button", name="Start the audit").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download them as a sheet").click()
    download.value.save_as(tmp_path / "audit.xlsx")
    ids = [row["id"] for _, row in read_rows(tmp_path / "audit.xlsx")]
    assert len(ids) == 160
    add_labels(project, MODE, {id_: truth[id_] for id_ in ids})
    page.reload()
    expect(page.get_by_text("of the answers pass, by the audit")).to_be_visible()
    expect(page.get_by_test_id("stPlotlyChart").get_by_text("Audited")).to_be_visible()
