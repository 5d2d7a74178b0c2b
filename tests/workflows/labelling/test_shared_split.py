"""One split serves all failure modes."""

import random
from collections import Counter

import pytest

from tests.support.projects import add_labels, add_traces, add_verdicts, made_up, parts_of
from workbench import Trace, Verdict
from workbench.core.labels import Part, Queue


@pytest.fixture(autouse=True)
def two_modes(project):
    project.add_mode("a", "Wrong.")
    project.add_mode("b", "Rude.")


def new_ids(project, n, batch="pool"):
    ids = [f"{batch}{number}" for number in range(n)]
    add_traces(project, batch, made_up(ids))
    return ids


def label(project, mode, ids, failing=(), **options):
    add_labels(project, mode, {id_: "fail" if id_ in failing else "pass" for id_ in ids}, **options)


def in_part(project, mode, part):
    return {id_ for id_, its_part in parts_of(project, mode).items() if its_part is part}


def test_a_later_mode_takes_the_parts_as_they_are_whatever_its_shares_and_seed(project):
    ids = new_ids(project, 200)
    label(project, "a", ids, ids[:60])
    project.split("a")
    label(project, "b", ids, ids[::10])
    assert project.split_status("b").waiting == 200
    status = project.split("b", seed=9, shares=(0.1, 0.1, 0.8))
    assert parts_of(project, "b") == parts_of(project, "a")
    assert all(status.counts[Part.TEST].values())
    assert status.open_elsewhere == {}


def test_a_trace_follows_a_twin_that_only_another_mode_has_labelled(project):
    ids = new_ids(project, 40)
    label(project, "a", ids, ids[:20])
    project.split("a")
    add_traces(project, "later", [Trace(f"twin {id_}", f"What about {id_}?", "No.") for id_ in ids])
    label(project, "b", [f"twin {id_}" for id_ in ids])
    project.split("b")
    assert parts_of(project, "b") == {f"twin {id_}": part for id_, part in parts_of(project, "a").items()}


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize("failures", [1, 2, 20])
def test_modes_that_are_labelled_before_the_split_each_get_their_shares(project, order, failures):
    ids = new_ids(project, 200)
    label(project, "a", ids, ids[:80])
    label(project, "b", ids, random.Random(failures).sample(ids, failures))
    counts = {mode: project.split(mode).counts for mode in order}
    assert parts_of(project, "a") == parts_of(project, "b")
    assert counts["a"][Part.TEST][Verdict.FAIL] == pytest.approx(34, abs=1)
    assert counts["a"][Part.TEST][Verdict.PASS] == pytest.approx(51, abs=1)
    assert counts["b"][Part.TEST][Verdict.FAIL] == pytest.approx(0.425 * failures, abs=1)
    assert counts["b"][Part.TEST][Verdict.FAIL] > 0


def test_new_failures_go_to_the_test_of_a_mode_whose_first_ones_fell_elsewhere(project):
    ids = new_ids(project, 60)
    label(project, "a", ids, ids[:30])
    project.split("a")
    label(project, "b", ids, sorted(in_part(project, "a", Part.DEV))[:2])
    status = project.split("b")
    assert (status.counts[Part.TEST][Verdict.FAIL], status.lacking) == (0, {Part.TRAIN: [Verdict.FAIL]})
    more = new_ids(project, 20, "more")
    label(project, "a", more, more[5:])
    label(project, "b", more, more[:1])
    project.split("a")
    assert project.split("b").counts[Part.TEST][Verdict.FAIL] == 1


def test_traces_hunted_for_one_mode_are_no_random_sample_for_another(project):
    ids = new_ids(project, 600)
    label(project, "a", ids[:40], ids[:40], queue=Queue.SEARCH)
    label(project, "b", ids[:40], ids[:40])
    status = project.split("b")
    assert status.hunted_in_test[Verdict.FAIL] == status.counts[Part.TEST][Verdict.FAIL] > 0
    label(project, "b", ids[40:])
    assert project.split("b").hunted_in_test[Verdict.FAIL] == 0


def test_a_random_sample_stays_fair_though_another_mode_hunted_some_of_it(project):
    ids = new_ids(project, 600)
    label(project, "a", ids[:120], ids[:120], queue=Queue.SEARCH)
    project.split("a")
    label(project, "b", random.Random(0).sample(ids, 200), ids[:120])
    status = project.split("b")
    assert status.counts[Part.TEST][Verdict.FAIL] > status.hunted_in_test[Verdict.FAIL] == 0


def test_a_hunt_in_one_mode_gives_the_rest_of_the_batch_the_same_chance_of_test(project):
    ids = new_ids(project, 600)
    label(project, "a", ids[:100], ids[:100], queue=Queue.SEARCH)
    project.split("a", shares=(0.1, 0.7, 0.2))
    label(project, "b", ids, queue=Queue.RANDOM)
    project.split("b", shares=(0.1, 0.1, 0.8))
    test = in_part(project, "b", Part.TEST)
    assert len(test & set(ids[:100])) / 100 == pytest.approx(0.2, abs=0.08)
    assert len(test & set(ids[100:])) / 500 == pytest.approx(0.2, abs=0.04)


def test_what_fills_one_modes_shortfall_does_not_crowd_anothers_test(project):
    hunted, fair = new_ids(project, 200, "hunted"), new_ids(project, 300)
    label(project, "a", hunted, hunted, queue=Queue.HUNTED)
    label(project, "a", fair, fair[:60])
    project.split("a")
    assert in_part(project, "a", Part.TEST) >= set(fair[:60])
    label(project, "b", fair)
    status = project.split("b")
    failed_a = Counter(id_ in fair[:60] for id_ in in_part(project, "b", Part.TEST))
    assert failed_a[True] / failed_a.total() == pytest.approx(0.2, abs=0.01)
    assert status.held_out == 60 - failed_a[True]


def test_retiring_one_test_split_leaves_the_other_modes_sealed(project):
    ids = new_ids(project, 100)
    for mode in "ab":
        label(project, mode, ids[:80], ids[:40])
        project.split(mode)
    add_verdicts(project, "a", "j", dict.fromkeys(ids, "pass"))
    project.validate("j")
    before = parts_of(project, "b")
    status = project.retire_test_split("a")
    assert parts_of(project, "b") == before
    assert parts_of(project, "a") == {id_: part for id_, part in before.items() if part is not Part.TEST}
    assert (status.retired, status.waiting, status.held_out) == (34, 0, 0)
    assert (project.validation_of("j").stale, project.openings_of_test("a")) == ("", [])
    label(project, "a", ids[80:], ids[90:])
    project.split("a")
    assert in_part(project, "a", Part.TEST) == set(ids[80:])


def test_a_test_split_that_no_other_mode_shares_retires_into_dev_for_all(project):
    ids = new_ids(project, 40)
    label(project, "a", ids, ids[:20])
    label(project, "b", new_ids(project, 5, "apart"))
    project.split("a")
    assert project.retire_test_split("a").retired == 0
    label(project, "b", ids)
    project.split("b")
    assert in_part(project, "b", Part.TEST).isdisjoint(ids)


def test_a_judges_flags_leave_out_what_is_sealed_for_another_mode(project):
    ids = new_ids(project, 40)
    label(project, "a", ids, ids[:20])
    project.split("a")
    add_verdicts(project, "b", "j", dict.fromkeys(ids, "fail"))
    offered = {offer.trace.id for offer in project.next_to_label("b", "flagged", judge="j", count=40)}
    assert offered == set(ids) - in_part(project, "a", Part.TEST)


def test_the_split_says_which_class_train_or_dev_lacks_and_what_to_do(project, cli):
    ids = new_ids(project, 41)
    label(project, "a", ids, ids[:1])
    assert cli("split", "a")["lacking"] == {"train": ["fail"], "dev": ["fail"]}
    assert project.split("a", shares=(0, 0.5, 0.5)).lacking == {Part.DEV: [Verdict.FAIL]}
