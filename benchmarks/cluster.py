"""One Dask worker against two, and against no cluster, with the CPU time that each kind of process spends."""

import tempfile
import time

import psutil

from tests.support.mock_model import base_url, mock_process
from tests.support.projects import add_traces
from tests.support.runs import dask_cluster, numbered, set_up
from workbench import Project
from workbench.judging.calls import Endpoint
from workbench.workflows.running import run_judge

TRACES, WARM_UP, CONCURRENCY, LATENCY = 6000, 1000, 512, 0.05


def cpu(processes):
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


def timed(name, port, scheduler=None, workers=()):
    options = {"concurrency": CONCURRENCY, "scheduler": scheduler}
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        set_up(project, Endpoint("openai:mock", base_url(port)), WARM_UP)
        run_judge(project, "judge", "prod", **options)
        add_traces(project, "timed", numbered(TRACES, start=WARM_UP))
        before = time.perf_counter(), time.process_time(), cpu(workers)
        assert run_judge(project, "judge", "timed", **options).judged == TRACES
        after = time.perf_counter(), time.process_time(), cpu(workers)
    wall, own, theirs = ((end - start) / TRACES for start, end in zip(before, after, strict=True))
    print(
        f"{name}: {1 / wall:,.0f} a second; "
        f"CPU a trace {own * 1e3:.2f} ms here, {theirs * 1e3:.2f} ms on workers"
    )
    return 1 / wall


def main():
    rates = []
    with mock_process(LATENCY) as port, tempfile.TemporaryDirectory() as folder:
        timed("No cluster", port)
        for name, size in (("One worker", 1), ("Two workers", 2)):
            with dask_cluster(size, folder) as (address, workers):
                rates.append(timed(name, port, address, workers))
    print(
        f"Two workers give {rates[1] / rates[0]:.2f}x the rate of one, on {psutil.cpu_count()} cores that "
        "they share with the coordinator, the scheduler and the mock"
    )


if __name__ == "__main__":
    main()
