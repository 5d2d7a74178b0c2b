"""Every kind of run, behind one face, on a mock model."""

import json

from tests.support.projects import add_labels, add_traces, assign_parts
from workbench import Trace
from workbench.core.labels import Part

MARK = "PRIVATE"  # in every trace, and in every reply
SIZE = 40
JUDGE, SCORER, COMPARISON, BATCH, MODE = "judge", "scorer", "bots", "march", "wrong"


def answers(name):
    return [Trace(f"t{i}", f"Question {i}?", f"{MARK} answer {i} of {name}.") for i in range(SIZE)]


def reply(call):
    """One that any kind can read."""
    return json.dumps({"critique": f"It says {MARK}.", "verdict": "Fail", "winner": "A", "score": 3})


class Kind:
    """`arguments` lead those of the library's `plan` and `run`, and `words` are the command's."""

    batches = (BATCH,)
    models = 1  # each has its own calls in flight

    def __init__(self, project, model):
        self.project = project
        self.model_settings = {"base_url": model.url, "max_tokens": 20}
        self.set_up()

    def set_up(self):
        traces = answers("the product")
        self.project.add_mode(MODE, "The answer is wrong.")
        add_traces(self.project, BATCH, traces)
        add_labels(self.project, MODE, {trace.id: ("pass", "fail")[i % 2] for i, trace in enumerate(traces)})
        with self.project.write() as db:
            assign_parts(db, MODE, {trace.id: self.part for trace in traces})
        self.project.add_judge(JUDGE, MODE, "openai:mock", examples=0, **self.model_settings)

    part = Part.DEV

    def plan(self, **options):
        return getattr(self.project, self.planner)(*self.arguments, **options)

    def run(self, **options):
        return getattr(self.project, self.runner)(*self.arguments, **options)


class Verdicts(Kind):
    planner, runner, arguments, calls = "plan_run", "run_judge", (JUDGE, BATCH), SIZE
    words = ("run", JUDGE, "--on", BATCH)
    readers = (("estimate", JUDGE, "--batch", BATCH), ("trend", JUDGE), ("judge", "preview", JUDGE))


class Panels(Verdicts):
    """It comes in a file, so that it needs no fit."""

    calls, models = 2 * SIZE, 2
    readers = (("estimate", JUDGE, "--batch", BATCH), ("judge", "list", "--compare"))
    fitted = 'model = "panel:weighted"'

    def set_up(self):
        super().set_up()
        lines = [f'name = "{JUDGE}"', f'mode = "{MODE}"', self.fitted]
        for name in ("first", "second"):
            lines += [
                f'[[members]]\njudge = "{name}"\nversion = 1',
                'terms = [{signal = "verdict", weight = 1, centre = 0.5, spread = 0.5}]',
                f'spec.model = "openai:{name}"\nspec.max_tokens = 20',
                f'spec.base_url = "{self.model_settings["base_url"]}"',
            ]
        self.project.import_judge("\n".join(lines).encode())


class Cascades(Panels):
    """Its cheap judge is sure only of passes, and gives none."""

    fitted = 'model = "cascade:bands"\nbands = {signal = "verdict", pass_below = 0.5, dear_share = 1}'


class AllJudges(Kind):
    planner, runner, arguments, calls = "plan_runs", "run_judges", (BATCH,), 2 * SIZE
    words = ("run", "--all", "--on", BATCH)
    readers = (("overview",),)

    def set_up(self):
        super().set_up()
        self.project.add_mode("curt", "The answer is curt.")
        self.project.add_judge("another", "curt", "openai:mock", examples=0, **self.model_settings)


class Validation(Kind):
    planner, runner, arguments, calls = "plan_validation", "validate", (JUDGE,), SIZE
    words = ("validate", JUDGE)
    readers = (("status",), ("overview",), ("gate", JUDGE))
    part = Part.TEST


class Repeats(Kind):
    planner, runner, arguments, calls = "quote_repeat", "repeat_run", (JUDGE,), 2 * SIZE
    words = ("judge", "repeat", JUDGE)
    readers = (("judge", "history", JUDGE),)


class Probes(Kind):
    planner, runner, arguments, calls = "quote_probes", "probe", (JUDGE,), 3 * SIZE
    words = ("probe", JUDGE)
    readers = (("judge", "show", JUDGE),)


class Scores(Kind):
    planner, runner, arguments, calls = "quote_scorer", "run_scorer", (SCORER, BATCH), SIZE
    words = ("score", SCORER, "--batch", BATCH)
    readers = (("scorer", "list"),)

    def set_up(self):
        add_traces(self.project, BATCH, answers("the product"))
        self.project.add_scorer(SCORER, "openai:mock", criteria="Right.", scale="1-5", **self.model_settings)


class Pairs(Kind):
    planner, runner, arguments, calls = "plan_comparison", "run_comparison", (COMPARISON,), 2 * SIZE
    words = ("compare", "--name", COMPARISON)
    readers = (("pairs", "list"),)
    batches = (f"{COMPARISON}: old", f"{COMPARISON}: new")

    def set_up(self):
        systems = {name: answers(name) for name in ("old", "new")}
        self.project.set_up_comparison(systems, "openai:mock", name=COMPARISON, **self.model_settings)


class PairProbes(Pairs):
    planner, runner, calls = "quote_probes", "probe", 5 * SIZE
    words = ("probe", COMPARISON)


KINDS = (Verdicts, Panels, Cascades, AllJudges, Validation, Repeats, Probes, Scores, Pairs, PairProbes)
