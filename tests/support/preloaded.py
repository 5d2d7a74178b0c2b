"""Importing this loads all that the app's pages would load one by one."""

import gc
from importlib import import_module
from pkgutil import walk_packages

import workbench.app

for library in ("pandas", "plotly.graph_objects", "scipy.stats", "uvicorn", "workbench.__main__"):
    import_module(library)
for module in walk_packages(workbench.app.__path__, "workbench.app."):
    import_module(module.name)
gc.freeze()
