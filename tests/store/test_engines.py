from tests.support.projects import add_traces, made_up
from workbench.store.data import batches
from workbench.store.db import engines


def test_a_write_empties_a_long_log_but_never_waits_for_a_reader(sqlite_project, monkeypatch):
    monkeypatch.setattr(engines, "_LONG_LOG", 0)
    log = sqlite_project.folder / "workbench.db-wal"
    add_traces(sqlite_project, "first", made_up("ab"))
    with sqlite_project.read() as db:
        before = batches.listed(db)
        add_traces(sqlite_project, "second", made_up("cd"))
        assert log.stat().st_size > 0
        assert batches.listed(db) == before
    add_traces(sqlite_project, "third", made_up("ef"))
    assert log.stat().st_size == 0
    assert [batch.size for batch in sqlite_project.list_batches()] == [2, 2, 2]
