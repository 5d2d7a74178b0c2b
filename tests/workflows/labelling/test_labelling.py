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
from workbench.workflows.labelling.labelling import (
    Submission,
    add_label,
    own_labels,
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
