"""Revising a judge's rules from its disagreements on train, with GEPA (Agrawal et al. 2025).

`gepa` picks the candidate to revise, and keeps those that improve. It makes no call itself.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gepa.api import optimize
from gepa.core.adapter import EvaluationBatch
from gepa.core.result import GEPAResult
from gepa.utils.stop_condition import MaxCandidateProposalsStopper

from workbench.calibration.dev_halves import DevTrace, count
from workbench.core.errors import IncompleteRunError, WorkbenchError
from workbench.core.plain import CAUSES
from workbench.core.verdicts import Cause, Outcome, Verdict
from workbench.judges import settings
from workbench.judges.candidates import Candidate
from workbench.judges.kinds import judge_for
from workbench.judges.parsing.reasoning import without_reasoning
from workbench.judges.spec import JudgeSpec
from workbench.prompts.guidance import read_rules, rules_in, with_rules
from workbench.prompts.revision import Disagreement
from workbench.reports.tuning import Reflection
from workbench.workflows.judges.examples import refuse_leaks
from workbench.workflows.judges.tuning.search import FINALISTS, Search
from workbench.workflows.judges.tuning.trials import Trials

Texts = dict[str, str]  # a candidate, as gepa has it
Fit = Callable[[JudgeSpec, Sequence[DevTrace]], JudgeSpec]
Evaluation = EvaluationBatch[tuple[DevTrace, Outcome], Outcome]
_RULES = "rules"  # its one text, with a rule on each line


def reflect(
    search: Search, trials: Trials, fitted: Fit, leader: Candidate
) -> tuple[list[Candidate], Reflection]:
    """Give the best revisions of the leader, and what became of all."""
    adapter = _Adapter(search, trials, fitted, leader.spec)
    found: GEPAResult[Outcome, int] = optimize(
        {_RULES: "\n".join(rules_in(leader.spec.template))},
        trainset=list(search.train),
        valset=list(search.ranking),
        adapter=adapter,  # type: ignore[arg-type]
        reflection_minibatch_size=len(search.train),  # on a few traces, chance would decide what is kept
        skip_perfect_score=False,  # scores are weighted, so none is known to be perfect
        stop_callbacks=[MaxCandidateProposalsStopper(search.revisions), adapter.should_stop],
        logger=adapter,
    )
    adapter.raise_if_interrupted()
    kept = sorted(range(1, len(found.candidates)), key=lambda at: -found.val_aggregate_scores[at])
    best = [
        Candidate(f"{leader.name} (revision {at})", adapter.spec_of(found.candidates[at]))
        for at in kept[:FINALISTS]
    ]
    return best, Reflection(adapter.asked, len(kept), tuple(dict.fromkeys(adapter.remarks)))


class _Adapter:
    """What `gepa.optimize` calls. Only `make_reflective_dataset` picks what the writer sees."""

    def __init__(self, search: Search, trials: Trials, fitted: Fit, leader: JudgeSpec) -> None:
        assert search.writer
        self._search, self._trials, self._fitted, self._leader = search, trials, fitted, leader
        self._writer = search.writer
        self._train_ids = {item.trace.id for item in search.train}
        self._interruption: Exception | None = None
        self._has_failed = False
        self.asked = 0
        self.remarks: list[str] = []  # why an attempt gave no revision

    def spec_of(self, texts: Texts) -> JudgeSpec:
        return self._leader.changed(template=with_rules(self._leader.template, texts[_RULES].splitlines()))

    def evaluate(self, batch: list[DevTrace], candidate: Texts, capture_traces: bool = False) -> Evaluation:
        """The scores add up to TPR + TNR, so the rarer class counts as much as the other."""
        outcomes = self._trials.judge(self._fitted(self.spec_of(candidate), batch), batch)
        judged = list(zip(batch, outcomes, strict=True))
        sizes = {label: count(batch, label) for label in Verdict}
        scores = [(outcome.verdict is item.label) / sizes[item.label] for item, outcome in judged]
        return EvaluationBatch(outcomes, scores, judged)

    def make_reflective_dataset(
        self, candidate: Texts, batch: Evaluation, _: list[str]
    ) -> Mapping[str, Sequence[Mapping[str, Any]]]:
        cases = [
            Disagreement(item.trace, item.label, item.reason, outcome.critique, item.step)
            for item, outcome in batch.trajectories or ()
            if item.trace.id in self._train_ids
            and isinstance(outcome.verdict, Verdict)
            and outcome.verdict is not item.label
        ]
        return {_RULES: [case._asdict() for case in cases]}

    def propose_new_texts(
        self, candidate: Texts, dataset: Mapping[str, Sequence[Mapping[str, Any]]], _: list[str]
    ) -> Texts:
        """gepa would swallow an error here and ask again, so a cap or a cancel is held until it stops."""
        try:
            return self._revision(candidate, [Disagreement(**case) for case in dataset[_RULES]])
        except Exception as error:
            self._interruption = error
            return {}

    def should_stop(self, gepa_state: object) -> bool:
        return self._has_failed or self._interruption is not None

    def raise_if_interrupted(self) -> None:
        if self._interruption:
            raise self._interruption

    def log(self, message: str) -> None:
        """gepa would print its progress."""

    def _revision(self, parent: Texts, cases: Sequence[Disagreement]) -> Texts:
        if not cases:
            return self._none("The judge has no disagreement on train to learn from.")
        request = self._writer.request(self.spec_of(parent), cases, self.asked)
        self.asked += 1
        reply = self._trials.ask(self._writer.endpoint, request)
        if reply.cause is Cause.ERROR:
            if self._writer.is_named or self._trials.cap.is_out_of_calls:
                raise IncompleteRunError(f"The writer could not be asked. {reply.text}")
            self._has_failed = True
            return self._none(f"The judge's model could not be asked to write. {reply.text}")
        if reply.cause not in (None, Cause.TRUNCATED):
            return self._none(f"The writer gave no reply ({CAUSES[reply.cause]}).")
        text = without_reasoning(reply.text) or ""
        if reply.cause is Cause.TRUNCATED:
            text = text.rpartition("\n")[0]  # the lines before the last are whole
        revised = {
            _RULES: "\n".join(" ".join(rule.split()) for rule in read_rules(text, self._writer.most_rules))
        }
        if revised[_RULES] in ("", parent[_RULES]):
            return self._none("A reply held no new rules.")
        judge = judge_for(self.spec_of(revised))
        try:
            settings.check(judge)
            with self._trials.store.read() as db:
                refuse_leaks(db, self._search.mode, judge.prompt_texts())
        except WorkbenchError as error:
            return self._none(f"A revision was refused. {error}")
        return revised

    def _none(self, why: str) -> Texts:
        self.remarks.append(why)
        return {}
