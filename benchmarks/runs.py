"""A judge run's CPU beside arize-phoenix-evals, and its throughput, on a loopback mock.

The peer gets a virtual environment inside this one, made on first use, so that it moves none of our versions.
"""

import json
import subprocess
import sys
import tempfile
import time
import venv
from importlib.metadata import version
from pathlib import Path

from tests.support.mock_model import base_url, mock_process
from tests.support.projects import add_traces
from tests.support.runs import numbered, set_up
from workbench import Project
from workbench.judges.kinds import judge_for
from workbench.judges.spec import JudgeSpec
from workbench.models.calls import Endpoint
from workbench.workflows.runs.running import run_judge

TRACES, WARM_UP, CONCURRENCY = 3000, 50, 32
PEER = ("arize-phoenix-evals==3.9.4", f"openai=={version('openai')}")  # on the same SDK as ours
MODELS = {"openai": "gpt-6-luna", "anthropic": "claude-haiku-5-5"}  # with list prices, so pricing is timed


def ours(port, provider):
    """CPU and wall seconds after imports, storing every reply and outcome included, and the prompts."""
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        judge = set_up(project, Endpoint(f"{provider}:{MODELS[provider]}", base_url(port, provider)), WARM_UP)
        run_judge(project, "judge", "prod")
        traces = list(numbered(TRACES, start=WARM_UP))
        add_traces(project, "timed", traces)
        cpu, wall = time.process_time(), time.perf_counter()
        result = run_judge(project, "judge", "timed", concurrency=CONCURRENCY)
        cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
        assert (result.judged, result.no_verdict) == (TRACES, 0)
    spec = JudgeSpec.of(judge.spec)
    judge = judge_for(spec)
    return cpu, wall, [judge.calls(trace, [])[0].request.prompt for trace in traces]


def peer_python():
    folder = Path(sys.prefix) / "phoenix"
    if not (folder / "bin/pip").exists():
        venv.create(folder, with_pip=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", *PEER], check=True)
    return folder / "bin/python"


def phoenix(port, prompts):
    command = [peer_python(), Path(__file__).with_name("peers") / "phoenix_run.py"]
    order = {"url": base_url(port), "prompts": prompts, "warm_up": WARM_UP, "concurrency": CONCURRENCY}
    done = subprocess.run(command, input=json.dumps(order), capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"The peer did not run: {done.stderr.strip().splitlines()[-1]}")
    return float(done.stdout.split()[-1])


def main():
    with mock_process(latency=0.2) as port:
        rate = TRACES / ours(port, "openai")[1]
    print(f"At 200 ms and concurrency 32: {rate:.1f} a second, {rate / 160:.1%} of 160 (target at least 90%)")
    with mock_process() as port:
        cpu, _, prompts = ours(port, "openai")
        print(f"CPU a trace: {cpu / TRACES * 1000:.2f} ms on OpenAI's SDK")
        print(f"CPU a trace: {ours(port, 'anthropic')[0] / TRACES * 1000:.2f} ms on Anthropic's SDK")
        peer = phoenix(port, prompts)
    print(f"arize-phoenix-evals, on OpenAI's SDK: {peer / TRACES * 1000:.2f} ms")
    print(f"Ours is {cpu / peer:.2f} of that (target at most 0.40)")


if __name__ == "__main__":
    main()
