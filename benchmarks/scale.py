"""Every page, reading command and library call with 10,000 and with 1,000,000 judged traces.

Each project is the demo and one more batch, judged by a rule and scored. Pages are timed without a browser,
from the start of the script to its end. Name a folder to keep the projects for the next run.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from workbench import Project, read_traces
from workbench.workflows.admin.demo import DATA

SIZES = (10_000, 1_000_000)
JUDGE = "refund-rule"
COMMANDS = f"""
status
batches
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


def timed(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def build(folder, size):
    project = Project(folder)
    if project.exists:
        return
    project.build_demo()
    project.add_judge("prompted", "refund-policy", "openai:gpt-6-luna")
    seeds, pick = list(read_traces(DATA / "production.jsonl")), random.Random(size).choice
    file = folder / "big.jsonl"
    with file.open("w") as lines:
        for n in range(size):
            seed = pick(seeds)
            row = {"id": f"big-{n}", "question": f"Order {n}. {seed.question}", "answer": seed.answer}
            row |= {"reference": pick(seeds).answer, "model": seed.model, "time": seed.time, **seed.metadata}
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
    file.unlink()


def command(folder, words):
    """Its seconds and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "workbench", *words.split(), "--project", folder],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1), words  # a gate may fail
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def show(name, measure, places, rounds):
    """The sizes take turns, so that a slow spell of the machine falls on both."""
    taken = [[measure(place) for place in places] for _ in range(rounds)]
    (small, _), (large, megabytes) = (min(each) for each in zip(*taken, strict=True))
    miss = "  MISSED" * (large > 2 * small or megabytes > 500)
    print(f"{name:64}{small:9.3f}s{large:10.3f}s{large / small:7.2f}{megabytes:19.0f}{miss}", flush=True)


def in_one_process(folders):
    """The megabytes are the peak so far, as a server would reach it."""
    from tests.support.pages import open_page
    from workbench.app.navigation import VIEWS

    picked = {"Judge": JUDGE, "Batch": "big"}
    work = {f"page {name}": partial(open_page, name=name, **picked) for name in VIEWS}
    work |= {f"Project.{name}": call for name, call in CALLS.items()}

    def measure(call, project):
        return timed(partial(call, project)), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    projects = [Project(folder) for folder in folders]
    for name, call in work.items():
        show(name, partial(measure, call), projects, rounds=3)


def apart(function, *arguments, **options):
    """In a fresh process, whose memory is its own and is not inherited by the commands."""
    script = f"from pathlib import PosixPath; import benchmarks.scale as s; s.{function}(*{arguments!r})"
    subprocess.run([sys.executable, "-c", script], check=True, **options)


def main(parent):
    folders = [parent / str(size) for size in SIZES]
    for folder, size in zip(folders, SIZES, strict=True):
        apart("build", folder, size)
    print(f"{'':64}{SIZES[0]:>10,}{SIZES[1]:>11,}  ratio (2 at most)  MB (500 at most)", flush=True)
    apart("in_one_process", folders, stderr=subprocess.DEVNULL)
    for words in COMMANDS:
        show(f"workbench {words}", partial(command, words=words), folders, rounds=2)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
