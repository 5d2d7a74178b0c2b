import io

import pytest

from tests.support.pairs import better, label_as, outputs
from workbench import WorkbenchError
from workbench.core.users import Role, User
from workbench.formats.tables.rows import read_rows
from workbench.formats.writing import WRITABLE, write_rows
from workbench.store.pairs import pair_labels
from workbench.workflows.data.intake.staging import Upload
from workbench.workflows.pairs.listing import comparison_named
from workbench.workflows.pairs.pair_label_files import pair_labels_as_csv


@pytest.fixture(autouse=True)
def _compared(project):
    project.set_up_comparison({"old": outputs("old", 1), "new": outputs("new", 2)}, better, name="c")


def votes(project):
    with project.read() as db:
        labelled = pair_labels.with_votes(db, comparison_named(project, "c"), None)
    return [vote for pair in labelled for vote in pair.votes]


def edited(file, out, **cells):
    rows = [row | cells for _, row in read_rows(file)]
    write_rows(out, list(rows[0]), rows)
    return out


def test_an_engineer_downloads_and_uploads_labels_but_names_no_file_on_the_server(project, tmp_path):
    label_as(project, "Ann", 5)
    engineer, file = project.as_user(User("Eve", Role.ENGINEER)), tmp_path / "labels.csv"
    with pytest.raises(WorkbenchError, match="owner"):
        engineer.export_pair_labels(file)
    assert not file.exists()

    assert project.export_pair_labels(file) == 5
    with pytest.raises(WorkbenchError, match="owner"):
        engineer.import_pair_labels(file)

    upload = Upload([("labels.csv", io.BytesIO(pair_labels_as_csv(engineer, "c")))])
    assert engineer.import_pair_labels(upload.path) == 0


def test_the_last_import_stands_even_if_it_was_given_before(project, tmp_path):
    file, added, scores = tmp_path / "labels.csv", [], []
    for winner in ("new", "old", "new", "new"):
        file.write_text(f"question_id,model_a,model_b,winner\nq1,new,old,{winner}\n")
        added.append(project.import_pair_labels(file))
        scores += [vote.score_a for vote in votes(project)]
    assert (added, scores) == ([1, 1, 1, 0], [1, 0, 1, 1])


@pytest.mark.parametrize("suffix", WRITABLE)
def test_our_own_export_changes_nothing_so_its_labels_still_correct_win_rates(project, tmp_path, suffix):
    label_as(project, "Ann", 5)
    before = votes(project)
    project.export_pair_labels(file := tmp_path / f"labels{suffix}")
    assert project.import_pair_labels(file) == 0
    assert votes(project) == before


def test_an_edited_export_corrects_a_label_and_the_older_export_leaves_that_alone(project, tmp_path):
    label_as(project, "Ann", 1)
    [first] = votes(project)
    assert first.score_a != 0.5
    project.export_pair_labels(older := tmp_path / "older.csv")
    assert project.import_pair_labels(edited(older, tmp_path / "tie.csv", winner="tie")) == 1
    assert project.import_pair_labels(older) == 0
    assert [(vote.score_a, vote.reason, vote.drawn) for vote in votes(project)] == [(0.5, "", True)]

    project.export_pair_labels(newer := tmp_path / "newer.csv")
    [(_, row)] = read_rows(older)
    assert project.import_pair_labels(edited(newer, tmp_path / "back.csv", winner=row["winner"])) == 1
    assert [vote.score_a for vote in votes(project)] == [first.score_a]
