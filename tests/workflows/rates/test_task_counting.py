"""Kept counts of tasks serve only for as long as the traces and the verdicts are the same."""

import pytest

from tests.support.projects import add_labels, add_traces, add_verdicts, made_up
from tests.support.rates import JUDGE, MODE
from tests.support.releases import add_release, add_releases
from workbench.store.data import batches, traces
from workbench.store.rates import task_pairs
from workbench.workflows.rates import task_counting


@pytest.fixture
def releases(project):
    project.add_mode(MODE, "Promises a refund against policy.")
    add_releases(project, broke=3, fixed=1, passing=4)
    return project


def tasks(project):
    return project.compare_batches(JUDGE, "after", "before").tasks


def edit(project, replace, **changes):
    with project.write() as db:
        stored = traces.by_id(db, ["t0@before", "t1@before"]).values()
        replace(db, [trace._replace(**changes) for trace in stored])


def swap_a_trace(project):
    with project.write() as db:
        batch = batches.named(db, "after")
        batches.leave(db, batch, [traces.encode(*traces.by_id(db, ["t0@after"]).values())[0]])
    add_traces(project, "after", made_up(["other"]))


def test_a_second_look_reads_no_trace_again_even_after_labels_and_other_batches(releases, monkeypatch):
    first = tasks(releases)
    add_labels(releases, MODE, {"t0@after": "fail"})
    add_traces(releases, "third", made_up("abc"))
    monkeypatch.delattr(task_pairs, "in_key_order")
    assert tasks(releases) == first


def test_the_counts_follow_each_change_of_verdicts_or_traces(releases):
    changes = [
        lambda: add_verdicts(releases, MODE, JUDGE, {"t0@after": "pass", "t7@after": "fail"}),
        lambda: add_release(releases, "after", ["pass"], first=8),
        lambda: edit(releases, traces.replace_details, group="one"),
        lambda: edit(releases, traces.replace_text, answer="A fail answer to task 1 from after"),
        lambda: swap_a_trace(releases),
        lambda: add_traces(releases, "before", made_up("abcdefghi")),
        lambda: add_traces(releases, "after", made_up("jklmnopqr")),
    ]
    for change in changes:
        before = tasks(releases)
        change()
        after = tasks(releases)
        task_counting._kept_for.cache_clear()
        assert before != after == tasks(releases)
    assert after is None


def test_a_restored_batch_that_grows_otherwise_is_counted_afresh(releases, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_release(releases, "before", ["pass"], first=8)
    backup = releases.backup()
    add_traces(releases, "after", made_up(["other"]))
    assert tasks(releases).matching.matched == 8
    releases.replace_with_backup(backup)
    add_traces(releases, "after", made_up(["t8@after"]))
    assert tasks(releases).matching.matched == 9
