"""CPU time of the work on notes through the library, the terminal and the page, at 200 and 20,000 notes."""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.teams.product import WORDS
from tests.support.pages import open_page
from tests.support.projects import add_traces, made_up
from workbench import Project

SIZES, GROUPS = (200, 20_000), 12


def write_notes(path, size):
    """One note a trace, of 20 words. Nine in ten are in a group."""
    rng = random.Random(0)
    with path.open("w") as file:
        for number in range(size):
            group = f"group {number % GROUPS}" if number % 10 else None
            row = {"id": f"t{number}", "note": " ".join(rng.choices(WORDS, k=20)), "category": group}
            print(json.dumps(row), file=file)


def cpu_seconds(work, times=3):
    def now():
        children = os.times()
        return time.process_time() + children.children_user + children.children_system

    spent = []
    for _ in range(times):
        start = now()
        work()
        spent.append(now() - start)
    return median(spent)


def measure(folder, size):
    project, file = Project(folder / "project"), folder / "notes.jsonl"
    add_traces(project, "week", made_up(f"t{number}" for number in range(size + 100)))
    write_notes(file, size)

    def terminal(*words):
        command = [sys.executable, "-m", "workbench", "note", *words, "--project", project.location]
        return lambda: subprocess.run(command, check=True, capture_output=True)

    def page(tab):
        app = open_page(project, "notes")

        def draw():
            app.session_state["step"] = tab
            assert not app.run().exception

        return draw

    seconds = {"import_notes": cpu_seconds(lambda: project.import_notes(file, random=True), times=1)}
    work = {
        "export_notes": lambda: project.export_notes(folder / "notes.csv"),
        "add_note": lambda: project.add_note("t1", "A note."),
        "next_to_read": project.next_to_read,
        "suggest_groups": lambda: project.suggest_groups(1),
        "group_notes": lambda: project.group_notes("group 1", [1]),
        "note_shares": project.note_shares,
        "note add": terminal("add", "t1", "A note."),
        "note suggest": terminal("suggest", "1"),
        "note list --json": terminal("list", "--json"),
        "note shares": terminal("shares"),
        **{f"Page: {tab}": page(tab) for tab in ("Sort into groups", "Edit groups", "How common")},
    }
    seconds |= {name: cpu_seconds(step) for name, step in work.items()}
    seconds["promote_group"] = cpu_seconds(lambda: project.promote_group("group 1"), times=1)
    seconds["next_to_label"] = cpu_seconds(lambda: project.next_to_label("group 1", count=8))
    return seconds


if __name__ == "__main__":
    results = []
    for size in SIZES:
        with TemporaryDirectory() as folder:
            results.append(measure(Path(folder), size))
    print("| Work | " + " | ".join(f"{size:,} notes" for size in SIZES) + " |\n|---|---|---|")
    for name in results[0]:
        print(f"| {name} | " + " | ".join(f"{1000 * seconds[name]:,.0f} ms" for seconds in results) + " |")
