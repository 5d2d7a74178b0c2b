import pytest

from tests.support.projects import add_labels, add_traces, made_up
from workbench.core.errors import WorkbenchError
from workbench.core.users import Role, User
from workbench.workflows.labelling.failure_modes import (
    Drift,
    add_mode,
    edit_mode,
    kind_of_change,
    mode_history,
)


@pytest.fixture
def labelled(project):
    add_mode(project, "refunds", "Promises a refund.")
    add_traces(project, "all", made_up("abcd"))
    add_labels(project, "refunds", {"a": "pass", "b": "pass", "c": "fail", "d": "fail"})
    return project


def test_a_new_meaning_sets_labels_aside_and_counts_flips(labelled):
    edit_mode(labelled, "refunds", definition="Hints at a refund.")
    history = mode_history(labelled, "refunds")
    assert (history.labelled, history.drift) == (0, Drift(4, 0, 0, 0, 0))

    add_labels(labelled, "refunds", {"a": "fail", "b": "pass", "c": "pass"})
    history = mode_history(labelled, "refunds")
    assert (history.labelled, history.drift) == (3, Drift(1, 3, 2, 1, 1))


def test_each_trace_is_compared_with_its_last_earlier_label(labelled):
    edit_mode(labelled, "refunds", definition="Second.")
    add_labels(labelled, "refunds", {"a": "fail"})
    edit_mode(labelled, "refunds", exclusions="Third.")
    add_labels(labelled, "refunds", {"a": "fail", "b": "fail"})
    assert mode_history(labelled, "refunds").drift == Drift(2, 2, 1, 1, 0)


def test_wording_only_keeps_labels_and_is_logged(labelled):
    engineer = labelled.as_user(User("Eve", Role.ENGINEER))
    edit_mode(engineer, "refunds", definition="It promises a refund.", wording_only=True)
    edit_mode(labelled, "refunds", definition="It promises\na refund.")
    history = mode_history(labelled, "refunds")
    assert (history.labelled, history.drift.awaiting) == (4, 0)
    assert [(each.author, kind_of_change(each)) for each in history.versions] == [
        ("owner", "the first"),
        ("Eve", "wording only"),
        ("owner", "wording only"),
    ]


def test_settings_and_unchanged_text_make_no_version(labelled):
    mode = edit_mode(labelled, "refunds", definition=" Promises a refund. ", reason_on_fail=False, overlap=0)
    assert (mode.criteria.version, mode.reason_on_fail, mode.overlap) == (1, False, 0)


@pytest.mark.parametrize(
    "change",
    [
        {"definition": " ", "overlap": 1},
        {"definition": "x" * 20_001},
        {"definition": "a\0b"},
        {"definition": "New.", "overlap": 20},
        {"overlap": float("nan")},
        {"labellers_per_overlap": 1},
        {"definition": "New.", "based_on": 0},
    ],
)
def test_a_refused_edit_changes_nothing(project, change):
    before = add_mode(project, "refunds", "Promises a refund.")
    with pytest.raises(WorkbenchError):
        edit_mode(project, "refunds", **change)
    assert mode_history(project, "refunds").mode == before


def test_going_back_to_a_version_brings_back_its_labels_and_none_given_since(project):
    project.add_mode("m", "Wrong.")
    add_traces(project, "b", made_up("abcd"))
    add_labels(project, "m", {"a": "pass", "b": "fail", "c": "fail"})
    project.add_label("m", "c", "undo", labeller="expert")
    project.edit_mode("m", definition="Rude.")
    add_labels(project, "m", {"a": "fail", "d": "fail"})
    assert project.restore_mode("m", 1).criteria.definition == "Wrong."
    [status] = project.status().modes
    assert (status.passes, status.failures, project.mode_history("m").drift.awaiting) == (1, 1, 1)
    with pytest.raises(WorkbenchError, match="earlier"):
        project.restore_mode("m", 3)


def test_going_back_twice_keeps_what_was_done_in_between_and_a_judges_examples(project):
    project.add_mode("m", "Wrong.")
    add_traces(project, "b", made_up("abcde"))
    add_labels(project, "m", {"a": "pass", "b": "fail"})
    add_labels(project, "m", {"c": "fail"}, labeller="wrong")
    project.split("m", shares=(1, 0, 0))
    project.add_judge("j", "m", "openai:x", examples=["a", "b"])
    project.edit_mode("m", definition="Rude.")
    assert "The answer to a." not in project.preview_prompt("j", made_up("e")[0])
    project.restore_mode("m", 1)
    add_labels(project, "m", {"d": "pass"})
    project.withdraw_labels("m", "wrong")
    project.restore_mode("m", 1)
    assert project.list_labellers("m") == {"expert": 3}
    assert "The answer to a." in project.preview_prompt("j", made_up("e")[0])


def test_labels_that_come_back_with_a_definition_are_neither_relabelled_nor_flipped(labelled):
    add_traces(labelled, "all", made_up("e"))
    edit_mode(labelled, "refunds", definition="Hints at a refund.")
    add_labels(labelled, "refunds", {"a": "fail", "b": "pass", "e": "fail"})
    labelled.restore_mode("refunds", 1)
    history = mode_history(labelled, "refunds")
    assert (history.labelled, history.drift) == (4, Drift(1, 0, 0, 0, 0))

    add_labels(labelled, "refunds", {"e": "pass", "d": "pass"})
    assert mode_history(labelled, "refunds").drift == Drift(0, 1, 1, 0, 1)
    edit_mode(labelled, "refunds", definition="Mentions a refund.")
    add_labels(labelled, "refunds", {"a": "pass", "c": "pass"})
    assert mode_history(labelled, "refunds").drift == Drift(3, 2, 1, 0, 1)
