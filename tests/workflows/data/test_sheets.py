import re

import pytest

from tests.support.labelling import label_log
from tests.support.projects import add_labels, add_traces, add_verdicts, made_up
from workbench import WorkbenchError
from workbench.core.hashing import trace_key
from workbench.core.labels import Queue, Sampling
from workbench.formats.tables.rows import read_rows
from workbench.formats.writing import WRITABLE, write_rows
from workbench.store.labelling import modes, picks
from workbench.workflows.data.exporting import export_bytes

IDS = [f"t{n}" for n in range(60)]


@pytest.fixture(autouse=True)
def _two_modes(project):
    add_traces(project, "all", made_up(IDS))
    project.add_mode("tone", "Rude.")
    project.add_mode("facts", "Wrong.")


@pytest.fixture
def sheet(project, tmp_path):
    def export(mode="facts", size=10, name="sheet.csv", **options):
        project.export("sheet", tmp_path / name, mode=mode, size=size, **options)
        return tmp_path / name

    return export


def ids_in(file):
    return [row["id"] for _, row in read_rows(file)]


def filled(file, **cells):
    rows = [row | {"label": "Fail", "reason": "Bad."} | cells for _, row in read_rows(file)]
    write_rows(file, list(rows[0]), rows)
    return file


def counts(project):
    return {mode.name: len(label_log(project, mode.name)) for mode in project.list_modes()}


@pytest.mark.parametrize("suffix", WRITABLE)
def test_a_sheet_lands_on_its_own_mode_and_is_refused_for_another(project, sheet, suffix):
    file = filled(sheet(name=f"sheet{suffix}"))
    with pytest.raises(WorkbenchError, match="made for the failure mode 'facts'"):
        project.import_file(file, mode="tone")
    assert project.import_file(file, labeller="ann").mode == "facts"
    assert counts(project) == {"tone": 0, "facts": 10}


@pytest.mark.parametrize("options", [{}, {"label": "label"}, {"mode": "correct"}, {"mode": "facts"}])
def test_a_sheet_follows_its_mode_through_a_rename(project, sheet, options):
    file = filled(sheet())
    project.rename_mode("facts", "correct")
    preview = project.preview_file(file)
    assert (preview.modes, preview.notes) == (["correct"], [])
    project.import_file(file, **options)
    assert counts(project) == {"tone": 0, "correct": 10}


def test_sheets_of_two_modes_come_back_together(project, sheet):
    project.import_file([filled(sheet("tone", 3, "a.csv")), filled(sheet("facts", 4, "b.csv"))])
    assert counts(project) == {"tone": 3, "facts": 4}


def test_a_sheet_of_a_mode_that_is_gone_needs_a_mode_to_be_named(project, sheet):
    file = filled(sheet())
    project.remove_mode("facts")
    with pytest.raises(WorkbenchError, match="does not have"):
        project.import_file(file)
    assert "was made for 'facts'" in " ".join(project.import_file(file, mode="tone").notes)


@pytest.mark.parametrize("scope", ["answer", "conversation"])
def test_an_audits_sheet_lands_on_its_own_mode(project, tmp_path, scope):
    project.add_mode("third", "Lost.", scope=scope)
    add_verdicts(project, "third", "j", {id_: "fail" if n % 3 else "pass" for n, id_ in enumerate(IDS)})
    project.audit("j", "all", labels=20, out=(file := tmp_path / "audit.xlsx"))
    project.import_file(filled(file))
    assert counts(project) == {"tone": 0, "facts": 0, "third": 20}
    assert {label.queue for label in label_log(project, "third")} == {Queue.AUDIT}


def test_exported_labels_keep_their_mode_and_later_corrections(project, tmp_path):
    for id_ in ("t1", "t2"):
        project.add_label("facts", id_, "fail", "Bad.")
    project.edit_mode("facts", reason_on_fail=False)
    project.export("labels", file := tmp_path / "labels.csv", mode="facts")
    project.add_label("facts", "t1", "pass")
    project.add_label("facts", "t2", "fail")
    assert project.import_file(file).labels == 0
    with pytest.raises(WorkbenchError, match="made for"):
        project.import_file(file, mode="tone", label="label")


def test_a_label_that_is_flipped_in_an_export_loses_its_reason_and_step(project, tmp_path):
    project.add_label("facts", "t1", "fail", "Bad.", step=2)
    project.export("labels", file := tmp_path / "labels.csv", mode="facts")
    for _ in range(2):
        project.import_file(filled(file, label="Pass", step=""), relabel=True)
    after = [(label.choice, label.reason, label.step) for label in label_log(project, "facts")[1:]]
    assert after == [("pass", "", None)]


def test_sheets_share_no_row_until_none_is_left(project, sheet, tmp_path):
    first, second = ids_in(sheet(size=25)), ids_in(sheet(size=25, batch="all"))
    last = project.export("sheet", tmp_path / "last.csv", mode="facts", size=25)
    assert sorted(first + second + ids_in(last.out)[:10]) == sorted(IDS)
    assert (last.rows, last.repeated) == (25, 15)
    assert ids_in(last.out)[10:] + ids_in(sheet()) == first


def test_each_mode_has_sheets_of_its_own(project, sheet):
    assert not set(ids_in(sheet("tone"))) & set(ids_in(sheet("facts")))
    name = export_bytes(project, "sheet", ".csv", mode="facts", batch="all")[1].out.name
    assert re.fullmatch(r"facts-sheet-all-\d{4}-\d\d-\d\d-\d{6}\.csv", name)


def test_a_new_definition_brings_the_labelled_rows_back_first(project, sheet):
    first = ids_in(file := sheet())
    project.import_file(filled(file))
    project.edit_mode("facts", definition="Made up.")
    assert ids_in(sheet()) == first


def test_a_sheet_that_is_out_does_not_make_a_hunted_label_fair(project, sheet):
    [offer] = project.next_to_label("facts", "search", text="answer")
    sheet(size=60)
    add_labels(project, "facts", {offer.trace.id: "fail"})
    assert [label.queue for label in label_log(project, "facts")] == [Queue.SEARCH]


def test_only_the_hunts_that_a_returned_sheet_passed_become_fair(project, sheet):
    order = sorted(IDS, key=trace_key)
    in_lost_sheet, in_returned_sheet, beyond = hunted = order[3], order[15], order[40]
    add_labels(project, "tone", dict.fromkeys(hunted, "fail"), queue=Queue.SEARCH)
    sheet("tone")
    project.import_file(filled(sheet("tone"), label="Pass"))
    project.split("tone")
    with project.read() as db:
        sampling = {pick.trace.id: pick.place.sampling for pick in picks.listed(db, modes.named(db, "tone"))}
    assert sampling[in_returned_sheet] is Sampling.FAIR
    assert sampling[in_lost_sheet] is sampling[beyond] is Sampling.HUNTED
