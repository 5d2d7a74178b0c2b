import pytest

from tests.support.browser import free_port
from workbench import Project
from workbench.core.errors import WorkbenchError
from workbench.store.db.engines import autocommit
from workbench.store.db.locks import try_lock


def test_a_lock_has_one_holder_until_its_block_ends(project):
    project.create()
    with try_lock(project, "a") as first, try_lock(project, "a") as second, try_lock(project, "b") as other:
        assert (first, second, other) == (True, False, True)
    with try_lock(project, "a") as again:
        assert again


@pytest.mark.parametrize("project", ["postgres"], indirect=True)
def test_work_that_outlasts_its_locks_connection_ends_as_usual(project):
    with try_lock(project, "a"), autocommit(project.engine) as db:
        db.exec_driver_sql(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
    with try_lock(project, "a") as again:
        assert again


def test_a_server_that_is_down_is_explained():
    pytest.importorskip("psycopg", reason="the `postgres` extra is not installed")
    project = Project(f"postgresql://127.0.0.1:{free_port()}/none")
    with pytest.raises(WorkbenchError, match=r"^.*unchanged\. Check that the server"), try_lock(project, "a"):
        pass


@pytest.mark.parametrize("project", ["sqlite"], indirect=True)
def test_a_full_disk_is_explained(project):
    project.create()
    with pytest.raises(WorkbenchError, match="has free space"), autocommit(project.engine) as db:
        db.exec_driver_sql("PRAGMA max_page_count = 1")
        db.exec_driver_sql("CREATE TABLE more AS SELECT zeroblob(1000000)")
