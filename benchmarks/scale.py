"""Every page, reading command and library call with 10,000 and with 1,000,000 judged traces.

Each project is the demo and one more batch, judged by a rule and scored. Pages are timed without a browser,
from the start of the script to its end. Name a folder to keep the projects for the next run.

With --traces, only searching and listing are timed. If WORKBENCH_TEST_POSTGRES names a server, they are timed
there too.
"""

import argparse
import json
import math
import os
import random
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from uuid import uuid4

from workbench import Project, read_traces
from workbench.workflows.admin.demo import DATA

SIZES = (10_000, 1_000_000)
POSTGRES_SIZES = (10_000, 100_000)
JUDGE = "refund-rule"
COMMANDS = f"""
status
batches
traces --batch big
traces --batch big --search xyzzy
mode show refund-policy
agreement refund-policy
judge results {JUDGE}
judge history {JUDGE}
judge preview prompted
run prompted --on big --dry-run
run {JUDGE} --on big
estimate {JUDGE} --batch big
plan {JUDGE} --batch big --width 0.05
slices {JUDGE} --batch big --by date
trend {JUDGE}
difference {JUDGE} --batch big --baseline production
overview
gate {JUDGE} --batch big
report {JUDGE} --batch big --out report.html
score overlap --batch big
pairs matches
export labels --mode refund-policy --out labels.csv
export split --mode refund-policy --out split.csv
""".strip().splitlines()
CALLS = {
    "status": lambda project: project.status(),
    "next_to_label": lambda project: project.next_to_label("refund-policy"),
    "next_to_label similar": lambda project: project.next_to_label("refund-policy", "similar"),
    "next_to_label flagged": lambda project: project.next_to_label("refund-policy", "flagged", judge=JUDGE),
    "next_to_label search": lambda project: project.next_to_label("refund-policy", "search", text="refund"),
    "next_to_label search, no hit": lambda project: project.next_to_label(
        "refund-policy", "search", text="xyzzy"
    ),
    "estimate": lambda project: project.estimate(JUDGE, "big"),
    "report": lambda project: project.report(JUDGE, "big"),
}
# Each list's options, and the most that it may slow down. Those with no limit read much of the batch.
LISTS = {
    "no hit": ({"search": "xyzzy"}, 3),
    "no hit, of common words": ({"search": "your order the refund"}, None),
    "no hit, of two Chinese characters": ({"search": "退款"}, 3),
    "no hit, of two letters": ({"search": "qx"}, 3),
    "one hit": ({"search": "Order 7777."}, None),
    "every trace a hit": ({"search": "order"}, None),
    "flagged": ({"flagged_by": JUDGE}, None),
    "by system and date": ({"system": "support-bot-v1", "since": "2026-12-08"}, None),
    "by metadata": ({"metadata": {"channel": "chat"}}, None),
    "first page": ({}, 3),
}


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def build(location, size):
    project = Project(location)
    if project.folder and project.exists:
        return
    project.build_demo()
    project.add_judge("prompted", "refund-policy", "openai:gpt-6-luna")
    seeds, pick = list(read_traces(DATA / "production.jsonl")), random.Random(size).choice
    scratch = tempfile.TemporaryDirectory()
    file = Path(scratch.name, "big.jsonl")
    with file.open("w") as lines:
        for n in range(size):
            seed = pick(seeds)
            row = {"id": f"big-{n}", "question": f"Order {n}. {seed.question}", "answer": seed.answer}
            row |= {"reference": pick(seeds).answer, "model": seed.model, **seed.metadata}
            row["time"] = seed.time.replace("2026-12", "2027-01")  # so that pages open on this batch
            print(json.dumps(row), file=lines)
    steps = {
        "import": lambda: project.import_file(file),
        "run a rule": lambda: project.run_judge(JUDGE, "big"),
        "score": lambda: project.run_scorer("overlap", "big"),
        "validate": lambda: project.validate(JUDGE),
    }
    print(
        f"{size:,} traces:",
        ", ".join(f"{name} {timed(step):.1f} s" for name, step in steps.items()),
        flush=True,
    )
    project.run_judge(JUDGE, "production")
    scratch.cleanup()


def index(location):
    """Build the search index, in a process of its own so that the peak memory is that of the build."""
    project = Project(location)
    before, cpu, start = megabytes_stored(project), time.process_time(), time.perf_counter()
    indexed = project.update_search_index()
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    added = megabytes_stored(project) - before
    if indexed:
        print(
            f"index of {indexed:,} traces: {seconds:.1f} s, {cpu:.1f} s of this process's CPU, peak "
            f"{peak_megabytes():.0f} MB, {added:.0f} MB added to {before:.0f} MB",
            flush=True,
        )


def megabytes_stored(project):
    query = "SELECT pg_database_size(current_database())"
    if project.folder:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    with project.read() as db:
        return db.exec_driver_sql(query).scalar() / 2**20


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def command(location, words, cwd=None):
    """Its seconds and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "workbench", *shlex.split(words), "--project", location],
        cwd=cwd or location,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    said = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    allowed = (0, 1) if words.startswith("gate") else (0,)
    assert os.waitstatus_to_exitcode(status) in allowed and "Traceback" not in said, (words, said)
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def show(name, measure, places, rounds, most=2):
    """The sizes take turns, so that a slow spell of the machine falls on both."""
    taken = [[measure(place) for place in places] for _ in range(rounds)]
    (small, _), (large, megabytes) = (min(each) for each in zip(*taken, strict=True))
    miss = "  MISSED" * (large > (most or math.inf) * small or megabytes > 500)
    print(f"{name:64}{small:9.3f}s{large:10.3f}s{large / small:7.2f}{megabytes:19.0f}{miss}", flush=True)


def in_one_process(folders):
    """The megabytes are the peak so far, as a server would reach it."""
    from tests.support.pages import open_page
    from workbench.app.navigation import VIEWS

    picked = {"Judge": JUDGE, "Batch": "big"}
    work = {f"page {name}": partial(open_page, name=name, **picked) for name in VIEWS}
    work |= {f"Project.{name}": call for name, call in CALLS.items()}
    projects = [Project(folder) for folder in folders]
    for name, call in work.items():
        show(name, partial(call_on, call), projects, rounds=3)


def lists(locations):
    projects = [Project(location) for location in locations]
    for name, (options, most) in LISTS.items():
        call = partial(Project.list_traces, batch="big", **options)
        show(
            f"list_traces, {name}, {call(projects[-1]).total:,} found",
            partial(call_on, call),
            projects,
            3,
            most,
        )
    start = {project: project.list_traces("big").total - 50 for project in projects}
    after = {project: project.list_traces("big", start=start[project] - 1)[0].id for project in projects}
    last_pages = {
        "by position": lambda project: project.list_traces("big", start=start[project]),
        "by key": lambda project: project.list_traces("big", after=after[project]),
    }
    for name, call in last_pages.items():
        show(f"list_traces, last page {name}", partial(call_on, call), projects, rounds=9, most=3)


def call_on(call, project):
    return timed(partial(call, project)), peak_megabytes()


def apart(function, *arguments, **options):
    """In a fresh process, whose memory is its own and is not inherited by the commands."""
    script = f"from pathlib import PosixPath; import benchmarks.scale as s; s.{function}(*{arguments!r})"
    subprocess.run([sys.executable, "-c", script], check=True, **options)


def build_and_list(locations, sizes):
    for location, size in zip(locations, sizes, strict=True):
        apart("build", location, size)
        apart("index", location)
    print(f"{'':64}{sizes[0]:>10,}{sizes[1]:>11,}  ratio  MB (500 at most)", flush=True)
    apart("lists", locations)


def on_postgres(server):
    import psycopg

    names = [f"scale_{uuid4().hex}" for _ in POSTGRES_SIZES]
    print("On Postgres", flush=True)
    with psycopg.connect(f"{server}/postgres", autocommit=True) as admin, ExitStack() as stack:
        for name in names:
            admin.execute(f"CREATE DATABASE {name}")
            stack.callback(admin.execute, f"DROP DATABASE {name} WITH (FORCE)")
        build_and_list([f"{server}/{name}" for name in names], POSTGRES_SIZES)


def main(parent, only_traces):
    folders = [parent / str(size) for size in SIZES]
    build_and_list(folders, SIZES)
    if not only_traces:
        apart("in_one_process", folders, stderr=subprocess.DEVNULL)
        for words in COMMANDS:
            show(f"workbench {words}", partial(command, words=words), folders, rounds=2)
    if "WORKBENCH_TEST_POSTGRES" in os.environ:
        on_postgres(os.environ["WORKBENCH_TEST_POSTGRES"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--traces", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(given.folder or scratch).resolve(), given.traces)
