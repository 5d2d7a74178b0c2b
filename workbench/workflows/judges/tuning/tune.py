"""Tuning a judge: race candidates on one half of dev, and keep the winner if the other half bears it out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Unpack

from workbench.calibration.confusion import Confusion, confusion
from workbench.calibration.dev_halves import DevTrace
from workbench.calibration.gain import paired_gain, rates_sum
from workbench.calibration.halving import race
from workbench.calibration.threshold import Costs, cheapest
from workbench.core.errors import IncompleteRunError
from workbench.core.estimate import Undefined
from workbench.core.labels import Part
from workbench.core.verdicts import Outcome
from workbench.judges import settings
from workbench.judges.candidates import Candidate
from workbench.judges.description import described, line_diff
from workbench.judges.kinds import judge_for
from workbench.judges.spec import JudgeSpec
from workbench.judges.thresholds import Threshold
from workbench.models.providers.errors import NO_LOGPROBS
from workbench.reports.tuning import Check, Reflection, Step, Tuning, TuningPlan
from workbench.store.db.database import Store
from workbench.store.judges.judge_versions import Version
from workbench.workflows.judges.examples import refuse_leaks
from workbench.workflows.judges.thresholds import threshold_curve
from workbench.workflows.judges.tuning.options import TuneKeywords, TuneOptions
from workbench.workflows.judges.tuning.planning import Search, plan_search
from workbench.workflows.judges.tuning.trials import Trials
from workbench.workflows.judges.versions import next_version, save_draft
from workbench.workflows.runs.judging import Progress
from workbench.workflows.runs.run import read_stored_replies
from workbench.workflows.runs.running import work_on_part


def tune_judge(
    store: Store,
    judge: str,
    *,
    progress: Progress | None = None,
    on_step: Callable[[Tuning], None] | None = None,
    **options: Unpack[TuneKeywords],
) -> Tuning:
    """Search for a better version of a judge on dev, and save it as a draft if it is clearly better.

    It tries phrasings, examples from train, the parts of a trace to show, and the threshold; for scores,
    only the threshold. One half of dev chooses, and the other measures the gain. `max_calls` and `max_cost`
    are never passed: a smaller search is planned to fit them. After a stop, the same call resumes from the
    stored replies. `on_step` is given the result so far whenever a candidate has been scored.

    With the `tune` extra, the `writer` model, by default the judge's own, also writes rules for the prompt
    from the disagreements on train.
    """
    chosen = TuneOptions(**options)
    search, plan = plan_search(store, judge, chosen)
    trials = Trials(store, chosen, chosen.new_cap(), progress, plan.calls)
    trials.remember(search.current, search.recorded)
    tuner = Tuner(search, trials, on_step)
    try:
        best = tuner.choose()
        if best.spec == search.current:
            return tuner.result()
        check = tuner.check(best)
    except IncompleteRunError as error:
        return replace(tuner.result(), stopped=str(error))
    diff = line_diff(described(search.current), described(best.spec))
    result = replace(tuner.result(), check=check, diff=diff)
    if check.gain.low <= 0:
        return result
    if JudgeSpec.of(next_version(store, judge).spec) != search.current:
        return replace(result, stopped="The judge or its definition was changed during the search.")
    version = _save(store, search, best.spec)
    return replace(result, improved=True, version=version.number, fingerprint=version.fingerprint)


def quote_tuning(store: Store, judge: str, **options: Unpack[TuneKeywords]) -> TuningPlan:
    """Say what `tune_judge` would try, and the most calls that it would make. It makes none."""
    return plan_search(store, judge, TuneOptions(**options))[1]


class Tuner:
    """One search under way. Only `check` reads the checking half."""

    def __init__(self, search: Search, trials: Trials, on_step: Callable[[Tuning], None] | None) -> None:
        self.search, self.trials, self._on_step = search, trials, on_step
        self._steps: list[Step] = []
        self._lacks_probabilities = False
        self._reflection = Reflection(skipped=search.why_no_revisions)

    def choose(self) -> Candidate:
        leader = self.best_of(self.search.phrasings)
        leader = self.best_of([leader, *self.search.variations_of(leader)])
        leader = self._revised(leader)
        return Candidate(leader.name, self.fitted(leader.spec, self.search.choosing))

    def best_of(self, candidates: Sequence[Candidate]) -> Candidate:
        return race(candidates, len(self.search.choosing), self._score)

    def fitted(self, spec: JudgeSpec, traces: Sequence[DevTrace]) -> JudgeSpec:
        """The judge with the threshold that gives the highest TPR + TNR, if that beats its own."""
        outcomes = self.trials.judge(spec, traces)
        judged = [(item.label, outcome) for item, outcome in zip(traces, outcomes, strict=True)]
        setting, curve = threshold_curve(spec, judged)
        if isinstance(curve, Undefined):
            return spec
        refitted = Threshold(setting, cheapest(curve, Costs()).threshold).set_in(spec)
        return max(spec, refitted, key=lambda each: rates_sum(traces, self.trials.judge(each, traces)))

    def check(self, best: Candidate) -> Check:
        traces = self.search.checking
        old, new = (self.trials.judge(spec, traces) for spec in (self.search.current, best.spec))
        return Check(best.name, _counts(traces, old), _counts(traces, new), paired_gain(traces, old, new))

    def result(self) -> Tuning:
        search, trials, version = self.search, self.trials, self.search.version
        return Tuning(
            judge=version.judge,
            scope=search.mode.scope,
            old_version=version.number,
            version=version.number,
            fingerprint=version.fingerprint,
            candidates=trials.candidates_tried,
            calls=trials.calls,
            new_calls=trials.cap.attempts,
            exhaustive_calls=trials.candidates_tried * search.dev_size,
            cost=trials.cost,
            steps=tuple(self._steps),
            reflection=self._reflection,
        )

    def _revised(self, leader: Candidate) -> Candidate:
        if not self.search.revisions:
            return leader
        from workbench.workflows.judges.tuning.reflection import reflect  # it needs an extra

        revisions, self._reflection = reflect(self.search, self.trials, self.fitted, leader)
        return self.best_of([leader, *revisions]) if revisions else leader

    def _score(self, candidate: Candidate, size: int) -> float:
        """TPR + TNR on the first traces of the choosing half. 0 for what the server cannot answer."""
        spec, traces = candidate.spec, self.search.choosing[:size]
        is_optional = spec.answers == "probability" and self.search.current.answers != "probability"
        if is_optional and self._lacks_probabilities:
            return 0.0
        try:
            score = rates_sum(traces, self.trials.judge(self.fitted(spec, traces), traces))
        except IncompleteRunError as error:
            if not (is_optional and NO_LOGPROBS in str(error)):
                raise
            self._lacks_probabilities = True
            return 0.0
        self._steps.append(Step(candidate.name, size, score, self.trials.calls))
        if self._on_step:
            self._on_step(self.result())
        return score


def _counts(traces: Sequence[DevTrace], outcomes: Sequence[Outcome]) -> Confusion:
    pairs = zip(traces, outcomes, strict=True)
    return confusion((item.label, outcome.verdict, item.group) for item, outcome in pairs)


def _save(store: Store, search: Search, spec: JudgeSpec) -> Version:
    """Make the winner the current version, with the dev results that the search has paid for."""
    winner = judge_for(spec)
    settings.check(winner)
    with store.read() as db:
        refuse_leaks(db, search.mode, winner.prompt_texts())
    version = save_draft(store, search.version.judge, search.mode, spec)
    if winner.can_run:
        for stored in (search.version, version):
            read_stored_replies(work_on_part(store, stored, Part.DEV))
    return version
