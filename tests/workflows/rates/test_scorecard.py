import json
from math import prod

import numpy as np
import pytest

from tests.support.pairs import better, outputs
from tests.support.projects import add_labels, add_traces, add_verdicts, made_up
from tests.support.scorecards import (
    FAILING,
    add_judged_batch,
    judge_of,
    label_draws,
    share_free,
    simulate,
    standard_project,
    true_labels,
)
from workbench import Project, Undefined, WorkbenchError
from workbench.core.estimate import Bound
from workbench.core.labels import Queue
from workbench.core.users import Role, User
from workbench.reports.scorecard import scorecard_document
from workbench.reports.text import sections_text
from workbench.workflows.labelling.label_session import LabelSession, Source
from workbench.workflows.labelling.leases import ClientState
from workbench.workflows.rates.timeline import latest_batch


def in_words(card):
    return sections_text(scorecard_document(card).sections)


def holds(all_modes, truth):
    return all_modes.pass_rate.low <= truth <= all_modes.pass_rate.high


def test_the_worst_mode_comes_first_and_the_share_is_bounded(sqlite_project):
    standard_project(sqlite_project)
    card = sqlite_project.overview("live")
    assert [row.mode for row in card] == ["refunds", "off topic", "tone"]
    assert [row.latest for row in card] == [sqlite_project.estimate(row.judge, "live") for row in card]
    share = card.all_modes.pass_rate
    assert (type(share), card.all_modes.basis) == (Bound, "bounds")
    assert share.low == pytest.approx(1 - sum(row.failure_rate.high for row in card))
    assert card[0].pass_rate.high < share.high < card[0].pass_rate.high + 0.03  # the least of three
    latest = sqlite_project.overview()
    assert (latest.all_modes, latest[0].pass_rate) == (card.all_modes, card[0].pass_rate)


@pytest.mark.parametrize("overlap", ["together", "apart"])
def test_bounds_and_audits_hold_the_truth_however_the_modes_overlap(tmp_path, overlap):
    runs = [simulate(Project(tmp_path / str(seed)), overlap, seed, size=500) for seed in range(6)]
    assert {run.audited.basis for run in runs} == {"audited"}
    assert sum(holds(run.bounds, run.truth) for run in runs) >= 5
    assert sum(holds(run.audited, run.truth) for run in runs) >= 5
    error = np.mean([run.audited.pass_rate.value - run.truth for run in runs])
    product = prod(1 - rate for rate in FAILING.values())
    assert abs(error) < 0.02 < abs(product - np.mean([run.truth for run in runs]))


def test_a_mode_with_no_judge_or_no_headline_says_so_and_widens_the_bounds(sqlite_project):
    truth = standard_project(sqlite_project)
    before = sqlite_project.overview("live").all_modes.pass_rate
    for name in ("unjudged", "unvalidated"):
        sqlite_project.add_mode(name, "Goes wrong.")
    add_verdicts(sqlite_project, "unvalidated", "new judge", truth["tone"])
    card = sqlite_project.overview("live")
    assert (card.all_modes.pass_rate.low, card.all_modes.pass_rate.high) == (0, before.high)
    assert card.all_modes.unmeasured == [row.mode for row in card[3:]] == ["unjudged", "unvalidated"]
    text = in_words(card)
    assert all(part in text for part in ("At most", "no judge looks for it", "alidate"))


def test_two_judges_of_one_mode_count_once(sqlite_project):
    truth = standard_project(sqlite_project)
    before = sqlite_project.overview("live").all_modes
    add_verdicts(sqlite_project, "tone", "a second judge", truth["refunds"])
    add_verdicts(sqlite_project, "tone", "a second judge", {f"labelled-{at}": "pass" for at in range(200)})
    card = sqlite_project.overview("live")
    assert (len(card), len(card.modes), card.all_modes) == (4, 3, before)


def test_the_change_from_a_baseline_is_that_of_each_judge(sqlite_project):
    standard_project(sqlite_project)
    rng = np.random.default_rng(1)
    add_judged_batch(
        sqlite_project, rng, "next", true_labels(rng, "next", 1000, "apart", FAILING | {"tone": 0.3})
    )
    card = sqlite_project.overview("next", baseline="live")
    assert card[0].change == sqlite_project.compare_batches("tone judge", "next", "live").change
    first = scorecard_document(card).sections[0].blocks[0]
    assert first.text.startswith("Worse than in 'live': 'tone'.")
    assert "the rate is corrected for those that this one made in its validation" in in_words(card)
    assert [latest_batch(sqlite_project, before=name) for name in ("next", "live")] == ["live", None]
    assert card.all_modes_in_baseline == sqlite_project.overview("live").all_modes


def test_a_comparison_of_systems_does_not_displace_the_latest_batch(project):
    add_traces(project, "march", made_up(["m1", "m2"]))
    project.compare({name: outputs(name, quality) for name, quality in (("old", 1), ("new", 2))}, better)
    assert latest_batch(project) == "march"
    add_traces(project, "april", made_up(["a1", "a2"]))
    assert latest_batch(project, before="april") == "march"


def test_without_a_batch_a_judge_that_lags_keeps_its_row_and_bounds_nothing(sqlite_project):
    standard_project(sqlite_project)
    rng = np.random.default_rng(1)
    add_judged_batch(sqlite_project, rng, "next", true_labels(rng, "next", 300, "apart", {"tone": 0.1}))
    card = sqlite_project.overview()
    assert {row.mode: row.latest.batch for row in card} == {
        "tone": "next",
        "refunds": "live",
        "off topic": "live",
    }
    assert (card.batch, card.all_modes.pass_rate.low) == ("next", 0)
    assert "of the earlier batch 'live'" in in_words(card)


def test_the_audit_is_labelled_blind_in_one_reading_and_needs_every_mode(project):
    truth = standard_project(project, size=300)
    drawn = project.audit_all_modes("live", labels=40)
    session = LabelSession(project, "tone", Source.AUDIT, None, "", None, ["refunds", "off topic"])
    offers = session.next_items(ClientState("a tab", 50))
    assert [(offer.trace.id, offer.queue) for offer in offers] == [
        (id_, Queue.AUDIT) for id_ in drawn.ids for _ in FAILING
    ]
    flagged = project.list_traces(batch="live", flagged_by=judge_of("tone"), size=300)
    assert not {trace.id for trace in flagged} & set(drawn.ids)
    add_labels(project, "tone", {id_: truth["tone"][id_] for id_ in drawn.ids})
    partly = project.overview("live").all_modes
    assert (partly.basis, partly.audit.lacking) == ("bounds", ["refunds", "off topic"])
    label_draws(project, project.audit_all_modes("live"), truth)
    assert project.overview("live").all_modes.basis == "audited"
    project.delete_batch("live")
    assert project.overview().batch is None


def test_the_audit_leaves_each_modes_validation_and_own_audit_as_they_were(tmp_path):
    results = []
    for audits_all in (False, True):
        project = Project(tmp_path / str(audits_all))
        truth = standard_project(project, size=400)
        if audits_all:
            label_draws(project, project.audit_all_modes("live", labels=100), truth)
            project.split("tone")
        own = project.audit("tone judge", "live", labels=50)
        add_labels(project, "tone", {id_: truth["tone"][id_] for id_ in own.unlabelled_ids})
        rate = project.estimate("tone judge", "live")
        results.append((own.ids, rate.pass_rate, rate.corrected, project.split_status("tone").counts["test"]))
    assert results[0] == results[1]


def test_skipped_failures_are_bounded_and_many_skips_give_way_to_the_bounds(tmp_path):
    some = simulate(Project(tmp_path / "some"), "apart", 0, skipped_failures=0.15)
    assert (some.audited.basis, holds(some.audited, some.truth)) == ("audited", True)
    every = simulate(Project(tmp_path / "every"), "apart", 0, skipped_failures=1)
    assert every.audited.pass_rate == every.bounds.pass_rate


def test_a_top_up_keeps_the_draws_and_the_share_until_it_is_labelled(sqlite_project):
    truth = standard_project(sqlite_project)
    first = sqlite_project.audit_all_modes("live", labels=60)
    label_draws(sqlite_project, first, truth)
    share = sqlite_project.overview("live").all_modes.pass_rate
    second = sqlite_project.audit_all_modes("live", labels=200)
    assert (set(first.ids) < set(second.ids), second.all_modes.pass_rate) == (True, share)
    label_draws(sqlite_project, second, truth)
    assert sqlite_project.overview("live").all_modes.pass_rate.width < share.width
    add_traces(sqlite_project, "live", made_up(f"late-{at}" for at in range(1000)))
    assert sqlite_project.overview("live").all_modes.basis is None


def test_a_new_mode_suspends_the_audit_until_it_is_labelled_too(sqlite_project):
    truth = standard_project(sqlite_project)
    label_draws(sqlite_project, sqlite_project.audit_all_modes("live", labels=160), truth)
    sqlite_project.add_mode("invents", "Makes things up.")
    truth |= true_labels(np.random.default_rng(5), "live", 1000, "by chance", {"invents": 0.3})
    assert sqlite_project.overview("live").all_modes.pass_rate.low == 0
    drawn = sqlite_project.audit_all_modes("live", labels=160)
    assert len(sqlite_project.next_to_label("invents", "audit", count=200)) == 160
    label_draws(sqlite_project, drawn, truth)
    card = sqlite_project.overview("live")
    assert (card.all_modes.basis, holds(card.all_modes, share_free(truth))) == ("audited", True)
    assert "experts found it in about" in in_words(card)


def test_the_audit_overrules_judges_that_have_gone_blind(sqlite_project):
    standard_project(sqlite_project, size=50)
    rng = np.random.default_rng(2)
    truth = true_labels(rng, "drifted", 2000, "apart", FAILING | {"refunds": 0.45})
    add_judged_batch(sqlite_project, rng, "drifted", truth, tpr=0.4)
    label_draws(sqlite_project, sqlite_project.audit_all_modes("drifted", labels=160), truth)
    card = sqlite_project.overview("drifted")
    assert holds(card.all_modes, share_free(truth))
    worst = card[0]
    assert (worst.mode, worst.failure_rate.low < 0.45 < worst.failure_rate.high) == ("refunds", True)
    assert worst.latest.corrected.low > 0.7
    assert not sqlite_project.gate(worst.judge, batch="drifted", min_pass_rate=0.6)
    assert "The audit of 'drifted' shows" in worst.latest.pass_rate.reason
    assert "cannot be trusted on this batch" in in_words(card)


def test_an_audit_needs_no_judge_and_asks_nothing_about_test_traces(sqlite_project):
    standard_project(sqlite_project, size=50)
    add_traces(
        sqlite_project, "mixed", made_up([*(f"labelled-{at}" for at in range(5)), *map(str, range(95))])
    )
    drawn = sqlite_project.audit_all_modes("mixed", labels=30)
    assert (len(drawn.ids), all(id_.isdigit() for id_ in drawn.ids)) == (30, True)
    assert "Totals only" in sqlite_project.openings_of_test("tone")[-1].judge


def test_the_report_keeps_text_as_text_and_leads_to_the_flagged_traces(sqlite_project, tmp_path):
    standard_project(sqlite_project)
    sqlite_project.rename_mode("tone", "<img src=x> [a](b)")
    for suffix in ("html", "md", "json"):
        sqlite_project.overview("live", out=tmp_path / f"card.{suffix}", app_url="https://judge.example.com")
    html, markdown = (tmp_path / "card.html").read_text(), (tmp_path / "card.md").read_text()
    assert ("<img" in html, "[a](b)" in markdown) == (False, False)
    assert (
        "(https://judge.example.com/traces?batch=live&judge=off+topic+judge&version=1&verdict=Fail)"
        in markdown
    )
    assert json.loads((tmp_path / "card.json").read_text())["all_modes"]["basis"] == "bounds"
    assert "--flagged-by 'tone judge'" in in_words(sqlite_project.overview("live"))


def test_bad_input_is_refused(sqlite_project, tmp_path):
    add_traces(sqlite_project, "live", made_up("abc"))
    assert isinstance(sqlite_project.overview("live").all_modes.pass_rate, Undefined)
    sqlite_project.add_mode("tone", "Curt.")
    engineer = sqlite_project.as_user(User("engineer", Role.ENGINEER))
    for use, message in [
        (lambda: sqlite_project.overview("lvie"), "lvie"),
        (lambda: sqlite_project.overview(baseline="live"), "needs a batch"),
        (lambda: sqlite_project.overview("live", baseline="live"), "the batch itself"),
        (lambda: sqlite_project.overview("live", app_url="judge.example.com"), "address"),
        (lambda: sqlite_project.overview("live", out=tmp_path / "card.pdf"), "format"),
        (lambda: engineer.overview("live", out=tmp_path / "card.md"), "write files"),
        (lambda: sqlite_project.audit_all_modes("live"), "Give a number"),
        (lambda: sqlite_project.audit_all_modes("live", labels=3), "from 10"),
    ]:
        with pytest.raises(WorkbenchError, match=message):
            use()
