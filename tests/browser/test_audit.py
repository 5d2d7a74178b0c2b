from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.labelling import Screen
from tests.support.projects import add_labels
from tests.support.rates import JUDGE, MODE, standard_example
from tests.support.releases import add_releases, validated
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


def test_a_labeller_goes_from_one_round_into_the_next(page, project, serve):
    truth = standard_example(project)
    url = serve(project).url
    page.goto(f"{url}/pass-rate")
    page.get_by_text("A pass rate to decide").click()
    expect(page.get_by_label("Lowest acceptable pass rate")).to_have_value("85")
    press(page, "Start the audit")
    expect(page.get_by_text("not yet decided whether the pass rate is at least 85%")).to_be_visible()
    first = project.audit(JUDGE, "live").ids
    last = next(id_ for id_ in first if truth[id_] == "pass")
    add_labels(project, MODE, {id_: truth[id_] for id_ in first if id_ != last})
    screen = Screen(page, f"{url}/label?queue=Audit")
    assert screen.press("p") == last
    screen.saved()
    assert screen.shown() in project.audit(JUDGE, "live").unlabelled_ids


def test_an_audit_of_a_difference_from_the_draw_to_the_finding(page, project, serve):
    validated(project)
    add_releases(project, broke=12, passing=88, reworded=False)
    page.goto(f"{serve(project).url}/releases")
    press(page, "Start the audit")
    expect(page.get_by_text("waiting for 24 labels")).to_be_visible()
    add_labels(project, MODE, dict.fromkeys(project.audit(JUDGE, "after", baseline="before").ids, "pass"))
    page.reload()
    expect(page.get_by_text("is not clearly different from 'before': by the audit")).to_be_visible()
