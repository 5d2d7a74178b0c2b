"""Tuning a judge: race candidates on one half of dev, and keep the winner if the other half bears it out."""

from collections import Counter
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
from workbench.core.plain import causes_in_words
from workbench.core.verdicts import NoVerdict, Outcome
from workbench.judges.candidates import Candidate
from workbench.judges.description import described, line_diff
from workbench.judges.kinds import judge_for
from workbench.judges.spec import JudgeSpec
from workbench.judges.thresholds import Threshold
from workbench.models.budget import Cap
from workbench.models.providers.errors import NO_LOGPROBS
from workbench.reports.tuning import Check, Reflection, Step, Tuning, TuningPlan
from workbench.store.db.database import Store
from workbench.workflows.judges.releasing import release_state
from workbench.workflows.judges.thresholds import threshold_curve
from workbench.workflows.judges.tuning.options import TuneKeywords, TuneOptions
from workbench.workflows.judges.tuning.planning import plan_search
from workbench.workflows.judges.tuning.saving import save_winner, why_outdated
from workbench.workflows.judges.tuning.search import Search
from workbench.workflows.judges.tuning.trials import FailedCallsError, Trials
from workbench.workflows.runs.judging import Progress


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
    are never passed: a smaller search is planned to fit them. With neither, a hosted judge whose price is
    known spends at most $10. After a stop, the same call resumes from the stored replies. `on_step` is given
    the result so far whenever a candidate has been scored.

    With the `tune` extra, the `writer` model, by default the judge's own, also writes rules for the prompt
    from the disagreements on train, up to `revisions` times.
    """
    chosen = TuneOptions(**options)
    search, plan = plan_search(store, judge, chosen)
    trials = Trials(store, chosen, Cap(plan.max_cost, chosen.max_calls), progress, plan.calls)
    trials.remember(search.current, search.recorded)
    tuner = Tuner(search, trials, on_step)
    try:
        best = tuner.choose()
        if best.spec == search.current:
            return tuner.result()
        check = tuner.check(best)
        # Once the gain is measured, the other half may steady the threshold too.
        winner = tuner.fitted(best.spec, [*search.choosing, *search.checking])
    except IncompleteRunError as error:
        return replace(tuner.result(), stopped=str(error))
    diff = line_diff(described(search.current), described(winner))
    result = replace(tuner.result(), check=check, diff=diff)
    if check.gain.low <= 0:
        return result
    outdated = why_outdated(store, search, winner)
    if outdated:
        return replace(result, stopped=outdated)
    version = save_winner(store, search, winner)
    released = release_state(store, judge).released
    return replace(
        result,
        improved=True,
        version=version.number,
        fingerprint=version.fingerprint,
        released=released.number if released else None,
    )


def quote_tuning(store: Store, judge: str, **options: Unpack[TuneKeywords]) -> TuningPlan:
    """Say what `tune_judge` would try, and the most calls that it would make. It makes none."""
    return plan_search(store, judge, TuneOptions(**options))[1]


class Tuner:
    """One search under way. Nothing reads the checking half before `check`."""

    def __init__(self, search: Search, trials: Trials, on_step: Callable[[Tuning], None] | None) -> None:
        self.search, self.trials, self._on_step = search, trials, on_step
        self._steps: list[Step] = []
        self._has_probabilities = search.current.answers == "probability"  # as far as is known yet
        self._why_no_probabilities = ""
        self._reflection = Reflection(skipped=search.why_no_revisions)

    def choose(self) -> Candidate:
        leader = race(self.search.phrasings, len(self.search.choosing), self._score)
        leader = self._challenged(leader, self.search.variations_of(leader))
        self._stop_without_verdicts(leader)
        leader = self._revised(leader)
        return Candidate(leader.name, self.fitted(leader.spec, self.search.choosing))

    def _challenged(self, leader: Candidate, others: Sequence[Candidate]) -> Candidate:
        return race([leader, *others], len(self.search.choosing), self._score, keep_first=True)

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
            why_no_probabilities=self._why_no_probabilities,
        )

    def _stop_without_verdicts(self, leader: Candidate) -> None:
        verdicts = [outcome.verdict for outcome in self.trials.judge(leader.spec, self.search.choosing)]
        causes = Counter(verdict.cause for verdict in verdicts if isinstance(verdict, NoVerdict))
        # Imported scores get their verdicts only from the threshold.
        if causes.total() == len(verdicts) and judge_for(leader.spec).can_run:
            raise IncompleteRunError(f"Even the best candidate gave no verdict: {causes_in_words(causes)}.")

    def _revised(self, leader: Candidate) -> Candidate:
        if not self.search.revisions:
            return leader
        from workbench.workflows.judges.tuning.reflection import reflect  # it needs an extra

        revisions, self._reflection = reflect(self.search, self.trials, self.fitted, leader)
        return self._challenged(leader, revisions) if revisions else leader

    def _score(self, candidate: Candidate, size: int) -> float:
        """TPR + TNR on the first traces of the choosing half. 0 for what the server cannot answer."""
        spec, traces = candidate.spec, self.search.choosing[:size]
        is_in_doubt = spec.answers == "probability" and not self._has_probabilities
        if is_in_doubt and self._why_no_probabilities:
            return 0.0
        try:
            score = rates_sum(traces, self.trials.judge(self.fitted(spec, traces), traces))
        except IncompleteRunError as error:
            is_refusal = isinstance(error, FailedCallsError) or NO_LOGPROBS in str(error)
            if not (is_in_doubt and is_refusal):
                raise
            self._why_no_probabilities = str(error)
            return 0.0
        self._has_probabilities |= is_in_doubt
        self._steps.append(Step(candidate.name, size, score, self.trials.calls))
        if self._on_step:
            self._on_step(self.result())
        return score


def _counts(traces: Sequence[DevTrace], outcomes: Sequence[Outcome]) -> Confusion:
    pairs = zip(traces, outcomes, strict=True)
    return confusion((item.label, outcome.verdict, item.group) for item, outcome in pairs)
