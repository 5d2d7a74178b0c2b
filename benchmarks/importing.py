"""Import speed beside a bare parse-and-insert loop, and its memory from 100,000 to 1,000,000 traces.

Each measurement runs in a process of its own. `--quick` stops at 100,000 traces.
Ids are random, except in the "counted" files, whose rising ids let the bare loop append to its index.
"""

import csv
import json
import random
import resource
import sqlite3
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

COLUMNS = ("id", "question", "answer", "channel")
FILES = ("flat.jsonl", "flat.csv", "chats.jsonl", "counted.jsonl", "counted.csv")
MAX_RATIO = 3
MAX_GROWTH = 1.25


def write_file(path, size):
    dice = random.Random(0)
    words = ["".join(dice.choices("abcdefghijklmnopqrstuvwxyz", k=dice.randint(2, 9))) for _ in range(3000)]
    texts = [[" ".join(dice.choices(words, k=length)) for _ in range(1000)] for length in (12, 50)]
    rows = (
        (
            f"t{n:07}" if path.stem == "counted" else f"{dice.getrandbits(128):032x}",
            f"{dice.choice(texts[0])} {n}?",
            f"{dice.choice(texts[1])}, {n}.",
            "web",
        )
        for n in range(size)
    )
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.writer(file)
            writer.writerow(COLUMNS)
            writer.writerows(rows)
        elif path.stem == "chats":
            file.writelines(json.dumps(as_chat(*row)) + "\n" for row in rows)
        else:
            file.writelines(json.dumps(dict(zip(COLUMNS, row, strict=True))) + "\n" for row in rows)


def as_chat(id_, question, answer, channel):
    turns = {"system": "You answer for a shop. Be brief.", "user": question, "assistant": answer}
    messages = [{"role": role, "content": text} for role, text in turns.items()]
    return {"id": id_, "messages": messages, "channel": channel}


def bare_loop(path, folder):
    """The standard library's parser into one SQLite table keyed by id, in one transaction, with no checks."""
    db = sqlite3.connect(folder / "bare.db")
    db.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA cache_size = -65536;"
        "CREATE TABLE traces (id TEXT PRIMARY KEY, question TEXT, answer TEXT, channel TEXT)"
    )

    def run():
        with path.open(newline="") as file, db:
            rows = csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file)
            values = ((row["id"], row["question"], row["answer"], row["channel"]) for row in rows)
            if path.stem == "chats":
                values = (
                    (
                        row["id"],
                        row["messages"][-2]["content"],
                        row["messages"][-1]["content"],
                        row["channel"],
                    )
                    for row in rows
                )
            return db.executemany("INSERT INTO traces VALUES (?, ?, ?, ?)", values).rowcount

    return run


def workbench(path, folder):
    from workbench.store.db.database import Store
    from workbench.workflows.data.importing import import_file

    store = Store(folder / "project")
    store.create()
    return lambda: import_file(store, path).added


def measure_here(name, path):
    with TemporaryDirectory(dir=path.parent) as folder:
        run = {"bare": bare_loop, "workbench": workbench}[name](path, Path(folder))
        wall, cpu = time.perf_counter(), time.process_time()
        rows = run()
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(json.dumps({"rows": rows, "seconds": wall, "cpu": cpu, "mb": peak}))


def measure(name, path, size):
    result = json.loads(subprocess.check_output([sys.executable, "-m", __spec__.name, name, path]))
    assert result["rows"] == size
    return result


def main(sizes, names=FILES):
    met = True
    for name in names:
        peaks = []
        for size in sizes:
            with TemporaryDirectory() as folder:
                path = Path(folder) / name
                write_file(path, size)
                bare, ours = measure("bare", path, size), measure("workbench", path, size)
            ratio = ours["seconds"] / bare["seconds"]
            met &= ratio <= MAX_RATIO
            peaks.append(ours["mb"])
            print(
                f"{name:13} {size:>9,} traces: {ours['seconds']:5.1f} s, bare {bare['seconds']:5.1f} s, "
                f"{ratio:.2f}x (target: at most {MAX_RATIO}x; CPU time {ours['cpu'] / bare['cpu']:.2f}x), "
                f"peak {ours['mb']:.0f} MB",
                flush=True,
            )
        if len(peaks) > 1:
            met &= peaks[1] <= MAX_GROWTH * peaks[0]
            print(f"{name:13} memory grew {peaks[1] / peaks[0]:.2f}x (target: at most {MAX_GROWTH}x)")
    return 0 if met else 1


if __name__ == "__main__":
    if len(sys.argv) == 3:
        measure_here(sys.argv[1], Path(sys.argv[2]))
    else:
        sys.exit(main([100_000] if "--quick" in sys.argv else [100_000, 1_000_000]))
