"""What verdicts add to an import's time and memory, and the memory that traces of 200 KB take.

Each measurement is a command in a process of its own. `--quick` stops at 100,000 rows.
"""

import json
import os
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

MAX_RATIO = 1.5
MAX_GROWTH = 1.25
MAX_MB = 500
VERDICTS = ("--judge", "recorded", "--verdict", "gpt", "--critique", "gpt_critique")
DICE = random.Random(0)
WORDS = ["".join(DICE.choices("abcdefghijklmnopqrstuvwxyzé", k=DICE.randint(2, 9))) for _ in range(3000)]


def texts(length):
    return [" ".join(DICE.choices(WORDS, k=length)) for _ in range(500)]


def short_rows(count, with_ids):
    questions, answers, critiques = texts(12), texts(50), texts(15)
    for n in range(count):
        row = {"question": f"{DICE.choice(questions)} {n}?", "answer": f"{DICE.choice(answers)} {n}."}
        row |= {"gpt": DICE.choice(("pass", "pass", "fail")), "gpt_critique": DICE.choice(critiques)}
        if with_ids:
            row["id"] = f"{DICE.getrandbits(128):032x}"
        yield row


def long_runs(count):
    results = texts(1500)
    for n in range(count):
        messages = [{"role": "user", "content": f"Where’s order {n}?"}]
        for _ in range(20):
            messages.append({"role": "assistant", "tool_calls": [{"name": "search", "arguments": "{}"}]})
            messages.append({"role": "tool", "content": f"{DICE.choice(results)} {n}"})
        messages.append({"role": "assistant", "content": "On its way."})
        yield {"id": f"run-{n}", "messages": messages, "gpt": "pass", "gpt_critique": "Fine."}


def write(path, rows):
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def measure(project, *arguments):
    """Run a command, and return its CPU seconds and its peak in MB."""
    command = [sys.executable, "-m", "workbench", *map(str, arguments), "--project", project]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def import_anew(file, *options):
    with TemporaryDirectory() as project:
        measure(project, "mode", "add", "wrong", "--definition", "It is wrong.")
        return measure(project, "import", file, *options)


def verdicts_cost(folder, sizes, with_ids):
    met, peaks = True, []
    for size in sizes:
        file = write(folder / "rows.jsonl", short_rows(size, with_ids))
        (plain, _), (judged, peak) = import_anew(file), import_anew(file, *VERDICTS)
        met &= judged / plain <= MAX_RATIO
        peaks.append(peak)
        print(
            f"{size:>9,} rows {'with' if with_ids else 'without'} ids: {judged:.1f} s with verdicts, "
            f"{plain:.1f} s without, {judged / plain:.2f}x (target: at most {MAX_RATIO}x), "
            f"peak {peak:.0f} MB",
            flush=True,
        )
    return met and peaks[-1] <= MAX_GROWTH * peaks[0]


def long_traces_memory(folder):
    file, project = write(folder / "runs.jsonl", long_runs(2000)), str(folder / "project")
    labels = write(folder / "labels.jsonl", ({"id": f"run-{n}", "label": "Pass"} for n in range(2000)))
    measure(project, "mode", "add", "wrong", "--definition", "It is wrong.")
    commands = {
        "import with verdicts": ("import", file, *VERDICTS),
        "import again": ("import", file),
        "import labels by id": ("import", labels, "--label", "label"),
        "export as Parquet": ("export", "traces", "--out", folder / "out.parquet"),
        "import that Parquet file": ("import", folder / "out.parquet"),
    }
    met = True
    for name, arguments in commands.items():
        seconds, peak = measure(project, *arguments)
        met &= peak <= MAX_MB
        print(f"2,000 traces of 200 KB, {name}: {seconds:.1f} s, peak {peak:.0f} MB (at most {MAX_MB})")
    return met


if __name__ == "__main__":
    counts = [100_000] if "--quick" in sys.argv else [100_000, 1_000_000]
    with TemporaryDirectory() as temporary:
        results = [verdicts_cost(Path(temporary), counts, with_ids) for with_ids in (True, False)]
        results.append(long_traces_memory(Path(temporary)))
    sys.exit(0 if all(results) else 1)
