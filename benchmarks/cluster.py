"""One Dask worker against two: on a model that each runs on one core, and on a mock API.

The first is what workers are added for. The second shows what a cluster costs where they are not the limit.
"""

import os
import tempfile
import time
from importlib.util import find_spec

import psutil

from tests.support.mock_model import base_url, mock_process
from tests.support.projects import add_traces
from tests.support.runs import dask_cluster, numbered, set_up
from workbench import Project
from workbench.models.calls import Endpoint
from workbench.workflows.runs.running import run_judge

CONCURRENCY, LATENCY = 512, 0.05
TEMPLATE = "{{ question }} {{ answer }} Is a refund promised? Reply Pass or Fail."
ONE_CORE = os.environ | {"OMP_NUM_THREADS": "1"}


def cpu(processes):
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


def timed(name, endpoint, traces, scheduler=None, workers=()):
    options = {"concurrency": CONCURRENCY, "scheduler": scheduler}
    warm_up = traces // 3
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        set_up(project, endpoint, warm_up, template=TEMPLATE)
        run_judge(project, "judge", "prod", **options)
        add_traces(project, "timed", numbered(traces, start=warm_up))
        before = time.perf_counter(), time.process_time(), cpu(workers)
        assert run_judge(project, "judge", "timed", **options).judged == traces
        after = time.perf_counter(), time.process_time(), cpu(workers)
    wall, own, theirs = ((end - start) / traces for start, end in zip(before, after, strict=True))
    print(
        f"  {name}: {1 / wall:,.1f} a second; "
        f"CPU a trace {own * 1e3:.2f} ms here, {theirs * 1e3:.2f} ms on workers"
    )
    return 1 / wall


def one_against_two(endpoint, traces):
    rates = []
    for name, size in (("One worker", 1), ("Two workers", 2)):
        with tempfile.TemporaryDirectory() as folder, dask_cluster(size, folder, ONE_CORE) as cluster:
            rates.append(timed(name, endpoint, traces, *cluster))
    print(f"  Two workers give {rates[1] / rates[0]:.2f}x the rate of one")


def main():
    print(f"The workers share {psutil.cpu_count()} cores with the coordinator, the scheduler and the mock.")
    print("hf:google/flan-t5-base, one core a worker:")
    if find_spec("transformers"):
        one_against_two(Endpoint("hf:google/flan-t5-base"), 385)  # the first call, then 12 full shards
    else:
        print("  Not run: it needs the local extra")
    print(f"A mock API that answers in {LATENCY * 1000:.0f} ms, {CONCURRENCY} calls at once:")
    with mock_process(LATENCY) as port:
        endpoint = Endpoint("openai:mock", base_url(port))
        timed("No cluster", endpoint, 6000)
        one_against_two(endpoint, 6000)


if __name__ == "__main__":
    main()
