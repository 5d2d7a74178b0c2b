"""Importing this loads all that the app's pages and the commands would load one by one."""

import gc
from importlib import import_module
from pkgutil import walk_packages

import workbench.app
from tests.support.pages import skip_component_search

for library in ("anthropic", "openai", "pandas", "plotly.graph_objects", "scipy.stats", "uvicorn"):
    import_module(library)
for module in walk_packages(workbench.app.__path__, "workbench.app."):
    import_module(module.name)
skip_component_search()
gc.freeze()
