import pytest

from tests.support.notes import REFUNDS, RUDENESS, note_in_group, seal
from tests.support.projects import add_traces, made_up
from workbench import Project, WorkbenchError
from workbench.core.users import Role, User


@pytest.fixture
def grouped(week):
    note_in_group(week, "Refunds", dict(zip(["t0", "t1"], REFUNDS, strict=True)))
    note_in_group(week, "Tone", dict(zip(["t2", "t3"], RUDENESS, strict=True)))
    return week


def sizes(project):
    return {group.name: group.notes for group in project.list_groups()}


def test_the_group_whose_notes_use_the_same_words_is_suggested_first(week):
    note = week.add_note("t9", "Very RUDE.")
    assert week.suggest_groups(note.id) == []
    note_in_group(week, "Refunds", dict(zip(["t0", "t1"], REFUNDS, strict=True)))
    note_in_group(week, "Tone", {"t2": RUDENESS[0]})
    assert week.suggest_groups(note.id) == ["Tone", "Refunds"]
    assert week.suggest_groups(week.add_note("t9", "???").id) == ["Refunds", "Tone"]  # the largest first


def test_groups_are_split_renamed_and_merged_and_an_empty_one_goes(grouped):
    first, second = grouped.list_notes(group="refunds").notes
    grouped.group_notes("Policy", [second.id])
    grouped.rename_group("Tone", "Manners")
    assert sizes(grouped) == {"Manners": 2, "Refunds": 1, "Policy": 1}
    with pytest.raises(WorkbenchError, match="Merge the two instead"):
        grouped.rename_group("Policy", " MANNERS ")
    assert grouped.merge_groups("Policy", "Manners").notes == 3
    grouped.ungroup_notes([first.id])
    assert sizes(grouped) == {"Manners": 3}
    assert [note.id for note in grouped.list_notes(ungrouped=True).notes] == [first.id]


@pytest.mark.parametrize("project", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    ("name", "ids", "message"),
    [
        ("New", [1, 99], "no note with the id 99"),
        ("New", [10**30], "no note"),
        ("New", ["one"], "no note"),
        ("New", 1, "a list"),
        ("New", [], "at least one"),
        (" ", [1], "a name"),
    ],
)
def test_a_bad_grouping_changes_nothing(grouped, name, ids, message):
    with pytest.raises(WorkbenchError, match=message):
        grouped.group_notes(name, ids)
    assert sizes(grouped) == {"Refunds": 2, "Tone": 2}


def test_a_labeller_sees_and_groups_only_their_own_notes(grouped):
    ann = grouped.as_user(User("ann", Role.LABELLER))
    own = ann.add_note("t0", "A refund again.")
    assert (ann.list_notes().notes, ann.list_notes().withheld) == ([own], 4)
    assert ann.group_notes(ann.suggest_groups(own.id)[0], [own.id]).notes == 3
    for refused in (
        lambda: ann.group_notes("Mine", [1]),
        lambda: ann.suggest_groups(1),
        lambda: ann.rename_group("Tone", "Mine"),
        lambda: ann.merge_groups("Tone", "Refunds"),
        lambda: ann.promote_group("Tone"),
    ):
        with pytest.raises(WorkbenchError, match=r"withheld|owner and engineers"):
            refused()


def test_a_note_on_a_sealed_trace_is_withheld_from_those_who_tune_a_judge(grouped):
    engineer = grouped.as_user(User("eve", Role.ENGINEER))
    seal(grouped, "t0")
    assert [note.trace_id for note in engineer.list_notes(group="Refunds").notes] == ["t1"]
    assert (engineer.list_notes().withheld, engineer.list_notes(trace_id="t0").withheld) == (1, 0)
    assert grouped.list_notes().withheld == 0  # its author, until the note would pass for a label
    grouped.promote_group("Refunds")
    assert grouped.list_notes().withheld == 1


def test_notes_survive_a_copy_and_a_deleted_batch_takes_its_groups(grouped, tmp_path):
    add_traces(grouped, "kept", made_up(["t2"]))
    grouped.copy_to(tmp_path / "copy")
    copy = Project(tmp_path / "copy")
    assert copy.list_notes() == grouped.list_notes()
    assert copy.add_note("t5", "New.").id == 5
    copy.delete_batch("week")
    assert sizes(copy) == {"Tone": 1}
    assert not any(b"Refunds" in file.read_bytes() for file in copy.folder.glob("*.*") if file.is_file())
