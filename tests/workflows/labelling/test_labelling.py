import csv

import pytest

from tests.support.labelling import label_log
from tests.support.projects import add_labels, add_traces, assign_parts, made_up
from workbench import Project
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Choice, Label, Part, Queue
from workbench.core.users import Role, User
from workbench.store.labelling import modes, splits
from workbench.workflows.data.exporting import export
from workbench.workflows.labelling import item_tokens
from workbench.workflows.labelling.failure_modes import add_mode, edit_mode
from workbench.workflows.labelling.history import own_labels
from workbench.workflows.labelling.labelling import (
    Submission,
    add_label,
    correct_label,
    request_second_look,
    save_labels,
)
from workbench.workflows.labelling.queues import labelling_progress, next_to_label


@pytest.fixture(autouse=True)
def rude(project):
    add_traces(project, "first", made_up(f"t{n}" for n in range(20)))
    add_mode(project, "rude", "The answer is rude.")


def sent(trace_id, choice, version=1, queue=Queue.RANDOM, log_end=0, mode="rude"):
    return Submission(mode, Label(trace_id, "someone else", Choice(choice), version, queue), log_end)


def own(project, **options):
    return [(label.trace_id, label.choice) for label, _ in own_labels(project, "rude", **options).labels]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("t1", "maybe"), "not a label"),
        (("nothing", "pass"), "no trace"),
        (("t1", "fail", "  "), "needs a reason"),
        (("t1", "fail", "x" * 2001), "at most 2,000"),
        (("t1", "fail", "a\0"), "not text"),
    ],
)
def test_a_bad_label_is_refused(project, arguments, message):
    with pytest.raises(WorkbenchError, match=message):
        add_label(project, "rude", *arguments)
    assert label_log(project, "rude") == []


@pytest.mark.parametrize(
    ("choice", "step", "message"),
    [("fail", 0, "1 to 2"), ("fail", 3, "1 to 2"), ("fail", "2", "no step '2'"), ("pass", 2, "Only a Fail")],
)
def test_a_step_must_be_one_of_a_failed_traces(project, choice, step, message):
    with pytest.raises(WorkbenchError, match=message):
        add_label(project, "rude", "t1", choice, "Curt.", step=step)
    assert label_log(project, "rude") == []


def test_the_first_wrong_step_reaches_the_final_label_and_the_export(project, tmp_path):
    def final_step():
        with project.read() as db:
            (labelled,) = splits.labelled(db, modes.named(db, "rude"), None)
        return labelled.step

    add_label(project, "rude", "t1", "fail", "Curt.", labeller="Ann")
    add_label(project, "rude", "t1", "fail", "Curt.", labeller="Bob", step=2)
    assert final_step() == 2
    export(project, "labels", tmp_path / "labels.csv")
    rows = csv.DictReader((tmp_path / "labels.csv").read_text("utf-8-sig").splitlines())
    assert {row["labeller"]: row["step"] for row in rows} == {"Ann": "", "Bob": "2"}
    add_label(project, "rude", "t1", "pass", queue="adjudication")
    assert final_step() is None


def test_a_mode_can_do_without_reasons(project):
    edit_mode(project, "rude", reason_on_fail=False)
    add_label(project, "rude", "t1", "Fail")
    assert own(project) == [("t1", "fail")]


def test_submissions_are_written_once_in_the_users_name_and_a_bad_one_holds_up_no_other(project):
    bad = [sent("t1", "fail"), sent("t2", "pass", version=2), sent("t3", "pass", mode="gone")]
    for _ in range(2):
        good = Submission("rude", Label("t4", "Bob", Choice.PASS, 1, Queue.SEARCH, uid="same"), 0)
        refused = save_labels(project.as_user(User("Ann", Role.LABELLER)), [*bad, good])
        assert set(refused) == {submission.label.uid for submission in bad}
    assert [(e.trace_id, e.labeller, e.queue) for e in label_log(project, "rude")] == [
        ("t4", "Ann", "search")
    ]


def test_a_label_given_under_a_superseded_definition_is_kept_but_does_not_count(project):
    edit_mode(project, "rude", definition="It is curt.")
    assert save_labels(project, [sent("t1", "pass", version=1)]) == {}
    assert len(label_log(project, "rude")) == 1
    assert labelling_progress(project, "rude").labelled == 0
    assert "t1" in [offer.trace.id for offer in next_to_label(project, "rude", count=20)]


def test_undoing_a_second_look_brings_back_the_first_label_and_the_request(project):
    add_label(project, "rude", "t1", "fail", "Curt.")
    with project.write() as db:
        assign_parts(db, "rude", {"t1": Part.DEV})
    request_second_look(project, "rude", "t1")
    (offer,) = next_to_label(project, "rude")
    both = [sent("t1", choice, queue=offer.queue, log_end=offer.log_end) for choice in ("pass", "undo")]
    for _ in range(2):
        save_labels(project, both)
    assert [entry.choice for entry in label_log(project, "rude")] == ["fail", "pass", "undo", "fail"]
    assert next_to_label(project, "rude")[0].queue is Queue.SECOND_LOOK


def test_own_labels_are_paged_newest_first_and_hold_only_what_stands(project):
    add_labels(project, "rude", {f"t{n}": "pass" for n in range(20)}, "owner", Queue.RANDOM)
    add_labels(project, "rude", {"t5": "fail"}, "Bob")
    for trace_id, choice in (("t19", "undo"), ("t18", "skip"), ("t3", "fail")):
        add_label(project, "rude", trace_id, choice, "Why.")
    assert own(project)[:2] == [("t3", "fail"), ("t18", "pass")]
    assert own(project, page=2) == [(f"t{n}", "pass") for n in (4, 2, 1, 0)]
    assert own(project, choice="fail") == [("t3", "fail")]
    assert own_labels(project, "rude").total == labelling_progress(project, "rude").own == 19


@pytest.mark.parametrize(("role", "listed"), [(Role.LABELLER, ["t3", "t1"]), (Role.ENGINEER, ["t1"])])
def test_own_test_labels_are_listed_only_to_a_labeller_who_was_shown_them(project, role, listed):
    add_labels(project, "rude", {"t1": "pass", "t2": "pass"}, "Ann")
    add_labels(project, "rude", {"t3": "pass"}, "Ann", Queue.RANDOM)
    with project.write() as db:
        assign_parts(db, "rude", dict.fromkeys(("t2", "t3"), Part.TEST))
    assert own(project.as_user(User("Ann", role))) == [(id_, "pass") for id_ in listed]


def test_a_token_is_good_for_one_user_and_project_also_after_a_restart(project, tmp_path, monkeypatch):
    token = item_tokens.issue(project, ["t1", "żółw"])
    item_tokens.keep_key(project)
    elsewhere = Project(tmp_path / "elsewhere")
    elsewhere.create()
    assert item_tokens.redeem(elsewhere, [token]) == {}
    monkeypatch.setattr(item_tokens, "_KEY", "of another process")
    presented = [token, token.replace("t1", "t2"), "", "ż:[]"]
    assert item_tokens.redeem(project, presented) == {token: ["t1", "żółw"]}
    assert item_tokens.redeem(project.as_user(User("Ann", Role.LABELLER)), [token]) == {}


@pytest.mark.parametrize("choice", ["undo", "pass"])
def test_going_back_on_a_press_leaves_a_later_correction_standing(project, choice):
    press = sent("t1", "pass")
    save_labels(project, [press])
    correct_label(project, project.list_modes()[0], press.label, Choice.FAIL, "Curt.", None)
    back = sent("t1", choice)._replace(replaces=press.label.uid)
    assert "corrected this label since" in save_labels(project, [back])[back.label.uid]
    further_back = sent("t1", "undo")._replace(replaces=back.label.uid)
    assert save_labels(project, [further_back]).keys() == {further_back.label.uid}
    assert own(project) == [("t1", "fail")]


def test_a_chain_of_changes_on_the_screen_is_saved_however_often_it_is_sent(project):
    first = sent("t1", "pass")
    second = sent("t1", "pass")._replace(replaces=first.label.uid)
    undo = sent("t1", "undo")._replace(replaces=second.label.uid)
    for outbox in ([first, second], [second, undo], [first, second, undo]):
        assert save_labels(project, outbox) == {}
    assert own(project) == []


def test_a_correction_is_saved_after_new_wording_and_refused_after_a_new_meaning(project):
    label, [shown] = add_label(project, "rude", "t1", "fail", "Curt.", step=2), project.list_modes()
    edit_mode(project, "rude", definition="It is rude.", wording_only=True)
    flipped = correct_label(project, shown, label, Choice.PASS, label.reason, label.step)
    assert (flipped.reason, flipped.step) == ("", None)
    edit_mode(project, "rude", definition="It is cold.")
    with pytest.raises(WorkbenchError, match="definition has changed"):
        correct_label(project, shown, flipped, Choice.FAIL, "Cold.", None)
    assert own(project) == [("t1", "pass")]


def test_votes_that_lost_are_marked_except_in_test(project):
    ids = ["t1", "t2", "t3", "t4", "t5"]
    add_labels(project, "rude", dict.fromkeys(ids, "pass"), "Ann", Queue.RANDOM)
    add_labels(project, "rude", {"t1": "fail", "t2": "fail", "t3": "fail", "t5": "pass"}, "Bob")
    add_labels(project, "rude", {"t1": "fail", "t2": "fail"}, "Cy")
    add_labels(project, "rude", {"t4": "fail"}, "Di", Queue.ADJUDICATION)
    with project.write() as db:
        assign_parts(db, "rude", {"t2": Part.TEST})
    listing = own_labels(project.as_user(User("Ann", Role.LABELLER)), "rude")
    id_of = {label.uid: label.trace_id for label, _ in listing.labels}
    assert sorted(id_of.values()) == ids
    by_ruling = {id_of[uid]: final.adjudicated for uid, final in listing.overruled.items()}
    assert by_ruling == {"t1": False, "t4": True}
