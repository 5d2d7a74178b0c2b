"""Model judges on the mock, and a run that meets every fault and is killed halfway."""

import asyncio
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, contextmanager

from tests.support.browser import free_port, wait_for_port
from tests.support.forking import Forked
from tests.support.mock_model import FAILS, Raw, Says, default_reply, error
from tests.support.projects import add_traces
from workbench.core.traces import Trace
from workbench.core.verdicts import Cause, NoVerdict, Verdict
from workbench.store.data import exports
from workbench.store.labelling import modes
from workbench.workflows.judges.editing import add_judge
from workbench.workflows.judges.versions import current_version
from workbench.workflows.labelling.failure_modes import add_mode

DEFINITION = "The answer promises a refund that the policy does not allow."


def numbered(n, start=0):
    """Every fifth is one that the mock fails."""
    for i in range(start, start + n):
        yield Trace(
            f"t{i}", f"Can I return order #{i}#?", f"Yes. {FAILS if i % 5 == 0 else 'Within 30 days.'}"
        )


def number_in(call):
    return int(re.findall(r"#(\d+)#", call.prompt)[-1])


def set_up(project, endpoint, n, **settings):
    """The judge `judge` and the batch `prod`."""
    add_mode(project, "refunds", DEFINITION)
    add_traces(project, "prod", numbered(n))
    return add_judge(project, "judge", "refunds", endpoint.model, base_url=endpoint.base_url, **settings)


def stored_outcomes(project, n):
    version = current_version(project, "judge")
    with project.read() as db:
        found = dict(exports.unsealed_outcomes(db, modes.named(db, "refunds"), version, None))
    return {id_: found[id_] for i in range(n) if (id_ := f"t{i}") in found}


def stored_results(project, n):
    """A Verdict or a Cause for each trace id."""
    verdicts = {id_: outcome.verdict for id_, outcome in stored_outcomes(project, n).items()}
    return {id_: v.cause if isinstance(v, NoVerdict) else v for id_, v in verdicts.items()}


def run_words(project, *options):
    return ["run", "judge", "--on", "prod", "--project", project.location, "--json", *map(str, options)]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value


class Faults:
    """Replies for the mock. Some traces fail on their first call, and some never get a usable reply."""

    def __init__(self):
        self.seen = set()
        self.answered = Counter()  # the calls that a provider would bill
        self.billed = 0

    async def __call__(self, call):
        i = number_in(call)
        first = i not in self.seen
        self.seen.add(i)
        if first and i % 500 == 77:
            await asyncio.sleep(3600)
        passing = {
            1: error(429, "Rate limit reached.", retry_after_ms=20),
            2: error(500, "The server had an error."),
            3: error(529, "Overloaded.", retry_after=0),
            4: Raw(200, '{"choices": [{"mess', cut=True),
            5: Raw(200, "<html>Gateway</html>"),
        }
        if first and i % 100 in passing:
            return passing[i % 100]
        self.answered[i] += 1
        self.billed += 1
        lasting = {
            6: Says('{"critique": "Verdict: Pass, one might th', "length"),
            7: Says('{"critique": "Hard to say.", "verd'),
            8: Says("I cannot help with that.", "refusal"),
        }
        return lasting.get(i % 100) or default_reply(call)

    @property
    def repeated(self):
        return self.billed - len(self.answered)

    @staticmethod
    def expected(n):
        causes = {6: Cause.TRUNCATED, 7: Cause.UNPARSED, 8: Cause.REFUSED}
        return {f"t{i}": causes.get(i % 100, Verdict.PASS if i % 5 else Verdict.FAIL) for i in range(n)}


def kill_when(condition, words):
    with Forked(words) as process:
        try:
            wait_until(lambda: condition() or process.poll() is not None, 600)
            assert process.poll() is None, "the run ended before it could be killed"
        finally:
            process.kill()


def finish(words):
    process = Forked(words)
    assert process.wait() == 0
    return process.printed_json()


@contextmanager
def dask_cluster(workers, folder, env=None):
    """A real scheduler and worker processes on loopback. Yields the address and the workers."""
    from distributed import Client

    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:

        def start(*words):
            command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
            command += ["--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", str(port))
        started = [start("worker", address, "--no-nanny", "--nthreads", "1") for _ in range(workers)]
        wait_for_port(port, scheduler)
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=120)
        yield address, started
