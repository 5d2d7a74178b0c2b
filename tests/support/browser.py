"""The real server and a real Chromium."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass

from playwright.sync_api import expect, sync_playwright

from tests.support.forking import Forked

# The headless build draws the same pages for half the CPU time.
CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
expect.set_options(timeout=30_000)
# It waits a second at most, since an animation that is paused or out of sight never finishes.
_AFTER_ANIMATIONS = """() => Promise.race([
    Promise.allSettled(document.getAnimations().map(animation => animation.finished)),
    new Promise(done => setTimeout(done, 1000)),
]).then(() => null)"""


@dataclass
class Server:
    port: int
    process: subprocess.Popen | Forked

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for_port(port, process, seconds=90):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and process.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise TimeoutError(f"{process.args} did not listen on port {port}")


@contextmanager
def serving(project, *options, port=None, **popen):
    """With any of Popen's options, the server starts afresh, as a user's does. Otherwise it is forked."""
    port = port or free_port()
    words = ["ui", "--project", project.location, "--port", str(port), "--no-browser", *options]
    command = [sys.executable, "-m", "workbench", *words]
    with subprocess.Popen(command, **popen) if popen else Forked(words) as process:
        try:
            wait_for_port(port, process)
            yield Server(port, process)
        finally:
            process.kill()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


def settle(page):
    """Wait until Streamlit has finished drawing the page."""
    page.wait_for_timeout(300)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label, exact=True)
    box.evaluate(_AFTER_ANIMATIONS)  # a fold that is still opening would move the box, and close its list
    box.evaluate("box => box.scrollIntoView({block: 'center'})")  # clear of the header
    page.wait_for_timeout(100)  # a scroll that ends after the click would close the list
    box.click()
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settle(page)
