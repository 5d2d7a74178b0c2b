"""Imports that stand at the top of a command's module, and cost nothing until they are used.

`from workbench.workflows.runs import running` gives a module that runs when one of its names is first read.
So a command loads only its own workflow, and its `--help` loads neither NumPy nor SQLAlchemy. For this to
work, command modules import modules from the lower layers, and not the names in them.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import LazyLoader
from types import ModuleType


class _DeferringFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if not name.startswith(("workbench.", "rich.")) or name.startswith("workbench.cli."):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec and spec.loader:
            spec.loader = LazyLoader(spec.loader)
        return spec


@contextmanager
def deferred_imports() -> Iterator[None]:
    finder = _DeferringFinder()
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
