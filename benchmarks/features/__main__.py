"""Each feature through the library, the command and its page, with 2,000 and with 20,000 labelled traces.

The figures are CPU seconds at both sizes, and peak megabytes at the larger. A command's include its start-up.
A page's are those of its last click, with any job that this starts, or else of opening it; its memory
includes the test client's copies of an upload. The mock model's time is not counted.

Postgres is the server in WORKBENCH_TEST_POSTGRES, which must run on this machine. The CPU time of its
processes for the project's sessions is counted. Their memory, and upkeep such as autovacuum, are not.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from itertools import product
from pathlib import Path

from benchmarks.features.harness import Run, in_a_fork, work_through
from benchmarks.features.results import Result, print_summary, print_table
from benchmarks.features.table import STORIES
from tests.support.mock_model import base_url, mock_process

DATABASES, INTERFACES = ("sqlite", "postgres"), ("library", "command", "page")


def parse_options():
    at_hand = DATABASES if "WORKBENCH_TEST_POSTGRES" in os.environ else DATABASES[:1]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", nargs="+", choices=at_hand, default=at_hand)
    parser.add_argument("--interface", nargs="+", choices=INTERFACES, default=INTERFACES)
    stories = ", ".join(STORIES)
    parser.add_argument(
        "--only", nargs="+", default=[""], help=f"parts of features' names, or stories: {stories}"
    )
    parser.add_argument("--sizes", nargs="+", type=int, default=(2_000, 20_000), help="two, or one to try it")
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the files and projects")
    return parser.parse_args()


def chosen_features(words):
    """Their names, by story."""
    chosen, parts = {}, [word.lower() for word in words if word not in STORIES]
    for story, (_, features) in STORIES.items():
        for name in filter(None, (feature.name for feature in features)):
            if story in words or any(part in name.lower() for part in parts):
                chosen.setdefault(story, []).append(name)
    return chosen


def measure(options, chosen, parent):
    """Returns what each run took."""
    for story, size in product(chosen, options.sizes):
        (parent / str(size)).mkdir(parents=True, exist_ok=True)
        with chdir(parent / str(size)):
            in_a_fork(STORIES[story].write_files, size)
    runs = [Run(*fields) for fields in product(chosen, options.database, options.interface, options.sizes)]
    spawn = multiprocessing.get_context("spawn")
    with mock_process() as port, ProcessPoolExecutor(mp_context=spawn, max_tasks_per_child=1) as pool:
        os.environ["MOCK_URL"] = base_url(port)
        jobs = {
            run: pool.submit(work_through, run, chosen[run.story], parent / str(run.size)) for run in runs
        }
        return {run: job.result() for run, job in jobs.items()}


def results_on(database, taken, sizes):
    for run, usages in taken.items():
        if (run.database, run.size) == (database, sizes[0]):
            larger = taken[run._replace(size=sizes[1])]
            for name, small in usages.items():
                if small and larger[name]:
                    yield Result(name, run.interface, small, larger[name])


def main(options):
    """Returns whether every feature ran and met its targets."""
    chosen = chosen_features(options.only)
    if not chosen:
        sys.exit("No feature has such a name.")
    with tempfile.TemporaryDirectory() as scratch:
        taken = measure(options, chosen, Path(options.keep or scratch).resolve())
    sizes, names = (
        (min(options.sizes), max(options.sizes)),
        [name for story in chosen.values() for name in story],
    )
    failed = sum(usage is None for usages in taken.values() for usage in usages.values())
    missed = False
    for database in options.database:
        results = list(results_on(database, taken, sizes))
        print(f"\nOn {database}, with {sizes[0]:,} / {sizes[1]:,} labelled traces\n")
        print_table(results, names, options.interface, sizes)
        print_summary(results, sizes)
        missed |= any(result.misses(sizes) for result in results)
    if failed:
        print(f"\nSteps that failed to run: {failed}")
    return not (failed or missed)


if __name__ == "__main__":
    sys.exit(not main(parse_options()))
