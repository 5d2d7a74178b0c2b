"""Renaming, merging and removing failure modes."""

import pytest

from tests.support.projects import add_labels, add_traces, add_verdicts, made_up, parts_of
from workbench import Verdict
from workbench.core.errors import NotFoundError, WorkbenchError
from workbench.core.labels import Choice, Label, Part, Queue
from workbench.core.users import Role, User
from workbench.store.labelling import modes, splits
from workbench.workflows.labelling.labelling import Submission, save_labels

IDS = [f"t{n}" for n in range(80)]
TRUTH = {id_: "fail" if id_.endswith(("1", "2")) else "pass" for id_ in IDS}


@pytest.fixture(autouse=True)
def two_modes(project):
    project.add_mode("wrong", "It is wrong.", exclusions="Typos.")
    project.add_mode("rude", "It is rude.")
    add_traces(project, "all", made_up(IDS))


def validated(project, mode, judge):
    add_labels(project, mode, TRUTH)
    project.split(mode)
    project.add_judge(judge, mode, "rule", patterns=[r"[12]\.$"])
    return project.validate(judge)


def unsplit_labels(project, mode):
    with project.read() as db:
        return {each.trace.id: each for each in splits.labelled(db, modes.named(db, mode), None)}


def test_a_rename_keeps_validations_judge_files_and_pinned_judges_working(project, cli):
    before = validated(project, "wrong", "j")
    file, pinned = project.judge_toml("j").encode(), project.pinned_judge("j")
    assert cli("mode", "rename", "wrong", "untrue")["judges"] == ["j"]
    assert [mode.name for mode in project.list_modes()] == ["untrue", "rude"]
    assert project.validation_of("j") == before
    assert pinned("Which?", "Number 1.").verdict is Verdict.FAIL
    imported = project.import_judge(file)
    assert (imported.mode, imported.fingerprint) == ("untrue", before.validation.fingerprint)


def test_a_label_that_was_on_its_way_reaches_the_renamed_mode(project):
    project.rename_mode("wrong", "untrue")
    project.rename_mode("untrue", "false")
    sent = Submission("wrong", Label("t0", "", Choice.PASS, 1, Queue.RANDOM), 0)
    assert save_labels(project, [sent]) == {}
    assert list(unsplit_labels(project, "false")) == ["t0"]


def test_a_former_name_is_kept_for_its_mode(project):
    project.rename_mode("wrong", "untrue")
    with pytest.raises(WorkbenchError, match="was the name of 'untrue'"):
        project.add_mode("wrong", "Something else.")
    with pytest.raises(WorkbenchError, match="already"):
        project.rename_mode("rude", "untrue")
    assert (
        project.rename_mode("untrue", "wrong").name == project.rename_mode("wrong", "wrong").name == "wrong"
    )


def test_a_merge_keeps_each_fail_and_only_the_passes_of_both(project, cli):
    add_labels(
        project, "wrong", {"t0": "pass", "t1": "pass", "t2": "fail", "t3": "pass", "t6": "pass"}, "Ann"
    )
    add_labels(project, "rude", {"t0": "pass", "t1": "fail", "t4": "pass", "t5": "fail", "t6": "pass"}, "Bo")
    add_labels(project, "rude", {"t6": "fail"}, "Cy")
    plan = cli("mode", "merge", "rude", "wrong")
    assert [plan[name] for name in ("merged", "failures", "passes", "undecided")] == [False, 3, 1, 3]
    assert len(project.list_modes()) == 2

    cli("mode", "merge", "rude", "wrong", "--yes")
    (merged,) = project.list_modes()
    assert all(words in merged.criteria.definition for words in ("It is wrong.", "Typos.", "It is rude."))
    verdicts = {id_: each.verdict.value for id_, each in unsplit_labels(project, "wrong").items()}
    assert verdicts == {"t0": "pass", "t1": "fail", "t2": "fail", "t5": "fail"}
    assert project.list_labellers("wrong") == {"Ann": 2, "Bo": 2}
    again = project.next_to_label("wrong", "relabel", count=10, labeller="Ann")
    assert {offer.trace.id for offer in again} == {"t3", "t4", "t6"}


def test_going_back_after_a_merge_restores_the_labels_of_either_mode(project):
    add_labels(project, "wrong", {"t0": "pass"})
    add_labels(project, "rude", {"t0": "fail"})
    project.merge_modes("rude", "wrong")
    for version, verdict in [(1, Verdict.PASS), (2, Verdict.FAIL)]:
        project.restore_mode("wrong", version)
        assert unsplit_labels(project, "wrong")["t0"].verdict is verdict


def test_what_a_merge_leaves_undecided_stays_in_test_as_unknown(project):
    validated(project, "rude", "j")
    before = parts_of(project, "rude")
    add_labels(project, "wrong", dict.fromkeys(IDS[:40], "pass"))
    plan = project.merge_modes("rude", "wrong")
    assert (plan.undecided, parts_of(project, "wrong")) == (32, before)
    assert "stale" in project.validation_of("j").stale
    result = project.validate("j")
    undecided = [id_ for id_ in IDS[40:] if TRUTH[id_] == "pass" and before[id_] is Part.TEST]
    assert result.validation.test.unsettled == len(undecided) > 0
    assert result.test_openings == 2


def test_a_merge_keeps_how_each_trace_was_found(project):
    add_labels(project, "wrong", {"t0": "fail", "t1": "fail"}, queue=Queue.FLAGGED)
    add_labels(project, "rude", {"t0": "pass"}, queue=Queue.RANDOM)
    add_labels(project, "rude", {"t1": "pass"})
    project.merge_modes("wrong", "rude")
    found_by = {id_: each.found_by for id_, each in unsplit_labels(project, "rude").items()}
    assert found_by == {"t0": Queue.RANDOM, "t1": Queue.FLAGGED}


def test_merges_that_make_no_sense_are_refused(project):
    project.add_mode("loops", "It loops.", scope="conversation")
    with pytest.raises(WorkbenchError, match="other way round"):
        project.merge_modes("loops", "wrong")
    with pytest.raises(WorkbenchError, match="itself"):
        project.merge_modes("wrong", "wrong")


def test_only_the_owner_merges_or_removes(project):
    engineer = project.as_user(User("Eve", Role.ENGINEER))
    with pytest.raises(WorkbenchError, match="owner"):
        engineer.merge_modes("rude", "wrong")
    with pytest.raises(WorkbenchError, match="owner"):
        engineer.remove_mode("rude")


def test_a_removal_first_shows_what_depends_on_the_mode(project, cli):
    validated(project, "wrong", "j")
    add_traces(project, "live", made_up(f"live{n}" for n in range(50)))
    project.run_judge("j", "live")
    project.audit("j", "live", labels=20)
    shown = cli("mode", "remove", "wrong")
    assert shown == {
        "removed": False,
        "mode": "wrong",
        "labelled": 80,
        "placed": 80,
        "queued": 20,
        "test_openings": 1,
        "judges": ["j"],
        "validations": 1,
        "audits": ["live"],
        "note_groups": [],
    }
    assert cli("mode", "remove", "wrong", "--yes") == shown | {"removed": True}
    assert project.list_judges() == []
    with pytest.raises(NotFoundError):
        project.mode_history("wrong")


def test_a_removal_leaves_the_other_modes_as_they_were(project):
    validated(project, "wrong", "j")
    before, parts = validated(project, "rude", "k"), parts_of(project, "rude")
    project.remove_mode("wrong")
    project.split("rude")
    assert (project.validation_of("k"), parts_of(project, "rude")) == (before, parts)


def test_removing_and_adding_a_mode_gives_no_fresh_test_split(project):
    validated(project, "wrong", "j")
    parts = parts_of(project, "wrong")
    for openings, (old, new) in enumerate([("wrong", "again"), ("again", "wrong")], 2):
        project.remove_mode(old)
        project.add_mode(new, "It is wrong.")
        result = validated(project, new, "j")
        assert parts_of(project, new) == parts
        assert (result.test_openings, result.versions_scored) == (openings, openings)


def test_a_later_mode_on_other_traces_starts_with_an_empty_log(project):
    validated(project, "wrong", "j")
    project.remove_mode("wrong")
    others = {f"new{n}": "fail" if n % 2 else "pass" for n in range(10)}
    add_traces(project, "new", made_up(others))
    add_labels(project, "rude", others)
    project.split("rude")
    add_verdicts(project, "rude", "k", others)
    assert project.validate("k").test_openings == 1


def test_a_promoted_group_follows_a_merge_and_outlives_a_removal(project):
    project.group_notes("curt", [project.add_note("t0", "Too curt.").id])
    project.promote_group("curt", definition="It is curt.")
    assert project.merge_modes("curt", "rude").source.note_groups == ["curt"]
    removed = project.remove_mode("rude")
    assert (removed.note_groups, removed.queued) == (["curt"], 1)
    project.promote_group("curt", definition="It is curt.")
    assert project.mode_dependants("curt").note_groups == ["curt"]
