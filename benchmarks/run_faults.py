"""20,000 calls on each SDK through rate limits, server errors, time-outs, broken replies and a SIGKILL."""

import tempfile

from tests.support.mock_model import MockModel
from tests.support.runs import Faults, finish, kill_when, run_words, set_up, stored_results
from workbench import Project

TRACES, CONCURRENCY = 20_000, 32


def trial(provider):
    faults = Faults()
    with tempfile.TemporaryDirectory() as folder, MockModel(faults, record=False) as model:
        project = Project(folder)
        set_up(project, model.endpoint(provider), TRACES)
        words = run_words(project, "--concurrency", CONCURRENCY, "--timeout", 3)
        kill_when(lambda: faults.billed >= TRACES // 2, words)
        finish(words)
        right = len(stored_results(project, TRACES).items() & Faults.expected(TRACES).items())
    print(
        f"{provider}: {right:,} of {TRACES:,} traces have their one right outcome (target all); "
        f"{faults.repeated} calls were paid twice (target at most the {CONCURRENCY} in flight)"
    )


if __name__ == "__main__":
    trial("openai")
    trial("anthropic")
