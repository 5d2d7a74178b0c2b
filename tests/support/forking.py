"""Processes that are forked with the libraries loaded, which saves a second or two on each."""

import json
import multiprocessing
import os
import runpy
import sys
import tempfile
from pathlib import Path
from types import ModuleType

import pytest

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, "tests.support.preloaded"])


class Forked:
    """Runs `python -m workbench WORDS`, after the code in `script`. It stands in for a Popen."""

    def __init__(self, words=(), script=""):
        self.args = [*map(str, words)]
        self._output = tempfile.NamedTemporaryFile("r")  # noqa: SIM115 - it goes with this object
        surroundings = (dict(os.environ), Path.cwd(), self._output.name)
        self._process = _context.Process(target=_run, args=(self.args, script, *surroundings))
        # The child would run the main module again, and AppTest leaves its script there.
        with pytest.MonkeyPatch.context() as monkeypatch:
            monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))
            self._process.start()
        self.kill, self.terminate = self._process.kill, self._process.terminate

    def poll(self):
        return self._process.exitcode

    def wait(self):
        self._process.join(timeout=600)
        return self.poll()

    def printed_json(self):
        self.wait()
        return json.load(self._output)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.wait()


def _run(words, script, environment, folder, output):
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = None  # so that TMPDIR is read again
    os.chdir(folder)
    sys.argv[1:] = words
    with Path(output).open("w") as sys.stdout:
        exec(script, {})
        runpy.run_module("workbench", run_name="__main__")
