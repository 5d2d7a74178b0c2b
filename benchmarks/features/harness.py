"""Works through a story by one interface, with a process of its own for each step."""

import gc
import logging
import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl

import psutil

from benchmarks.features.meter import Meter
from benchmarks.features.table import STORIES, USUAL_PICKS, Files
from benchmarks.scale import command
from tests.support.databases import postgres_database
from workbench import Project


class Run(NamedTuple):
    story: str
    database: str
    interface: str
    size: int


def on_page(project, feature, meter):
    """Only the page's last run is left on the meter, with any job that it starts."""
    from streamlit.testing.v1.element_tree import Widget

    from tests.support.pages import open_page

    view, _, query = feature.page.partition("?")
    picks = USUAL_PICKS | dict(parse_qsl(query, keep_blank_values=True))
    app = open_page(project, view, timeout=3600, **{name: pick for name, pick in picks.items() if pick})
    for label, value in (feature.inputs or {}).items():
        widgets = [widget for widget in app.main if isinstance(widget, Widget)]
        widget = next((widget for widget in widgets if widget.label.startswith(label)), None)
        assert widget is not None, f"{label!r} is not among {[widget.label for widget in widgets]}"
        if isinstance(value, Files):
            value = [(name, Path(name).read_bytes(), "text/plain") for name in value]
        widget.set_value(value)
        if not getattr(widget, "form_id", "") or widget.type == "button":
            meter.restart()
            app.run()
    assert not (app.exception or app.error), [problem.value for problem in (*app.exception, *app.error)]
    while psutil.Process().children():
        time.sleep(0.1)


def take_step(story, number, interface, location):
    feature, project = STORIES[story].features[number], Project(location)
    meter = Meter(location)
    if interface == "library":
        feature.library(project)
    elif interface == "command":
        command(location, os.path.expandvars(feature.command), cwd=Path.cwd())
    else:
        on_page(project, feature, meter)
    return meter.read()


def in_a_fork(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def warm_up(interface):
    """A notebook or a server pays for its imports once."""
    for module in ("scipy.stats", "workbench.calibration.similarity"):
        import_module(module)
    if interface == "page":
        from tests.support.pages import open_page
        from workbench.app.navigation import VIEWS

        logging.disable(logging.WARNING)  # Streamlit warns of every run without a server
        for module in ("pandas", *(f"workbench.app.pages.{view.module}" for view in VIEWS.values())):
            import_module(module)
        open_page(Project("empty"), "home")
    gc.freeze()  # or each fork would copy the heap at its first collection


def work_through(run, names, files):
    """Returns the `Usage` of each named feature that the interface has, or None if it failed."""
    folder = files / f"{run.story}-{run.database}-{run.interface}"
    folder.mkdir()
    os.chdir(folder)
    for file in files.glob("*.*"):
        (folder / file.name).symlink_to(file)
    if run.interface != "command":
        warm_up(run.interface)
    features = STORIES[run.story].features
    last = max(number for number, feature in enumerate(features) if feature.name in names)
    database = nullcontext(str(folder / "project"))
    if run.database == "postgres":
        database = postgres_database(os.environ["WORKBENCH_TEST_POSTGRES"])
    taken = {}
    with database as location:
        for number, feature in enumerate(features[: last + 1]):
            if feature.name in names and getattr(feature, run.interface):
                taken[feature.name] = timed_step(run, number, location)
            if feature.needed and not taken.get(feature.name):
                in_a_fork(take_step, run.story, number, "library", location)
    return taken


def timed_step(run, number, location):
    heading = f"{STORIES[run.story].features[number].name} ({run.database}, {run.interface}, {run.size:,})"
    try:
        usage = in_a_fork(take_step, run.story, number, run.interface, location)
    except Exception as error:  # the other figures are still worth having
        print(f"{heading} FAILED: {error!r}", file=sys.stderr)
        return None
    print(f"{heading}: {usage.cpu:.2f} + {usage.server:.2f} s, {usage.megabytes:.0f} MB", file=sys.stderr)
    return usage
