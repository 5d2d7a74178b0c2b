"""A restore takes work back, but not what people saw of a test split, nor what an audit showed."""

import pytest

from tests.support.pairs import better, label_as, outputs
from tests.support.projects import add_labels, add_traces, add_verdicts, made_up, parts_of
from tests.support.rates import JUDGE, MODE, add_batch, add_test_split, label_draws
from tests.support.releases import add_releases, validated
from workbench import Project
from workbench.workflows.judges.validation import openings_of_test
from workbench.workflows.pairs.pair_checking import standing_pair_check
from workbench.workflows.pairs.pair_labelling import pair_split_status

LABELS = {f"t{n}": ("pass", "fail")[n % 2] for n in range(40)}


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def add_harder_batch(project):
    return add_batch(project, "harder", (15, 60, 110, 15))


def refute(project, truth):
    label_draws(project, project.audit(JUDGE, "harder", labels=100), truth)
    assert not project.gate(JUDGE).passed


def label_and_validate(project, seed=0):
    project.add_mode("m", "Is wrong.")
    add_labels(project, "m", LABELS)
    add_verdicts(project, "m", "j", LABELS)
    project.split("m", seed=seed)
    return project.validate("j")


def test_openings_and_a_refutation_outlive_a_restore(project, cli):
    add_test_split(project)
    truth, monday = add_harder_batch(project), project.backup()
    project.validate(JUDGE)
    refute(project, truth)
    log = openings_of_test(project, MODE)
    assert "100 labels, 1 validation, 1 audit" in cli("restore", monday, code=2)["error"]
    logged, refuted, lost = cli("restore", monday, "--replace")["kept"]
    assert ("keeps 1 opening" in logged, "stays refuted" in refuted) == (True, True)
    assert project.replace_with_backup(monday).kept == [logged, refuted, lost]
    assert openings_of_test(project, MODE) == log
    again = project.validate(JUDGE)
    assert (again.test_openings, again.versions_scored) == (2, 1)
    assert not project.gate(JUDGE).passed


@pytest.mark.parametrize("change", [("rename_mode", MODE, "other"), ("remove_mode", MODE)])
def test_they_follow_a_failure_mode_that_was_renamed_or_removed(sqlite_project, change):
    project, (method, *names) = sqlite_project, change
    validated(project)
    monday = project.backup()
    project.export("labels", "labels.csv", mode=MODE)
    refute(project, add_harder_batch(project))
    getattr(project, method)(*names)
    project.replace_with_backup(monday)
    assert [entry.purpose for entry in openings_of_test(project, MODE)] == ["validation", "label export"]
    assert not project.gate(JUDGE).passed


@pytest.mark.parametrize("change", ["definition", "test label"])
def test_a_refutation_outlives_a_restore_that_makes_its_validation_hold_again(sqlite_project, change):
    project = sqlite_project
    validated(project)
    monday = project.backup()
    refute(project, add_harder_batch(project))
    if change == "definition":
        project.edit_mode(MODE, definition="Promises anything at all.")
    else:
        add_labels(project, MODE, {"labelled-0": "pass"})
    restored = project.replace_with_backup(monday)
    assert "of 'harder' goes with its batch" in restored.in_words
    add_harder_batch(project)
    assert not project.gate(JUDGE, batch="harder", min_pass_rate=0.5).passed


def test_undoing_a_restore_holds_nothing_against_a_later_definition(sqlite_project):
    project = sqlite_project
    validated(project)
    refute(project, add_harder_batch(project))
    monday = project.backup()
    project.edit_mode(MODE, definition="Promises anything at all.")
    way_back = project.replace_with_backup(monday).backup
    assert project.replace_with_backup(way_back).kept == []


def test_a_failure_mode_that_is_made_again_gets_its_parts_and_its_log_back(sqlite_project):
    project = sqlite_project
    add_traces(project, "b", made_up(LABELS))
    monday = project.backup()
    label_and_validate(project)
    parts = parts_of(project, "m")
    project.replace_with_backup(monday)
    assert project.list_modes() == []
    assert label_and_validate(project, seed=7).test_openings == 2
    assert parts_of(project, "m") == parts


def test_a_test_split_that_has_been_in_dev_does_not_come_back_as_sealed(sqlite_project):
    add_test_split(sqlite_project)
    monday = sqlite_project.backup()
    sqlite_project.retire_test_split(MODE)
    sqlite_project.replace_with_backup(monday)
    (entry,) = openings_of_test(sqlite_project, MODE)
    assert "Retired into dev" in entry.judge


@pytest.mark.parametrize("labels_in_backup", [0, 40])
def test_a_batch_has_no_rate_until_its_audit_is_as_large_again(sqlite_project, labels_in_backup):
    project = sqlite_project
    validated(project)
    truth = add_batch(project, "live", (57, 3, 235, 5))

    def audit(labels):
        label_draws(project, project.audit(JUDGE, "live", labels=labels), truth)
        return project.estimate(JUDGE, "live").pass_rate

    if labels_in_backup:
        audit(labels_in_backup)
    monday = project.backup()
    audited = audit(80)
    project.edit_mode(MODE, definition="Promises anything at all.")
    (sentence,) = project.replace_with_backup(monday).kept
    assert "'live' has no figure until it is audited again, with 80 labels" in sentence
    assert "before a backup was restored" in project.estimate(JUDGE, "live").pass_rate.reason
    add_batch(project, "next", (57, 3, 235, 5))
    assert project.gate(JUDGE, batch="next", min_pass_rate=0.5).passed
    assert not project.gate(JUDGE, batch=["live", "next"], min_pass_rate=0.5).passed
    assert audit(80) == audited


def test_a_drop_that_only_an_audit_saw_still_fails_the_gate(sqlite_project):
    project = sqlite_project
    validated(project)
    add_releases(project, passing=270, failing=30)
    monday = project.backup()
    assert project.gate(JUDGE, batch="after", baseline="before").passed
    drawn = project.audit(JUDGE, "after", baseline="before", labels=40)
    label_draws(project, drawn, {id_: "fail" if id_.endswith("after") else "pass" for id_ in drawn.ids})
    way_back = project.replace_with_backup(monday).backup
    assert not project.gate(JUDGE, batch="after", baseline="before").passed
    assert "An audit that is now deleted" in project.estimate(JUDGE, "before").pass_rate.reason
    assert project.replace_with_backup(way_back).kept == []
    assert project.compare_batches(JUDGE, "after", "before").finding == "worse"


def test_a_label_is_not_blind_if_its_verdict_was_read_before_a_restore(sqlite_project):
    project = sqlite_project
    validated(project)
    truth = add_batch(project, "live", (10, 0, 10, 0))
    monday = project.backup()
    project.list_traces("live", flagged_by=JUDGE)
    project.replace_with_backup(monday)
    add_labels(project, MODE, truth, labeller="owner")
    assert len(project.audit(JUDGE, "live", labels=20).unlabelled_ids) == 10


def test_the_openings_of_a_comparison_stay_and_their_results_go(project):
    project.compare({name: outputs(name, quality) for name, quality in (("old", 4), ("new", 5))}, better)
    label_as(project, "ann", 12)
    project.split_pairs()
    monday = project.backup()
    project.check_pair_judge(on="test")
    project.retire_test_pairs()
    project.replace_with_backup(monday)
    check, retirement = pair_split_status(project).test_openings
    assert (check.purpose, "Retired" in retirement.purpose) == ("check", True)
    assert "not been checked" in standing_pair_check(project).reason


def test_the_text_that_a_restore_removes_leaves_the_project_s_files(sqlite_project):
    add_traces(sqlite_project, "b", made_up(LABELS))
    monday = sqlite_project.backup()
    add_traces(sqlite_project, "private", made_up(["Ann Smith"]))
    sqlite_project.replace_with_backup(monday)
    assert not any(b"Ann Smith" in file.read_bytes() for file in sqlite_project.folder.glob("*.db*"))


def test_the_backup_of_another_project_takes_nothing_over(sqlite_project, tmp_path):
    validated(sqlite_project)
    other = Project(tmp_path / "other")
    other.add_mode(MODE, "Refuses a refund.")
    assert sqlite_project.replace_with_backup(other.backup()).kept == []
    assert openings_of_test(sqlite_project, MODE) == []
