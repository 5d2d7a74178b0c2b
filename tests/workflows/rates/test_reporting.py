from tests.support.rates import JUDGE, add_batch, label_draws, standard_example
from tests.support.releases import validated
from workbench.reports.judge_report import report_document
from workbench.reports.text import as_text
from workbench.workflows.rates.auditing import audit
from workbench.workflows.rates.reporting import report


def sections(project, batch):
    document = report_document(report(project, JUDGE, batch))
    return {each.title: " ".join(as_text(each.blocks).split()) for each in document.sections}


def test_the_summary_opens_with_what_a_reader_must_not_miss(sqlite_project):
    standard_example(sqlite_project)
    truth = add_batch(sqlite_project, "harder", (150, 600, 1100, 150))
    found = sections(sqlite_project, "live")
    assert found["Summary"].startswith("About 91.5% of the answers pass")
    assert "quote the range" in found["Summary"]
    label_draws(sqlite_project, audit(sqlite_project, JUDGE, "harder", labels=160), truth)
    summary = sections(sqlite_project, "harder")["Summary"]
    assert "the judge behaves differently" in summary
    assert "The audit of 'harder' shows" in sections(sqlite_project, "live")["Summary"]


def test_the_summary_says_when_a_batch_is_worse_than_the_one_before(sqlite_project):
    standard_example(sqlite_project)
    add_batch(sqlite_project, "worse", (540, 60, 1288, 112))
    assert "'worse' is worse than 'live'" in sections(sqlite_project, "worse")["Summary"]


def test_the_reader_is_not_told_of_a_target_that_nobody_set_and_nothing_reaches(sqlite_project):
    standard_example(sqlite_project)
    truth = add_batch(sqlite_project, "small", (9, 1, 37, 3))
    label_draws(sqlite_project, audit(sqlite_project, JUDGE, "small", labels=50), truth)
    assert report(sqlite_project, JUDGE, "small").plan is None
    assert report(sqlite_project, JUDGE, "small", width=0.01).plan.cheapest is None


def test_a_rate_near_its_bound_does_not_promise_too_much(sqlite_project):
    standard_example(sqlite_project)
    add_batch(sqlite_project, "clean", (0, 0, 920, 80))  # corrected: 100%
    found = sections(sqlite_project, "clean")
    assert "If 3.8% of production traces fail" in found["How right is the judge?"]
    assert "At the far end of today's interval" in found["A narrower interval"]


def test_a_batch_that_the_experts_labelled_in_full_opens_with_their_count(sqlite_project):
    validated(sqlite_project, (9, 3, 20, 11))
    summary = sections(sqlite_project, "labelled")["Summary"]
    assert summary.startswith("72.1% of the answers pass. The experts have labelled all 43 themselves.")
    assert "is anywhere from 0% to 100%" in summary
    add_batch(sqlite_project, "live", (9, 3, 20, 11))
    assert "too thin to tell" in sections(sqlite_project, "live")["Summary"]
