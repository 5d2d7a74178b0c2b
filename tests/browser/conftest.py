from contextlib import ExitStack

import pytest

from tests.support.browser import CHROMIUM, WATCH_THE_SOCKET, chromium, serving, usual_port

# Tabs share one renderer. It collects garbage seldom, and optimises no script, since none runs for long.
SHARED_AND_FRUGAL = (
    "--process-per-site",
    "--js-flags=--min-semi-space-size=64 --max-semi-space-size=128 --single-threaded-gc "
    "--no-flush-bytecode --no-maglev --no-turbofan",
)


@pytest.fixture(scope="package")
def browser():
    """It ends with this folder's tests, since no other event loop can run beside Playwright's."""
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    with chromium(*SHARED_AND_FRUGAL) as launched:
        yield launched


@pytest.fixture(scope="package")
def idle_tab(browser):
    """Keeps one renderer alive, and with it the app's compiled scripts."""
    context = browser.new_context(viewport={"width": 1280, "height": 900}, reduced_motion="reduce")
    context.add_init_script(WATCH_THE_SOCKET)
    tab = context.new_page()
    tab.route("**/*", lambda route: route.fulfill(body=""))
    tab.goto(f"http://127.0.0.1:{usual_port()}")
    tab.unroute_all()
    return tab


@pytest.fixture
def page(idle_tab):
    """A new tab, with no cookies and nothing stored."""
    context = idle_tab.context
    context.set_offline(False)
    context.clear_cookies()
    idle_tab.evaluate("localStorage.clear()")
    yield context.new_page()
    for tab in context.pages:
        if tab is not idle_tab:
            tab.close()


@pytest.fixture
def serve():
    """Starts `workbench ui` on a project, and returns the Server."""
    with ExitStack() as servers:
        yield lambda project, *options, **more: servers.enter_context(serving(project, *options, **more))
