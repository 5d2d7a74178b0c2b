"""Reading traces neither corrupts a headline nor needlessly destroys one."""

import pytest

from tests.support.labelling import label_log
from tests.support.projects import add_labels, add_traces, add_verdicts, assign_parts, made_up
from workbench.core.labels import Part, Queue
from workbench.core.users import Role, User
from workbench.core.verdicts import Verdict
from workbench.workflows.labelling.label_session import LabelSession, Source
from workbench.workflows.labelling.leases import ClientState

IDS = [f"t{n}" for n in range(400)]
# The judge flags 80 traces, and is right about half of those. The true pass rate is 90%.
VERDICTS = {id_: "fail" if n < 80 else "pass" for n, id_ in enumerate(IDS)}
TRUTH = {id_: "fail" if n < 40 else "pass" for n, id_ in enumerate(IDS)}


@pytest.fixture
def judged(project):
    add_traces(project, "batch", made_up(IDS))
    project.add_mode("rude", "It is rude.")
    add_verdicts(project, "rude", "judge", VERDICTS)
    return project


def see_flags(project, size):
    return {trace.id for trace in project.list_traces("batch", flagged_by="judge", size=size)}


def offered(project, queue, labeller="owner", count=500):
    session = LabelSession(
        project.as_user(User(labeller, Role.ENGINEER)), "rude", Source(queue), None, "", None
    )
    return [offer.trace.id for offer in session.next_items(ClientState("one tab", count))]


def work_the_audit(project, labeller):
    ids = offered(project, "audit", labeller)
    add_labels(project, "rude", {id_: TRUTH[id_] for id_ in ids}, labeller, Queue.AUDIT)
    return set(ids)


def test_a_draw_that_awaits_its_label_shows_no_verdict(judged):
    drawn = set(judged.audit("judge", "batch", labels=60).ids)
    page = judged.list_traces("batch", judge="judge", size=400)
    assert {listed.id for listed in page.traces if listed.verdict_withheld and not listed.outcome} == drawn
    totals = [judged.list_traces("batch", judge="judge", verdict=v).total for v in ("pass", "fail", "none")]
    assert (sum(totals), page.awaiting_audit) == (340, 60)
    assert work_the_audit(judged, "owner") == drawn
    assert judged.list_traces("batch", flagged_by="judge").total == 80
    assert judged.estimate("judge", "batch").audit.skipped == 0


def test_reading_a_page_of_flags_costs_a_later_audit_next_to_nothing(judged):
    see_flags(judged, 30)
    judged.audit("judge", "batch", labels=100)
    work_the_audit(judged, "owner")
    result = judged.estimate("judge", "batch")
    assert (result.headline, result.audit.waiting) == ("audited", 0)
    assert result.audit.skipped <= 3


def test_labels_given_after_seeing_the_verdict_do_not_sway_an_audit(judged):
    seen = see_flags(judged, 80)
    add_labels(judged, "rude", dict.fromkeys(seen, "fail"), "owner")  # the owner just believes the judge
    drawn = set(judged.audit("judge", "batch", labels=100).ids)
    assert work_the_audit(judged, "owner") == drawn - seen
    alone = judged.estimate("judge", "batch").audit
    assert alone.skipped == judged.labelling_progress("rude").left_to_others == len(drawn & seen)
    assert alone.pass_rate.low < 0.9 < alone.pass_rate.high

    assert work_the_audit(judged, "Ann") == drawn & seen
    ties = offered(judged, "adjudication", "Bob")
    add_labels(judged, "rude", {id_: TRUTH[id_] for id_ in ties}, "Bob", Queue.ADJUDICATION)
    result = judged.estimate("judge", "batch")
    assert (result.headline, result.audit.skipped, result.pass_rate.n) == ("audited", 0, 100)
    assert result.pass_rate.value == pytest.approx(0.9, abs=0.03)


def test_a_lone_labeller_who_read_every_flag_is_told_why_the_audit_waits(judged):
    seen = see_flags(judged, 80)
    left = set(judged.audit("judge", "batch", labels=100).ids) - work_the_audit(judged, "owner")
    assert left <= seen
    assert not judged.add_label("rude", min(left), "pass").blind
    step = judged.status().modes[0].next
    assert step.action == f"Have a colleague label {len(left)} audit traces"
    assert "If you label alone" in step.why


def test_a_label_stays_blind_until_its_author_changes_it_after_a_look(judged):
    add_labels(judged, "rude", {"t50": "pass", "t51": "pass"}, "owner", Queue.RANDOM)
    see_flags(judged, 80)
    add_labels(judged, "rude", {"t50": "pass", "t51": "fail"}, "owner", Queue.RANDOM)
    page = judged.list_traces("batch", mode="rude", size=400)
    assert {listed.id: listed.label.blind for listed in page.traces if listed.label} == {
        "t50": True,
        "t51": False,
    }


def test_the_random_queue_is_not_thinned_and_a_test_label_that_is_not_blind_measures_nothing(judged):
    seen = see_flags(judged, 5)
    assert len(offered(judged, "random")) == len(IDS)
    test = [*seen, *(id_ for id_ in IDS[:40] if id_ not in seen), *IDS[100:140]]
    add_labels(judged, "rude", {id_: VERDICTS[id_] for id_ in test}, "owner", Queue.RANDOM)
    with judged.write() as db:
        assign_parts(db, "rude", dict.fromkeys(test, Part.TEST))
    assert judged.validate("judge").validation.test.unsettled == 5
    status = judged.split_status("rude")
    assert status.not_blind_in_test == {Verdict.PASS: 0, Verdict.FAIL: 5}
    assert set(offered(judged, "next", "Ann", count=5)) == seen
    add_labels(judged, "rude", dict.fromkeys(seen, "fail"), "Ann", Queue.RANDOM)
    assert judged.validate("judge").validation.test.unsettled == 0


def test_test_still_needs_the_labels_that_were_not_blind(judged):
    seen = see_flags(judged, 5)
    add_labels(judged, "rude", dict.fromkeys(seen, "fail"), "owner", Queue.RANDOM)
    with judged.write() as db:
        assign_parts(db, "rude", dict.fromkeys(seen, Part.TEST))
    needs = judged.split_status("rude").test_needs
    assert needs[Verdict.FAIL] == needs[Verdict.PASS] > 0


def test_copying_a_colleagues_labels_does_not_raise_agreement(judged):
    add_labels(judged, "rude", {"t1": "fail", "t2": "fail", "t3": "fail"}, "Ann")
    add_labels(judged, "rude", {"t1": "fail", "t2": "pass"}, "owner")
    before = judged.agreement("rude")
    judged.list_traces("batch", mode="rude", size=400)
    add_labels(judged, "rude", {"t2": "fail", "t3": "fail"}, "owner")
    after = judged.agreement("rude")
    assert (after.shared, after.alpha, after.pairs) == (2, before.alpha, before.pairs)


def test_seeing_anothers_label_counts_and_seeing_ones_own_does_not(judged):
    add_labels(judged, "rude", {"t1": "fail"}, "owner")
    add_labels(judged, "rude", {"t2": "fail"}, "Ann")
    judged.list_traces("batch", label="fail")
    add_labels(judged, "rude", {"t1": "pass", "t2": "fail"}, "owner")
    assert [entry.blind for entry in label_log(judged, "rude")[2:]] == [True, False]


def test_a_trace_that_was_found_and_then_labelled_is_hunted_in_any_mode(judged):
    judged.list_traces("batch", search="about t100?")
    judged.list_traces("batch", flagged_by="judge", trace_id="t7")
    judged.list_traces("batch", size=400)
    judged.add_mode("later", "It came later.")
    for id_ in ("t100", "t7", "t200"):
        judged.add_label("later", id_, "pass")
    assert [entry.queue for entry in label_log(judged, "later")] == ["search", "flagged", "import"]


def test_a_sample_from_elsewhere_stays_fair_though_a_search_had_found_some_of_it(judged):
    judged.list_traces("batch", search="about t10")
    add_labels(judged, "rude", dict.fromkeys(IDS[::10], "pass"))
    assert {entry.queue for entry in label_log(judged, "rude")} == {"import"}


def test_a_plain_list_and_a_second_look_write_nothing(judged, monkeypatch):
    judged.list_traces("batch", search="t1", flagged_by="judge")
    monkeypatch.setattr(judged, "write", None)
    assert judged.list_traces("batch").total == 400
    assert judged.list_traces("batch", search="t1", flagged_by="judge").total == 11
