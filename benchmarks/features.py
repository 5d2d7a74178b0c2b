"""Each feature through the library, the CLI and its page, with 2,000 and with 20,000 labelled traces.

Each interface works through `FEATURES` on a project of its own, one process a step. The figures are CPU
seconds and peak megabytes. A command's include its start-up. A page's are those of its last click, with any
job that this starts, or else of opening it; its memory includes the test client's copies of an upload.
Name a new folder to keep the projects.
"""

import gc
import logging
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import psutil

import workbench
from benchmarks.feature_data import SYSTEMS, write_files
from benchmarks.scale import command

SIZES = (2_000, 20_000)
INTERFACES = ("library", "command", "page")
MAX_GROWTH, MAX_MEGABYTES = 12, 500  # ten times the work, with room for sorting and noise
MODE, JUDGE, BATCH, PAIRS = "refunds", "rule", "production", "bots"
OUTPUTS = [f"{system}.jsonl" for system in SYSTEMS]
CLICK = True
TABS, TEST_TAB = "pair check tabs", "Test: the figures to quote"


class Feature(NamedTuple):
    name: str  # empty for a step that only prepares the next, untimed
    library: Callable
    command: str = ""
    page: str = ""
    inputs: dict | None = None  # by the start of a widget's label, in order; a list is files to upload
    needed: bool = False  # by later steps, so the library stands in for an interface that lacks it


def prepare(call):
    return Feature("", call, needed=True)


def importing(name, file, inputs, **options):
    words = "".join(f" --{option} {value}" for option, value in options.items())
    inputs = {"CSV, TSV": [file], **inputs, "Import": CLICK}
    return Feature(name, lambda p: p.import_file(file, **options), f"import {file}{words}", "data", inputs)


def exporting(what, suffix):
    out = f"exported-{what}{suffix}"
    return Feature(
        f"Export {what} as {suffix}",
        lambda p: p.export(what, out, mode=MODE),
        f"export {what} --mode {MODE} --out {out}",
        "data",
        {"What to export": what, "File type": suffix, "Make the file": CLICK},
    )


def ranking(name, file):
    inputs = {"Matches from": "Recorded files", "A table": [file]}
    return Feature(name, lambda _: workbench.rank(file), f"rank {file}", "leaderboard", inputs)


def queue(name):
    return Feature(f"Queue: {name}", lambda p: p.next_to_label(MODE, name, count=10, judge=JUDGE))


LABELS = {"Column of people's labels": "label"}
RECORDED = {"Who labelled": "ann", "Column of a judge's verdicts": "verdict", "The judge's name": "recorded"}
MARKS = {"mode": MODE, "label": "label", "labeller": "ann", "judge": "recorded", "verdict": "verdict"}
ON_BATCH = f"{JUDGE} --batch {BATCH}"
# fmt: off
FEATURES = [
    prepare(lambda p: p.add_mode(MODE, "The answer promises a refund.")),
    importing("Import with labels and verdicts", "labelled.jsonl", LABELS | RECORDED, **MARKS),
    importing("Import three more labellers", "votes.jsonl", LABELS, mode=MODE, label="label"),
    prepare(lambda p: p.import_file("production.jsonl")),
    Feature("Split", lambda p: p.split(MODE), f"split {MODE}", "split", {"Split them": CLICK}),
    Feature("Label one more", lambda p: p.add_label(MODE, "production-0", "pass"),
            f"label {MODE} production-0 pass", needed=True),
    Feature("Status", lambda p: p.status(), "status", "home"),
    Feature("Split status", lambda p: p.split_status(MODE), "", "split"),
    Feature("Split again", lambda p: p.split(MODE), f"split {MODE}", "split", {"Add them": CLICK}),
    Feature("Agreement", lambda p: p.agreement(MODE), f"agreement {MODE}", "agreement"),
    Feature("Labelling progress", lambda p: p.labelling_progress(MODE), "", "label"),
    prepare(lambda p: p.add_judge(JUDGE, MODE, "rule", keywords=["refund"])),
    Feature("Run on dev", lambda p: p.run_judge(JUDGE), f"run {JUDGE} --on dev", "judge", {"Run on": CLICK}),
    Feature("Dev results", lambda p: p.dev_results(JUDGE), f"judge results {JUDGE}", "judge"),
    Feature("Dev slices", lambda p: p.slice_results(JUDGE, "topic"), f"judge slice {JUDGE} --by topic"),
    Feature("Compare judges", lambda p: p.compare_versions(JUDGE, against="recorded"),
            f"judge compare {JUDGE} --against recorded"),
    Feature("Add a judge with examples", lambda p: p.add_judge("llm", MODE, "openai:gpt-6-luna", examples=4),
            f"judge add llm --mode {MODE} --model openai:gpt-6-luna --examples 4", needed=True),
    Feature("Price a dev run", lambda p: p.plan_run("llm"), "run llm --on dev --dry-run",
            "judge", {"Judge": "llm"}),
    Feature("Probe a judge", lambda p: p.probe(JUDGE), f"probe {JUDGE}", "probes", {"Run the probes": CLICK}),
    Feature("Validate", lambda p: p.validate(JUDGE), f"validate {JUDGE}",
            "validate", {"I have finished": CLICK, "Open the test": CLICK}),
    Feature("Run on a batch", lambda p: p.run_judge(JUDGE, BATCH), f"run {JUDGE} --on {BATCH}",
            "pass_rate", {"Run on": CLICK}),
    *map(queue, ("next", "similar", "flagged", "adjudication")),
    Feature("Estimate", lambda p: p.estimate(JUDGE, BATCH), f"estimate {ON_BATCH}", "pass_rate"),
    Feature("Plan", lambda p: p.plan(JUDGE, BATCH, 0.05), f"plan {ON_BATCH} --width 0.05", "planner"),
    Feature("Draw an audit", lambda p: p.audit(JUDGE, BATCH, labels=160), f"audit {ON_BATCH} --labels 160",
            "pass_rate", {"Start the audit": CLICK}),
    Feature("Gate", lambda p: p.gate(JUDGE, batch=BATCH), f"gate {ON_BATCH}"),
    Feature("Overview", lambda p: p.overview(), "overview", "scorecard"),
    Feature("Report", lambda p: p.report(JUDGE, BATCH, out="report.html"),
            f"report {ON_BATCH} --out report.html", "report"),
    *(exporting("labels", suffix) for suffix in (".csv", ".xlsx")),
    exporting("verdicts", ".jsonl"),
    exporting("traces", ".parquet"),
    prepare(lambda p: p.add_scorer("overlap", "overlap")),
    Feature("Score a batch", lambda p: p.score("overlap", BATCH), f"score overlap --batch {BATCH}",
            "scores", {"Score the batch": CLICK}),
    Feature("Scores by topic", lambda p: p.score_summary("overlap", BATCH, by="topic"),
            f"score overlap --batch {BATCH} --by topic", "scores"),
    Feature("Set up a comparison", lambda p: p.set_up_comparison(OUTPUTS, "overlap", name=PAIRS),
            "",
            "compare", {"Outputs": OUTPUTS, "Name": PAIRS, "Judge": "overlap", "Set up": CLICK}, needed=True),
    Feature("Judge the pairs", lambda p: p.run_comparison(), f"compare --name {PAIRS}",
            "compare", {"Run the judge": CLICK}),
    Feature("Comparison status", lambda p: p.plan_comparison(), f"compare --name {PAIRS} --dry-run",
            "compare"),
    Feature("Import pair labels", lambda p: p.import_pair_labels("choices.jsonl", random_sample=True),
            "pairs import choices.jsonl --random-sample",
            "pair_check", {"A table": ["choices.jsonl"], "These pairs": CLICK, "Import": CLICK}),
    Feature("Split pairs", lambda p: p.split_pairs(), "pairs split", "pair_check", {"Split": CLICK}),
    Feature("Check the pair judge", lambda p: p.check_pair_judge(on="test"), "pairs check --on test",
            "pair_check", {TABS: TEST_TAB, "Open test": CLICK}),
    Feature("Pairs to label", lambda p: p.pairs_to_label(), "", "label_pairs"),
    Feature("Leaderboard", lambda p: p.leaderboard(), "rank", "leaderboard"),
    ranking("Rank a file", "matches.jsonl"),
    ranking("Rank 10 or 100 systems", "entrants.jsonl"),
    Feature("Probe a pair judge", lambda p: p.probe(PAIRS), f"probe {PAIRS}",
            "probes", {"Judge to probe": f"{PAIRS} (pairwise)", "Run the probes": CLICK}),
    Feature("Back up", lambda p: p.backup("backup"), "backup --out backup", "upkeep", {"Take a": CLICK}),
    Feature("Delete the labelled batch", lambda p: p.delete_batch("labelled"), "delete labelled --yes",
            "upkeep", {"Batch to": "labelled", "This cannot": "labelled", "Delete for good": CLICK}),
]
# fmt: on


def usage():
    """CPU seconds and peak megabytes of this process and of those that it has waited for."""
    both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return sum(each.ru_utime + each.ru_stime for each in both), max(each.ru_maxrss for each in both) / 1024


def on_page(project, feature):
    """Returns the CPU time at which the last run of the page began."""
    from streamlit.testing.v1.element_tree import Widget

    from tests.support.pages import open_page

    start = usage()[0]
    app = open_page(project, feature.page, **{"Judge": JUDGE, "Judge to probe": f"{JUDGE} (pass/fail)"})
    for label, value in (feature.inputs or {}).items():
        if label == TABS:
            app.session_state[label] = value
            app.run(timeout=600)
            app.session_state[label] = value  # the test client does not send the open tab back
            continue
        widget = next(w for w in app.main if isinstance(w, Widget) and w.label.startswith(label))
        files = isinstance(value, list) and [(name, Path(name).read_bytes(), "text/plain") for name in value]
        widget.set_value(files or value)
        if not getattr(widget, "form_id", "") or widget.type == "button":
            start = usage()[0]
            app.run(timeout=600)
    assert not (app.exception or app.error), (feature.name, app.exception, app.error)
    while psutil.Process().children():
        time.sleep(0.1)
    return start


def step(number, interface, folder):
    feature, project, start = FEATURES[number], workbench.Project(folder), usage()[0]
    if interface == "library":
        feature.library(project)
    elif interface == "command":
        command(folder, feature.command)
    else:
        start = on_page(project, feature)
    seconds, megabytes = usage()
    return seconds - start, megabytes


def in_a_fork(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def work_through(interface, files):
    folder = files / interface
    folder.mkdir()
    os.chdir(folder)
    for file in files.glob("*.jsonl"):
        (folder / file.name).symlink_to(file)
    if interface != "command":
        warm_up(interface)
    taken = {}
    for number, feature in enumerate(FEATURES):
        if feature.name and getattr(feature, interface):
            taken[feature.name] = in_a_fork(step, number, interface, folder)
        elif feature.needed:
            in_a_fork(step, number, "library", folder)
    return taken


def warm_up(interface):
    """A notebook or a server pays for its imports once."""
    for module in ("workbench.workflows.project", "scipy.stats", "workbench.calibration.similarity"):
        import_module(module)
    if interface == "page":
        from tests.support.pages import open_page

        logging.disable(logging.WARNING)  # Streamlit warns of every run without a server
        for module in ("pandas", "plotly.graph_objects"):
            import_module(module)
        open_page(workbench.Project("empty"), "home")
    gc.freeze()  # or each fork would copy the heap at its first collection


def cells(small, large):
    miss = large[0] > MAX_GROWTH * max(small[0], 0.1) or large[1] > MAX_MEGABYTES
    return f"{small[0]:.2f} s | {large[0]:.2f} s, {large[1]:.0f} MB{' MISSED' * miss}"


def main(parent):
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        folders = [parent / str(size) for size in SIZES]
        for folder in folders:
            folder.mkdir(parents=True)
        list(pool.map(write_files, folders, SIZES))
        runs = {(way, at): pool.submit(work_through, way, at) for at in folders[::-1] for way in INTERFACES}
    print("| Feature |", " | ".join(f"{way.title()}, {size:,}" for way in INTERFACES for size in SIZES), "|")
    print("|---" * (1 + len(runs)) + "|")
    for name in filter(None, (feature.name for feature in FEATURES)):
        taken = ([runs[way, folder].result().get(name) for folder in folders] for way in INTERFACES)
        print(f"| {name} |", " | ".join(cells(*two) if two[0] else " | " for two in taken), "|")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch).resolve())
