"""From a key press to the next trace painted, in Chromium: alone, and as one of 20 labellers.

The other 19 stand for people on their own machines. They speak Streamlit's protocol as the screen does,
without a browser, and each sends a label a second.

It also times an agent's long runs, notes and three failure modes, in turns with short traces.
"""

import json
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.cookiejar import CookieJar
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from threading import Barrier
from urllib.request import HTTPCookieProcessor, build_opener
from uuid import uuid4

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from tests.support.browser import chromium, free_port, serving, wait_for_port
from tests.support.labelling import Screen, label_log
from tests.support.projects import add_traces, made_up
from workbench import Project
from workbench.workflows.admin.invites import invite

PRESSES, TEAM, TEAM_SECONDS = 25, 20, 15
TURNS, PRESSES_PER_TURN = 4, 10
RUNS = Path(__file__).parents[2] / "shared/data/agentrx/tau_dataset_full.json"
# The same stopwatch for both pages: it stops once the page has drawn a frame with another trace.
# What the graphics item and the display add after that is not counted for either.
STOPWATCH = """() => {
  const answer = () => {
    const parts = document.querySelectorAll(".stBidiComponent, .stBidiComponent *");
    const host = [...parts].find((part) => part.shadowRoot?.querySelector("#item"));
    if (host) return host.shadowRoot.querySelector("#item").dataset.id || undefined;
    return document.body.textContent.match(/The answer to t\\d+/)?.[0];
  };
  window.laps = [];
  addEventListener("keydown", (event) => {
    if (!window.timing) return;
    window.timing = false;
    const before = answer();
    const look = () =>
      [before, undefined].includes(answer())
        ? requestAnimationFrame(look)
        : setTimeout(() => laps.push(performance.now() - event.timeStamp));
    requestAnimationFrame(look);
  }, true);
}"""


def project_of(folder, size):
    project = Project(Path(folder) / str(size))
    add_traces(project, "all", made_up(f"t{n}" for n in range(size)))
    project.add_mode("rude", "The answer is rude.")
    return project


@contextmanager
def native_page(project):
    """It runs under this repository's Streamlit settings, which are the quickest known for it."""
    port, script = free_port(), Path(__file__).with_name("native_label_page.py")
    words = ["run", script, f"--server.port={port}", "--server.headless=true", "--", project.location]
    with subprocess.Popen([sys.executable, "-m", "streamlit", *words], stdout=subprocess.DEVNULL) as process:
        try:
            wait_for_port(port, process)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def laps(page, presses, pause, first_keys="", last_key="p"):
    """Time `last_key`, after `first_keys` have done the rest of the work on a trace."""
    page.get_by_text("The answer to t").or_(page.locator("#item .steps")).first.wait_for(timeout=60_000)
    page.wait_for_timeout(1000)
    page.evaluate(STOPWATCH)
    for done in range(1, presses + 1):
        for key in first_keys:
            page.keyboard.press(key)
            time.sleep(pause / 2)
        page.evaluate("window.timing = true")
        page.keyboard.press(last_key)
        time.sleep(pause + random.random() / 60)  # at no fixed point of a frame
        while page.evaluate("laps.length") < done:
            time.sleep(pause)
    return page.evaluate("laps")


class RemoteLabeller:
    def __init__(self, socket):
        self.socket, self.holder, self.items = socket, uuid4().hex, []
        self.run(BackMsg())

    def run(self, message):
        message.rerun_script.page_name = "label"
        self.socket.send(message.SerializeToString())
        while (reply := ForwardMsg.FromString(self.socket.recv(60))).WhichOneof("type") != "script_finished":
            if reply.delta.new_element.HasField("bidi_component"):
                component = reply.delta.new_element.bidi_component
                self.id, self.fragment = component.id, reply.delta.fragment_id
                self.data = json.loads(component.json or component.mixed.json)

    def send(self, outbox):
        held = [each["id"] for each in (*self.items, *outbox)]
        want = 0 if len(self.items) > 5 else 8 - len(self.items)
        request = {
            "number": uuid4().hex,
            "selection": self.data["selection"],
            "holder": self.holder,
            "want": want,
        }
        state = {"request": request | {"held": held, "seen": [], "outbox": outbox}}
        message = BackMsg()
        message.rerun_script.fragment_id = self.fragment
        message.rerun_script.widget_states.widgets.add(id=self.id, json_value=json.dumps(state))
        self.run(message)
        self.items += self.data["reply"]["items"]
        return self.data["reply"]["receipts"]

    def label(self):
        item = self.items.pop(0)
        entry = {"uid": uuid4().hex, "id": item["id"], "ticket": item["tasks"][0]["token"]}
        while entry["uid"] not in self.send([entry | {"choice": "pass", "reason": "", "version": 1}]):
            time.sleep(0.1)
        return entry["uid"]


def work_remotely(link, url, start):
    """The seconds that each label, by uid, waited for its receipt."""
    jar = CookieJar()
    build_opener(HTTPCookieProcessor(jar)).open(link).close()
    cookie = {"Cookie": "; ".join(f"{each.name}={each.value}" for each in jar)}
    stream = f"{url.replace('http', 'ws')}/_stcore/stream"
    with connect(
        stream, origin=url, additional_headers=cookie, subprotocols=["streamlit"], proxy=None
    ) as socket:
        labeller = RemoteLabeller(socket)
        labeller.send([])
        start.wait()
        first, waits = time.monotonic() + 1 + random.random(), {}
        for second in range(TEAM_SECONDS):
            time.sleep(max(0, first + second - time.monotonic()))
            uid = labeller.label()
            waits[uid] = time.monotonic() - first - second
        return waits


def in_a_team(project, url, page):
    start = Barrier(TEAM, timeout=90)
    links = [invite(project, f"expert {n}", url=url).link for n in range(TEAM - 1)]
    with ThreadPoolExecutor(TEAM) as threads:
        others = [threads.submit(work_remotely, link, url, start) for link in links]
        screen = Screen(page, f"{url}/label")
        screen.shown()
        start.wait()
        own = laps(page, TEAM_SECONDS, 0.98)
        screen.saved()
        return own, {uid: wait for other in others for uid, wait in other.result().items()}


def kinds_of_work(folder, page):
    """The median lap of each kind. They take turns, so that a busy spell of the machine slows them alike."""
    project = project_of(folder, 2000)
    project.import_file(RUNS, messages="traj", batch="runs")
    project.add_mode("policy", "The agent breaks its policy.", scope="conversation")
    for name in ("wrong", "long", "vague"):
        project.add_mode(name, f"The answer is {name}.")
    short, runs = "queue=Random&from-batch=all", "queue=Random&from-batch=runs"
    kinds = {
        "short traces": (f"label?{short}", ""),
        "long runs, whole": (f"label?{runs}&failure-mode=policy", ""),
        "long runs, final answer": (f"label?{runs}", ""),
        "three failure modes": (f"label?{short}&failure-mode=wrong&also=long&also=vague", "11"),
        "notes, marked as fine": ("notes?from-batch=all", ""),
        "notes, written": ("notes?from-batch=all", ["Enter", *"Bad"]),
    }
    times = {name: [] for name in kinds}
    with serving(project, stdout=subprocess.DEVNULL) as server:
        for _ in range(TURNS):
            for name, (path, first_keys) in kinds.items():
                screen = Screen(page, f"{server.url}/{path}")
                last_key = "Enter" if "Enter" in first_keys else "p"
                times[name] += laps(page, PRESSES_PER_TURN, 0.5, first_keys, last_key)
                screen.saved()
    return {name: median(of_kind) for name, of_kind in times.items()}


def main():
    with TemporaryDirectory() as folder, chromium() as browser:
        small, large = project_of(folder, 1000), project_of(folder, 100_000)
        page = browser.new_page()
        with native_page(large) as url:
            page.goto(url)
            native = median(laps(page, PRESSES, 0.5))
        alone = {}
        for project in (small, large):
            with serving(project, stdout=subprocess.DEVNULL) as server:
                screen = Screen(page, f"{server.url}/label")
                alone[project] = median(laps(page, PRESSES, 0.5))
                screen.saved()
                if project is large:
                    before = len(label_log(large, "rude"))
                    crowded, waits = in_a_team(large, server.url, page)
        log = label_log(large, "rude")[before:]
        by_kind = kinds_of_work(folder, page)
    lost = len(waits.keys() - {entry.uid for entry in log})
    lost += TEAM_SECONDS - sum(entry.labeller == "owner" for entry in log)
    receipts = [1000 * wait for wait in waits.values()]
    ours, slowest = alone[large], quantiles(receipts, n=20)[-1]
    print("Key to next trace painted, median")
    print(f"  native buttons, 100,000 traces {native:6.1f} ms")
    print(f"  the screen, 100,000 traces     {ours:6.1f} ms, {native / ours:.1f}x faster (target 5x)")
    print(f"  the screen, 1,000 traces       {alone[small]:6.1f} ms (target: 100,000 no slower)")
    print(f"  as one of {TEAM} labellers         {median(crowded):6.1f} ms (target: as fast as alone)")
    print(f"{TEAM * TEAM_SECONDS} labels sent, {len(log)} written, {lost} lost (target 0)")
    print(f"Label to receipt: median {median(receipts):.0f} ms, 95th percentile {slowest:.0f} ms")
    print("Key to next trace painted, by kind of work (target: within 2x of short traces)")
    for name, lap in by_kind.items():
        print(f"  {name:30} {lap:6.1f} ms, {lap / by_kind['short traces']:.2f}x")


if __name__ == "__main__":
    main()
