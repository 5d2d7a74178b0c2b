import pytest

from tests.support.projects import add_traces, made_up
from workbench import WorkbenchError
from workbench.core.notes import FoundBy, Reading, Remark
from workbench.core.users import Role, User
from workbench.store.notes import notes
from workbench.workflows.labelling.leases import ClientState
from workbench.workflows.notes import noting
from workbench.workflows.notes.reading import next_items, reading_progress


@pytest.fixture
def ann(project, week):
    return week.as_user(User("ann", Role.LABELLER))


def texts(project):
    with project.read() as db:
        return [row.text for row in db.execute(notes.selection())]


def next_ids(store, count):
    return [trace.id for trace in next_items(store, ClientState(store.user.name, count))]


def test_a_trace_takes_several_notes_each_with_its_step_and_origin(ann):
    first = noting.add_note(ann, "t1", " Rude. ", step=2, found_by="search")
    second = noting.add_note(ann, "t1", "Wrong.")
    assert (first.text, first.step, first.author, first.found_by) == ("Rude.", 2, "ann", FoundBy.SEARCH)
    assert (second.step, second.found_by, second.group) == (None, FoundBy.SEARCH, None)
    progress = reading_progress(ann)
    assert (progress.own, progress.read, progress.notes) == (1, 1, 2)
    assert noting.add_note(ann, "t2", "Wrong.").found_by is FoundBy.NAMED


@pytest.mark.parametrize(
    ("trace_id", "text", "options", "message"),
    [
        ("gone", "Rude.", {}, "no trace with the id"),
        ("t1", " ", {}, "empty"),
        ("t1", "x" * 2001, {}, "at most 2,000"),
        ("t1", "Rude.", {"step": 3}, "no step 3"),
        ("t1", "Rude.", {"step": 0}, "no step 0"),
        ("t1", "Rude.", {"found_by": "luck"}, "Choose from"),
        ("t1", "Rude.", {"author": "bob"}, "owner"),
    ],
)
@pytest.mark.parametrize("project", ["sqlite"], indirect=True)
def test_a_bad_note_is_refused(ann, trace_id, text, options, message):
    with pytest.raises(WorkbenchError, match=message):
        noting.add_note(ann, trace_id, text, **options)
    assert reading_progress(ann).read == 0


def test_an_outbox_sent_twice_is_written_once_and_an_undone_note_stays_undone(ann):
    outbox = [
        Reading("t1", Remark.NOTE, FoundBy.RANDOM, "Kept."),
        Reading("t1", Remark.NOTE, FoundBy.RANDOM, "Undone.", uid="second"),
        Reading("t1", Remark.UNDO, FoundBy.RANDOM, replaces="second"),
        Reading("gone", Remark.FINE, FoundBy.RANDOM),
        Reading("t2", Remark.FINE, FoundBy.RANDOM),
    ]
    for sent in (outbox + outbox, outbox[1:2], outbox):
        assert set(noting.save_readings(ann, sent)) <= {outbox[3].uid}
        assert texts(ann) == ["Kept."]
    assert reading_progress(ann).read == 2


def send(reader, remark, text="", **options):
    return noting.save_readings(reader, [Reading("t1", remark, FoundBy.RANDOM, text, **options)])


def test_the_screen_undoes_its_own_note_and_leaves_a_later_one_and_a_correction(ann):
    send(ann, Remark.NOTE, "First.", uid="first")
    noting.add_note(ann, "t1", "From another tab.")
    assert not send(ann, Remark.UNDO, replaces="first")
    send(ann, Remark.NOTE, "Typo.", uid="typo")
    noting.edit_note(ann, ann.list_notes().notes[-1].id, "Corrected.")
    assert send(ann, Remark.UNDO, replaces="typo")
    assert send(ann, Remark.FINE, replaces="typo")
    assert texts(ann) == ["From another tab.", "Corrected."]


def test_a_note_that_is_changed_on_the_screen_keeps_its_group_and_outlasts_a_refused_change(ann):
    send(ann, Remark.NOTE, "Rude.", uid="first")
    ann.group_notes("Tone", [ann.list_notes().notes[0].id])
    assert send(ann, Remark.NOTE, "Rude.", step=9, replaces="first")
    assert texts(ann) == ["Rude."]
    send(ann, Remark.NOTE, "Curt.", replaces="first")
    assert [(note.text, note.group) for note in ann.list_notes().notes] == [("Curt.", "Tone")]


def test_readers_get_different_traces_and_a_skip_is_left_for_the_others(ann):
    bob = ann.as_user(User("bob", Role.LABELLER))
    fine, skipped, searched = next_ids(ann, 3)
    assert {fine, skipped, searched}.isdisjoint(next_ids(bob, 40))
    noting.save_readings(
        ann, [Reading(fine, Remark.FINE, FoundBy.RANDOM), Reading(skipped, Remark.SKIP, FoundBy.RANDOM)]
    )
    noting.add_note(ann, searched, "Rude.", found_by="search")
    next_ids(bob, 0)
    assert next_ids(ann, 1) == [searched]
    noting.undo_reading(ann, fine)
    assert next_ids(ann, 2) == [fine, searched]
    assert skipped in next_ids(bob, 40)


def test_only_its_author_and_the_owner_change_a_note_and_its_id_is_not_used_again(project, ann):
    note = noting.add_note(ann, "t1", "Rude.", step=2)
    with pytest.raises(WorkbenchError, match="Only its author"):
        noting.delete_note(project.as_user(User("eve", Role.ENGINEER)), note.id)
    assert noting.edit_note(ann, note.id, "Curt.").step == 2
    assert noting.edit_note(ann, note.id, "Curt.", step=0).step is None
    assert texts(ann) == ["Curt."]
    noting.delete_note(project, note.id)
    assert noting.add_note(ann, "t2", "Wrong.").id != note.id


def test_deleting_a_batch_takes_its_notes(project, ann):
    add_traces(project, "other", made_up(["t1", "x"]))
    noting.add_note(ann, "t1", "Stays.")
    noting.add_note(ann, "t2", "Goes.")
    assert ("Notes", "1") in project.delete_batch("week").rows
    assert (texts(project), reading_progress(project).read) == (["Stays."], 1)
