"""What tuning will try, on which dev traces, and the most that this can cost."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec

from workbench.calibration.dev_halves import DevTrace, Halves, count, halves, in_turn
from workbench.calibration.halving import FEWEST_TRACES, most_spent
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Mode, Part
from workbench.core.verdicts import Outcome, Verdict
from workbench.judges.candidates import Candidate, distinct, parts_held, phrasings, variations
from workbench.judges.kinds import judge_for
from workbench.judges.protocol import Call
from workbench.judges.spec import Example, JudgeSpec
from workbench.models.budget import Budget, Cap
from workbench.models.options import RunOptions
from workbench.models.prices import dollars
from workbench.prompts.examples import usable_examples
from workbench.prompts.guidance import LONGEST_RULE, with_rules
from workbench.prompts.revision import Disagreement
from workbench.reports.tuning import TuningPlan
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes, splits
from workbench.workflows.judges.dev_figures import dev_cases, dev_result, dev_rows
from workbench.workflows.judges.examples import chosen_examples
from workbench.workflows.judges.tuning.options import TuneOptions
from workbench.workflows.judges.tuning.writer import Writer, writer_for
from workbench.workflows.judges.versions import current_version, next_version, with_criteria
from workbench.workflows.runs.run import likely_cost

MOST_TRACES = 400  # in each half: more would cost much, and seldom change the choice
FEWEST_OF_A_CLASS = 5  # in each half, and from different groups
FINALISTS = 2  # of the revisions, which then race the judge that they revise
_REVISIONS = 4
_REVISION_TRACES = 48  # of train, to learn from, and of the choosing half, to rank the revisions
_EXAMPLE_COUNTS = (0, 4, 8)
_EXAMPLE_COUNTS_OF_SMALL_MODELS = (0, 2, 4)
_PRICED_TRACES = 20
_SHRINK = 0.9
_COST_MARGIN = 1.25  # a quote only guesses the tokens


@dataclass(frozen=True)
class Search:
    mode: Mode
    version: Version  # the one to beat
    dev_size: int
    choosing: Sequence[DevTrace]
    checking: Sequence[DevTrace]  # read only once the choice is made
    phrasings: Sequence[Candidate]  # the judge as it is comes first
    most_variations: int  # of the best phrasing
    held: Sequence[str]  # the parts that the traces have
    example_sets: Sequence[Sequence[Example]]
    writer: Writer | None
    train: Sequence[DevTrace]  # the only traces that the writer may see
    revisions: int  # how often it is asked, at most
    recorded: Mapping[str, Outcome]  # by trace id, of a judge that cannot run

    @property
    def current(self) -> JudgeSpec:
        return self.phrasings[0].spec

    @property
    def ranking(self) -> Sequence[DevTrace]:
        return self.choosing[:_REVISION_TRACES]

    @property
    def why_no_revisions(self) -> str:
        """Empty if there are some, or no prompt to revise."""
        if self.revisions or judge_for(self.current).shown_names is None:
            return ""
        return _obstacle(self.writer, self.train) or "The cap leaves no room for that."

    def variations_of(self, leader: Candidate) -> list[Candidate]:
        return variations(leader, self.held, self.example_sets)[: self.most_variations]


def plan_search(store: Store, judge: str, options: TuneOptions) -> tuple[Search, TuningPlan]:
    """Plan the largest search that fits the cap.

    Stored replies play no part in it, so a search that was stopped is planned alike again, and resumes.
    """
    whole, cap = _whole_search(store, judge, options), options.new_cap()
    prices = _Prices(whole, options, cap)
    calls_a_trace = len(judge_for(whole.current).endpoints)
    for search in _shrinking(whole):
        calls = round(_most_spent(search, lambda _: calls_a_trace, prices.variations))
        calls += round(_most_for_revisions(search, judging=1, writing=1))
        cost, held_back = prices.of_search(search), prices.held_back
        if search.revisions:
            held_back = max(held_back, prices.held_for_writer)
        needed = (cost or 0) * _COST_MARGIN + held_back
        has_calls = cap.calls is None or calls <= cap.calls
        if has_calls and (cap.dollars is None or needed <= cap.dollars):
            candidates = len(search.phrasings) + search.most_variations + search.revisions
            sizes = len(search.choosing), len(search.checking)
            revising = search.revisions, search.why_no_revisions
            return search, TuningPlan(candidates, *sizes, calls, cost, search != whole, *revising)
    least = f"a spending cap of {dollars(math.ceil(needed * 100) / 100)}" if has_calls else f"{calls:,} calls"
    raise WorkbenchError(
        f"The cap is too low to tune {judge!r}: the smallest search needs {least}. "
        "Nothing was spent, and the judge is unchanged."
    )


def _whole_search(store: Store, judge: str, options: TuneOptions) -> Search:
    version = current_version(store, judge)
    tuned = judge_for(next_version(store, judge).spec)  # under the present definition
    spec = tuned.spec
    with store.read() as db:
        _refuse_untunable(db, version)
        mode, rows = modes.named(db, version.mode), dev_rows(db, version)
        cases = list(zip(rows, dev_cases(db, version, [row.key for row in rows]), strict=True))
        counts = _EXAMPLE_COUNTS_OF_SMALL_MODELS if spec.provider == "hf" else _EXAMPLE_COUNTS
        example_sets = [chosen_examples(db, mode, count, ()) for count in counts]
        labelled = usable_examples(splits.labelled(db, mode, Part.TRAIN), mode.scope)
    train = in_turn([DevTrace(item.trace, item.verdict, item.trace.group, item.reason) for item in labelled])
    traces = [DevTrace(case.trace, case.label, row.cluster, case.reason) for row, case in cases]
    recorded = {case.trace.id: row.outcome for row, case in cases if row.outcome and not tuned.can_run}
    choosing, checking = (half[:MOST_TRACES] for half in _checked_halves(traces, mode))
    held = parts_held([item.trace for item in choosing])
    candidates, writer = [Candidate(f"Version {version.number}", spec)], None
    if tuned.shown_names is not None:
        candidates = distinct([*candidates, *phrasings(with_criteria(spec, mode.criteria), held)])
        writer = writer_for(store.user, spec, options)
    most_variations = max(len(variations(candidate, held, example_sets)) for candidate in candidates)
    return Search(
        mode=mode,
        version=version,
        dev_size=len(traces),
        choosing=choosing,
        checking=checking,
        phrasings=candidates,
        most_variations=most_variations,
        held=held,
        example_sets=example_sets,
        writer=writer,
        train=train[:_REVISION_TRACES],
        revisions=0 if _obstacle(writer, train) else _REVISIONS,
        recorded=recorded,
    )


def _obstacle(writer: Writer | None, train: Sequence[DevTrace]) -> str:
    """Say why no model can revise the prompt, or nothing if one can."""
    if writer is None:
        return "A small local model writes too poorly for that: name a chat model as the writer."
    if not find_spec("gepa"):
        return "That needs an extra: pip install 'judge-workbench[tune]'."
    if not all(count(train, label) for label in Verdict):
        return "That needs both failures and passes in train."
    return ""


def _refuse_untunable(db: Db, version: Version) -> None:
    judge = judge_for(version.spec)
    if judge.spec.members:
        raise WorkbenchError(
            f"{version.judge!r} is a {judge.kind}, which was fitted on dev when it was added. "
            "Tune its members, and then add it again."
        )
    if judge.shown_names is None and not dev_result(db, version).has_threshold:
        raise WorkbenchError(
            f"{version.judge!r} is a {judge.kind} judge, which has no prompt or threshold to tune."
        )


def _checked_halves(traces: Sequence[DevTrace], mode: Mode) -> Halves:
    both = halves(traces)
    if not all(map(_has_enough, both)):
        failures = sum(item.label is Verdict.FAIL for item in traces)
        raise WorkbenchError(
            f"There are too few dev labels to tune on: {mode.name!r} has {failures:,} Fail and "
            f"{len(traces) - failures:,} Pass in dev. Tuning needs at least {2 * FEWEST_OF_A_CLASS} of each, "
            "from different groups, and only 50 or more of each can show a modest gain. "
            "Label more traces, and split them. The judge is unchanged."
        )
    return both


def _has_enough(half: Sequence[DevTrace]) -> bool:
    groups = ({item.group for item in half if item.label is label} for label in Verdict)
    return min(map(len, groups)) >= FEWEST_OF_A_CLASS


def _shrinking(whole: Search) -> Iterator[Search]:
    """The whole search, and then ever smaller ones, down to two candidates on a few traces."""
    yield whole
    share = 1.0
    while math.sqrt(share) * MOST_TRACES > FEWEST_TRACES:
        share *= _SHRINK
        # The check shrinks more slowly: it takes few of the calls, and no gain is kept without it.
        choosing, checking = _first(whole.choosing, share), _first(whole.checking, math.sqrt(share))
        if _has_enough(choosing) and _has_enough(checking):
            yield replace(
                whole,
                choosing=choosing,
                checking=checking,
                phrasings=whole.phrasings[: max(2, round(share * len(whole.phrasings)))],
                most_variations=int(share * whole.most_variations),
                train=_first(whole.train, share),
                revisions=int(share * whole.revisions),
            )


def _first(traces: Sequence[DevTrace], share: float) -> Sequence[DevTrace]:
    return traces[: max(FEWEST_TRACES, round(share * len(traces)))]


class _Prices:
    """What one call of each candidate is likely to cost."""

    def __init__(self, whole: Search, options: RunOptions, cap: Cap) -> None:
        self.variations = {candidate.name: whole.variations_of(candidate) for candidate in whole.phrasings}
        self.held_back = 0.0  # the most for one call, which a cap must have room for until the last
        self._prices: dict[str, float | None] = {}
        budgets = {each: Budget(each, options, cap) for each in judge_for(whole.current).endpoints}
        sample = [item.trace for item in whole.choosing[:_PRICED_TRACES]]
        for phrasing in whole.phrasings:
            for candidate in (phrasing, *self.variations[phrasing.name]):
                judge = judge_for(candidate.spec)
                calls = [call for trace in sample for call in judge.calls(trace, ())]
                cost = likely_cost(calls, options, judge.reply_bytes)
                self._prices[candidate.name] = cost and cost / len(sample)
                holds = (budgets[call.endpoint].most_for(call.request) for call in calls)
                self.held_back = max([self.held_back, *holds])
        self.held_for_writer = self._revised = 0.0
        self._writing: float | None = 0.0
        if whole.writer and whole.revisions:
            self._price_revisions(whole, whole.writer, options, cap)

    def of_search(self, search: Search) -> float | None:
        if None in self._prices.values() or (search.revisions and self._writing is None):
            return None
        revising = _most_for_revisions(search, self._revised, self._writing or 0)
        return _most_spent(search, self._of, self.variations) + revising

    def _of(self, candidate: Candidate) -> float:
        return self._prices[candidate.name] or 0.0

    def _price_revisions(self, whole: Search, writer: Writer, options: RunOptions, cap: Cap) -> None:
        """As if the dearest candidate led, and got as many and as long rules as it can."""
        spec, rules = whole.current, ["x" * LONGEST_RULE] * writer.most_rules
        judge = judge_for(spec.changed(template=with_rules(spec.template, rules)))
        sample = whole.choosing[:_PRICED_TRACES]
        calls = [call for item in sample for call in judge.calls(item.trace, ())]
        with_all_rules = (likely_cost(calls, options, judge.reply_bytes) or 0) / len(sample)
        dearest = max(price or 0 for price in self._prices.values())
        self._revised = dearest + with_all_rules - self._of(whole.phrasings[0])
        cases = [Disagreement(item.trace, item.label, item.reason, "") for item in whole.train]
        request = writer.request(judge.spec, cases)
        self._writing = likely_cost([Call(writer.endpoint, request)], options, 2 * len("".join(rules)))
        self.held_for_writer = Budget(writer.endpoint, options, cap).most_for(request)


def _most_for_revisions(search: Search, judging: float, writing: float) -> float:
    """The leader judges train. Each revision judges that and the ranking traces, and finalists the rest."""
    if not search.revisions:
        return 0
    train, ranking = len(search.train), len(search.ranking)
    judged = train + search.revisions * (train + ranking) + FINALISTS * (len(search.choosing) - ranking)
    return judged * judging + search.revisions * writing


def _most_spent(
    search: Search, price: Callable[[Candidate], float], varied: Mapping[str, Sequence[Candidate]]
) -> float:
    """What the race of phrasings, that of the best one's variations, and the check come to at most."""
    choosing, checking = len(search.choosing), len(search.checking)

    def after(leader: Candidate) -> float:
        prices = list(map(price, varied[leader.name][: search.most_variations]))
        second_race = most_spent([0, *prices], choosing)  # the leader has judged all of these traces
        return second_race + checking * max([price(leader), *prices])

    first_race = most_spent(list(map(price, search.phrasings)), choosing)
    if len(search.phrasings) == 1:  # another threshold reads the same replies
        return first_race + checking * price(search.phrasings[0])
    return first_race + max(map(after, search.phrasings)) + checking * price(search.phrasings[0])
