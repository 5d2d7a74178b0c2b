import pytest

from tests.support.projects import add_labels, add_traces, made_up, parts_of
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Part, Queue
from workbench.core.traces import Trace
from workbench.core.verdicts import Verdict
from workbench.store.labelling import modes, splits


def label_new(project, prefix, passes, fails, queue=Queue.IMPORT):
    labels = {f"{prefix}{n}": "pass" if n < passes else "fail" for n in range(passes + fails)}
    add_traces(project, "b", made_up(labels))
    add_labels(project, "m", labels, queue=queue)


@pytest.fixture(autouse=True)
def mode(project):
    project.add_mode("m", "Wrong.")


def test_the_default_split_is_stratified_and_says_what_test_needs(project, cli):
    label_new(project, "t", passes=120, fails=40)
    result = cli("split", "m")
    assert [result[part] for part in Part] == [{"pass": 18, "fail": 6}, *[{"pass": 51, "fail": 17}] * 2]
    assert result["test_needs"] == {"pass": 0, "fail": 13}


def test_new_labels_join_by_the_same_shares_without_moving_old_ones(project):
    label_new(project, "old", 20, 20)
    project.split("m", shares=(0.1, 0.2, 0.7), seed=3)
    before = parts_of(project, "m")
    label_new(project, "new", 30, 30)
    assert project.split_status("m").waiting == 60
    status = project.split("m", seed=4)
    assert parts_of(project, "m").items() > before.items()
    assert status.counts[Part.TEST] == {Verdict.PASS: 35, Verdict.FAIL: 35}


@pytest.mark.parametrize("queue", [Queue.FLAGGED, Queue.AUDIT])
def test_traces_picked_by_a_verdict_never_enter_test(project, queue):
    label_new(project, "picked", 20, 20, queue)
    add_labels(project, "m", {"picked0": "pass"}, labeller="second", queue=Queue.RANDOM)
    project.split("m")
    assert set(parts_of(project, "m").values()) == {Part.TRAIN, Part.DEV}


def test_a_newcomer_follows_its_group_or_stays_out(project):
    label_new(project, "t", 10, 10)
    project.split("m")
    one = {part: id_ for id_, part in parts_of(project, "m").items()}
    essay = "word " * 60
    add_traces(project, "b", [Trace("dev twin", f"What about {one[Part.DEV]}?", essay)])
    add_labels(project, "m", {"dev twin": "fail"})
    project.split("m")
    in_test = f"What about {one[Part.TEST]}?"
    add_traces(project, "b", [Trace("test twin", in_test, "No."), Trace("flagged twin", in_test, "Yes.")])
    add_labels(project, "m", {"test twin": "pass"})
    add_labels(project, "m", {"flagged twin": "fail"}, queue=Queue.FLAGGED)
    project.split("m")
    add_traces(project, "b", [Trace("bridge", in_test, essay)])
    add_labels(project, "m", {"bridge": "fail"})
    status = project.split("m")
    found = parts_of(project, "m")
    assert [found.get(id_) for id_ in ("dev twin", "test twin", "flagged twin", "bridge")] == [
        Part.DEV,
        Part.TEST,
        None,
        None,
    ]
    assert (status.waiting, status.held_out) == (0, 2)
    label_new(project, "later", 2, 1)
    status = project.split_status("m")
    assert (status.waiting, status.held_out) == (3, 2)


def test_a_retired_test_split_becomes_dev_and_new_labels_refill_test(project):
    label_new(project, "old", 40, 40)
    project.split("m")
    assert project.retire_test_split("m").counts[Part.DEV] == {Verdict.PASS: 34, Verdict.FAIL: 34}
    label_new(project, "new", 20, 20)
    assert project.split("m").counts[Part.TEST] == {Verdict.PASS: 20, Verdict.FAIL: 20}


def test_test_labels_cannot_be_read_as_tuning_data(project):
    with project.read() as db, pytest.raises(WorkbenchError, match="sealed"):
        splits.labelled(db, modes.named(db, "m"), Part.TEST)


def test_splitting_nothing_says_what_to_do(cli):
    assert "Label or import" in cli("split", "m", code=2)["error"]
