import pytest

from tests.support.projects import add_labels, add_verdicts
from tests.support.rates import JUDGE, MODE, add_test_split, standard_example
from workbench import WorkbenchError
from workbench.core.users import Role, User


def test_withdrawn_labels_stop_counting_and_others_stay(project):
    truth = add_test_split(project)
    add_labels(project, MODE, dict.fromkeys(truth, "pass"), labeller="wrong column")
    assert project.list_labellers(MODE) == {"expert": 80, "wrong column": 80}
    assert project.status().modes[0].failures == 0
    assert project.withdraw_labels(MODE, "wrong column") == 80
    assert (project.list_labellers(MODE), project.status().modes[0].failures) == ({"expert": 80}, 30)
    with pytest.raises(WorkbenchError, match="Choose from: 'expert'"):
        project.withdraw_labels(MODE, "wrong column")


def test_a_validation_goes_stale_with_the_labels_behind_it(project):
    standard_example(project)
    project.withdraw_labels(MODE, "expert")
    assert "80 of the test labels" in project.estimate(JUDGE, "live").corrected.reason


def test_a_removed_judge_leaves_its_openings_and_one_that_guides_an_audit_stays(project):
    truth = standard_example(project)
    add_verdicts(
        project, MODE, "oops", dict.fromkeys([*truth, *(f"labelled-{i}" for i in range(80))], "fail")
    )
    project.validate("oops")
    assert "oops" not in project.audit(JUDGE, "live", labels=100).result.audit.guide
    assert project.remove_judge("oops") == 1
    assert [each.judge for each in project.list_judges()] == [JUDGE]
    assert len(project.openings_of_test(MODE)) == 2
    with pytest.raises(WorkbenchError, match="audit of 'live'"):
        project.remove_judge(JUDGE)


def test_only_the_owner_takes_things_back(project):
    standard_example(project)
    engineer = project.as_user(User("eng", Role.ENGINEER))
    with pytest.raises(WorkbenchError, match="owner"):
        engineer.withdraw_labels(MODE, "expert")
    with pytest.raises(WorkbenchError, match="owner"):
        engineer.remove_judge(JUDGE)


def test_the_right_column_comes_in_whole_after_the_wrong_one_is_withdrawn(project, tmp_path):
    project.add_mode(MODE, "Wrong.")
    (file := tmp_path / "t.csv").write_text("id,question,answer,one,two\na,Q,A,pass,pass\nb,R,B,pass,fail\n")
    project.import_file(file, label="one", labeller="ann")
    project.withdraw_labels(MODE, "ann")
    assert project.import_file(file, label="two", labeller="ann").labels == 2
