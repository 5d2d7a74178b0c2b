import pytest

from tests.support.notes import note_in_group, seal
from tests.support.projects import add_traces, made_up
from workbench import Project, WorkbenchError
from workbench.core.traces import Trace
from workbench.core.users import Role, User

AWKWARD = '=HYPERLINK("x"), “quoted”;\nand a second line'


@pytest.fixture
def sheet(tmp_path):
    def write(text):
        (tmp_path / "notes.csv").write_text(text, encoding="utf-8")
        return tmp_path / "notes.csv"

    return write


def listed(project):
    return [(n.trace_id, n.text, n.step, n.group, n.author, n.found_by) for n in project.list_notes().notes]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_an_export_gives_another_project_the_same_notes_and_shares_and_doubles_nothing(
    week, tmp_path, suffix
):
    noted, fine, _unanswered = (trace.id for trace in week.next_to_read(count=3))
    note_in_group(week, "-Refunds", {noted: AWKWARD}, step=2)
    week.mark_fine(fine)
    week.add_note("t5", "007", author="ann", found_by="search")
    out = tmp_path / f"notes{suffix}"
    rows = week.export_notes(out).rows
    other = Project(tmp_path / "other")
    add_traces(other, "week", made_up(f"t{number}" for number in range(40)))
    for project in (other, other, week):
        project.import_notes(out)
        assert (listed(project), project.note_shares()) == (listed(week), week.note_shares())
        assert project.export_notes(tmp_path / "again.csv").rows == rows == 4


def test_an_old_export_undoes_no_correction_but_fills_in_groups_and_new_notes(week, sheet, tmp_path):
    edited, deleted, _ = (week.add_note(id_, f"About {id_}.") for id_ in ("t1", "t2", "t3"))
    week.mark_fine("t4")
    week.export_notes(tmp_path / "old.csv")
    week.edit_note(edited.id, "Corrected.")
    week.delete_note(deleted.id)
    old = (tmp_path / "old.csv").read_text(encoding="utf-8")
    filled = old.replace('"About t3.","",""', '"About t3.","","Tone"').replace('"fine"', '"Wrong after all."')
    copied_row = old.splitlines()[1].replace("About t1.", "A second note.")
    result = week.import_notes(sheet(filled + copied_row))
    assert (result.notes, result.grouped, result.differing) == (2, 1, 1)
    assert [(text, group) for _, text, _, group, *_ in listed(week)] == [
        ("Corrected.", None),
        ("About t3.", "Tone"),
        ("Wrong after all.", None),
        ("A second note.", None),
    ]


def test_a_teams_own_sheet_counts_in_the_shares_only_when_said_to_be_random(week, sheet):
    file = sheet(
        "Trace ID;Comments;Step;Category\nt1;Rude;step 2;Tone\nt2;OK;n/a;\nt3;;-;\nt4;Curt;2.0;tone\n;;;\n"
    )
    first = week.import_notes(file)
    assert (first.notes, first.fine, first.empty, week.note_shares().discovery.read) == (2, 1, 1, 0)
    assert week.import_notes(file, random=True).notes == 0
    shares = week.note_shares()
    assert ([(row.group, row.share.value) for row in shares.groups], shares.skipped) == ([("Tone", 0.5)], 1)
    assert [note.step for note in week.list_notes().notes] == [2, 2]


@pytest.mark.parametrize("project", ["sqlite"], indirect=True)
class TestOnOneDatabase:
    @pytest.mark.parametrize(
        ("text", "message"),
        [
            ("id,note\nt1,Rude\nnope,Rude\n", "row 3: There is no trace with the id 'nope'"),
            ("id,note,step\nt1,Rude,\nt2,Rude,9\n", "row 3: .* no step 9"),
            ("id,note,step\nt1,Rude,two\n", "row 2: step is 'two'"),
            ("id,note,found_by\nt1,Rude,luck\n", "row 2: found_by is 'luck'"),
            ("id,note\nt1,Rude\n,Rude\n", "row 3: id is empty"),
            ("id,remark\nt1,Rude\n", "no column holds the notes"),
        ],
    )
    def test_a_bad_row_is_named_and_nothing_is_added(self, week, sheet, text, message):
        with pytest.raises(WorkbenchError, match=message):
            week.import_notes(sheet(text))
        assert listed(week) == []

    def test_a_conversations_group_is_not_taken_for_a_group_of_notes(self, project, sheet):
        add_traces(project, "week", [Trace("t1", "Q?", "A.", group="chat 1")])
        project.import_notes(sheet("id,group,note\nt1,chat 1,Rude\n"))
        assert project.list_groups() == []

    def test_an_export_leaves_out_what_others_said_of_sealed_traces(self, week, tmp_path):
        week.add_note("t1", "A secret.", author="ann")
        week.mark_fine("t2", author="ann")
        seal(week, "t1", "t2")
        result = week.export_notes(tmp_path / "notes.csv")
        assert (result.rows, result.withheld) == (0, 2)
        with pytest.raises(WorkbenchError, match="name a file on the server"):
            week.as_user(User("eve", Role.ENGINEER)).import_notes(tmp_path / "notes.csv")
