"""The real server and a real Chromium."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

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
# Streamlit looks idle from a click until the server's first reply, which on a busy machine takes long.
WATCH_THE_SOCKET = """{
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (message) {
  window.awaitsReply = true;
  this.addEventListener("message", () => (window.awaitsReply = false), { once: true });
  send.call(this, message);
};
}"""
_UNTIL_SETTLED = """async () => {
  const has = (selector) => document.querySelector(selector);
  const isIdle = () => !window.awaitsReply
    && has("[data-testid=stApp][data-test-script-state=notRunning]") && !has("[data-testid=stSkeleton]");
  for (let looks = 0, idleLooks = 0; idleLooks < 8; looks++) {
    if (looks > 1200) throw new Error("The page did not settle.");
    await new Promise((done) => setTimeout(done, 25));
    idleLooks = isIdle() ? idleLooks + 1 : 0;
  }
}"""


@dataclass
class Server:
    port: int
    process: subprocess.Popen | Forked

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"


def free_port(wanted=0):
    try:
        with socket.create_server(("127.0.0.1", wanted)) as listener:
            return listener.getsockname()[1]
    except OSError:
        return free_port()


def usual_port():
    """Servers take this port when it is free, since a browser caches the app's scripts by their address."""
    return _reservation().getsockname()[1]


@cache
def _reservation():
    """It never listens, so our servers can bind its port, but the system hands that to no one else."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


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
    port = port or free_port(usual_port())
    words = ["ui", "--project", project.location, "--port", str(port), "--no-browser", *options]
    command = [sys.executable, "-m", "workbench", *words]
    with subprocess.Popen(command, **popen) if popen else Forked(words) as process:
        try:
            wait_for_port(port, process)
            yield Server(port, process)
        finally:
            process.kill()


@contextmanager
def chromium(*more_flags):
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", *more_flags]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


def settle(page):
    """Wait until Streamlit has finished drawing the page."""
    page.evaluate(_UNTIL_SETTLED)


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
