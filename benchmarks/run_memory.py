"""Peak memory of `workbench run` as the batch grows, for a model judge on a mock and for a rule judge."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil

from tests.support.mock_model import FAILS, base_url, mock_process
from tests.support.runs import run_words, set_up
from workbench import Project
from workbench.models.calls import Endpoint
from workbench.workflows.judges.editing import add_judge


def peak_megabytes(port, traces, *, by_rule):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        set_up(project, Endpoint("openai:mock", base_url(port)), traces)
        if by_rule:
            add_judge(project, "judge", model="rule", keywords=[FAILS])
        peak, started = 0, time.perf_counter()
        command = [sys.executable, "-m", "workbench", *run_words(project, "--concurrency", 32)]
        with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            while run.poll() is None:
                time.sleep(0.05)
                with suppress(psutil.NoSuchProcess):
                    peak = max(peak, run.memory_info().rss / 1e6)
        assert run.returncode == 0
    kind = "Rule" if by_rule else "Model"
    print(
        f"{kind} judge, {traces:,} traces: {peak:.0f} MB, {time.perf_counter() - started:.1f} s", flush=True
    )
    return peak


def main():
    with mock_process() as port:
        small, large = (peak_megabytes(port, traces, by_rule=False) for traces in (10_000, 100_000))
        print(f"Ten times the traces take {large / small:.2f}x the memory (target flat)")
        peak_megabytes(port, 1_000_000, by_rule=True)


if __name__ == "__main__":
    main()
