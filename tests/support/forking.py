"""Runs the `workbench` command in a process that is forked with its libraries loaded, which saves seconds."""

import multiprocessing
import os
from pathlib import Path

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, "tests.support.preloaded"])


class Forked:
    """The part of `subprocess.Popen` that tests use."""

    def __init__(self, args):
        self.args = args
        self._process = _context.Process(target=_run, args=(args, dict(os.environ), Path.cwd()))
        self._process.start()
        self.kill, self.terminate, self.wait = self._process.kill, self._process.terminate, self._process.join

    def poll(self):
        return self._process.exitcode

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.wait()


def _run(args, environment, folder):
    from workbench.__main__ import app

    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    app(args, prog_name="workbench")
