"""The largest search that fits the caps, and the most that it can cost."""

import math
from collections.abc import Callable, Mapping, Sequence

from workbench.calibration.halving import most_spent
from workbench.core.errors import WorkbenchError
from workbench.judges.candidates import Candidate
from workbench.judges.kinds import judge_for
from workbench.judges.protocol import Call
from workbench.models.budget import Budget, Cap
from workbench.models.options import RunOptions
from workbench.models.prices import dollars, price_of
from workbench.prompts.guidance import LONGEST_RULE, with_rules
from workbench.prompts.revision import Disagreement
from workbench.reports.tuning import TuningPlan
from workbench.store.db.database import Store
from workbench.workflows.judges.tuning.options import TuneOptions
from workbench.workflows.judges.tuning.search import FINALISTS, Search, shrinking, whole_search
from workbench.workflows.judges.tuning.writer import Writer
from workbench.workflows.runs.run import likely_cost

DEFAULT_MAX_COST = 10.0  # dollars, where no cap is set: a search makes many times the calls of a run on dev
_PRICED_TRACES = 20
_COST_MARGIN = 1.25  # a quote only guesses the tokens


def plan_search(store: Store, judge: str, options: TuneOptions) -> tuple[Search, TuningPlan]:
    """Plan the largest search that fits the caps.

    Stored replies play no part in it, so a search that was stopped is planned alike again, and resumes.
    """
    whole = whole_search(store, judge, options)
    cap = Cap(_spending_cap(whole, options), options.max_calls)
    prices = _Prices(whole, options, cap)
    calls_a_trace = len(judge_for(whole.current).endpoints)
    for search in shrinking(whole):
        calls = round(_most_spent(search, lambda _: calls_a_trace, prices.variations))
        calls += round(_most_for_revisions(search, judging=1, writing=1))
        needed = prices.cap_for(search)
        has_calls = cap.calls is None or calls <= cap.calls
        if has_calls and (cap.dollars is None or needed <= cap.dollars):
            return search, TuningPlan(
                candidates=len(search.phrasings) + search.most_variations + search.revisions,
                choosing=len(search.choosing),
                checking=len(search.checking),
                calls=calls,
                cost=prices.of_search(search),
                max_cost=cap.dollars,
                is_reduced=search is not whole,
                whole_cost=prices.of_search(whole),
                revisions=search.revisions,
                why_no_revisions=search.why_no_revisions,
            )
    given, least = f"{cap.calls or 0:,} calls", f"{calls:,} calls"
    if has_calls:
        given, least = dollars(cap.dollars), f"a spending cap of {dollars(math.ceil(needed * 100) / 100)}"
    raise WorkbenchError(
        f"The cap is too low to tune {judge!r}: it is {given}, and the smallest search needs {least}. "
        "Nothing was spent, and the judge is unchanged."
    )


def _spending_cap(search: Search, options: TuneOptions) -> float | None:
    """The default applies only to a hosted judge whose price is known, and any cap of the user's lifts it."""
    if options.max_cost is not None or options.max_calls is not None:
        return options.max_cost
    endpoint = search.current.endpoint
    if endpoint and endpoint.provider != "hf" and price_of(endpoint, options):
        return DEFAULT_MAX_COST
    return None


class _Prices:
    """What one call of each candidate is likely to cost."""

    def __init__(self, whole: Search, options: RunOptions, cap: Cap) -> None:
        self.variations = {candidate.name: whole.variations_of(candidate) for candidate in whole.phrasings}
        self._held = 0.0  # the most for one call, which a cap must have room for until the last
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
                self._held = max([self._held, *holds])
        self._held_for_writer = self._revised = 0.0
        self._writing: float | None = 0.0
        if whole.writer and whole.revisions:
            self._price_revisions(whole, whole.writer, options, cap)

    def of_search(self, search: Search) -> float | None:
        if None in self._prices.values() or (search.revisions and self._writing is None):
            return None
        revising = _most_for_revisions(search, self._revised, self._writing or 0)
        return _most_spent(search, self._of, self.variations) + revising

    def cap_for(self, search: Search) -> float:
        """The lowest spending cap under which the search is likely to finish."""
        held = max(self._held, self._held_for_writer) if search.revisions else self._held
        return (self.of_search(search) or 0) * _COST_MARGIN + held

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
        self._held_for_writer = Budget(writer.endpoint, options, cap).most_for(request)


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
