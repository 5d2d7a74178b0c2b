import gc
import json
import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings
from typer.testing import CliRunner

from tests.support.databases import empty_postgres_projects, postgres_database, speed_up
from tests.support.pages import skip_component_search
from workbench import Project
from workbench.__main__ import app
from workbench.core.garbage import RARELY
from workbench.workflows.labelling import labelling, leases

TESTS = Path(__file__).parent
SHARED = TESTS.parents[1] / "shared"

settings.register_profile("suite", deadline=None, derandomize=True, database=None)
settings.load_profile("suite")


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="count a skipped test as a failed one")


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since tests of browsers, servers and retries spend much time waiting."""
    return (yield) + 1


def pytest_collection_finish():
    skip_component_search()
    gc.freeze()  # or every collection would walk the libraries that the test modules have imported
    gc.set_threshold(10 * RARELY, 2, 2)


@pytest.fixture(scope="module", autouse=True)
def survivors_frozen():
    """What outlives a module's tests is mostly libraries and caches, so collections skip that too."""
    yield
    gc.collect()
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--fail-on-skip"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public data sets are not in ../shared")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def quick_databases(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        speed_up(monkeypatch, tmp_path_factory.mktemp("migrated"))
        yield


@pytest.fixture(scope="session")
def postgres_server():
    server = os.environ.get("WORKBENCH_TEST_POSTGRES")
    if not server:
        pytest.skip("WORKBENCH_TEST_POSTGRES does not name a Postgres server")
    return server


@pytest.fixture
def postgres_url(postgres_server):
    """An empty database of its own."""
    with postgres_database(postgres_server) as url:
        yield url


@pytest.fixture(scope="session")
def postgres_template(postgres_server):
    """The name of a database that has a project's tables."""
    with postgres_database(postgres_server) as url:
        migrated = Project(url)
        migrated.create()
        migrated.engine.dispose()
        yield migrated.engine.url.database


@pytest.fixture(scope="session")
def postgres_projects(postgres_server, postgres_template):
    with closing(empty_postgres_projects(postgres_server, postgres_template)) as projects:
        yield projects


@pytest.fixture
def postgres_project(postgres_projects):
    # The process keeps these under the project's name, which the last test had too.
    leases._leases.clear()
    labelling._offered.clear()
    return next(postgres_projects)


@pytest.fixture
def sqlite_project(tmp_path):
    opened = Project(tmp_path / "project")
    yield opened
    opened.engine.dispose()


@pytest.fixture(scope="session")
def built_demo(tmp_path_factory):
    """The demo, for tests that only read it."""
    project = Project(tmp_path_factory.mktemp("demo"))
    project.build_demo()
    project.engine.dispose()
    return project


@pytest.fixture
def demo(built_demo, tmp_path):
    """A copy of the demo, for a test to change."""
    return Project(shutil.copytree(built_demo.folder, tmp_path / "demo"))


def pytest_generate_tests(metafunc):
    both = metafunc.definition.path.relative_to(TESTS).parts[0] in ("store", "workflows")
    chosen = any(mark.args[0] == "project" for mark in metafunc.definition.iter_markers("parametrize"))
    if both and not chosen and "project" in metafunc.fixturenames:
        metafunc.parametrize("project", ["sqlite", "postgres"], indirect=True)


@pytest.fixture
def project(request):
    """An empty project. Tests of the store and the workflows get one on each database."""
    return request.getfixturevalue(f"{getattr(request, 'param', 'sqlite')}_project")


@pytest.fixture
def cli(project):
    """Runs a command on the project with --json, checks the exit code, and returns the object."""

    def run(*arguments, code=0):
        words = [*map(str, arguments), "--project", project.location, "--json"]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout)

    return run
