"""Setting up a comparison: its systems, who meets whom, and its judge. Nothing here makes a call."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import TypeVar, Unpack

from workbench.core.errors import NotFoundError, WorkbenchError
from workbench.core.hashing import digest
from workbench.core.keywords import only
from workbench.core.labels import Part
from workbench.core.names import checked_name
from workbench.formats.system_outputs import Systems, files_of, read_systems
from workbench.judges.authorship import refuse_self_judging
from workbench.judges.functions import PairFunction
from workbench.judges.kinds import pair_judge_for
from workbench.judges.pair_settings import revised_judge
from workbench.judges.protocol import PairJudge
from workbench.judges.spec import MAX_EXAMPLES, JudgeSpec, ModelSettings
from workbench.pairwise.alignment import Output
from workbench.pairwise.matches import DRAW
from workbench.pairwise.orders import Order
from workbench.pairwise.schedule import Schedule, pairings
from workbench.prompts.pairs import DEFAULT_CRITERIA
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.pairs import comparisons, pair_labels
from workbench.store.pairs.comparisons import Comparison
from workbench.workflows.data.intake.staging import readable_path
from workbench.workflows.pairs.comparison_outputs import imported_outputs, joined, keep_outputs
from workbench.workflows.pairs.listing import compared_systems, list_comparisons

E = TypeVar("E", bound=StrEnum)

DEFAULT_NAME = "comparison"
MAX_PAIRS = 100_000


class ComparisonSettings(ModelSettings, total=False):
    name: str
    batches: Sequence[str | tuple[str, str]] | Mapping[str, str]
    baseline: str | None
    schedule: str | None
    sample: int | None
    order: str | None
    by_row_order: bool
    criteria: str | None
    same_meaning: bool | None
    weighted: bool | None
    examples: int | None


# What a new comparison's settings start from.
_NEW = Comparison(
    id=0,
    name=DEFAULT_NAME,
    revision=0,
    judge={},
    fingerprint="",
    examples=(),
    criteria=DEFAULT_CRITERIA,
    meaning="",
    order=Order.AGREE,
    schedule=Schedule.ALL,
    baseline="",
    sample=100,
    by_row_order=False,
)


def set_up_comparison(
    store: Store,
    systems: Systems = (),
    model: str | PairFunction | None = None,
    **settings: Unpack[ComparisonSettings],
) -> Comparison:
    """Make a comparison, or add systems to one and change what is given. See `compare` for the arguments."""
    name = checked_name(settings.get("name", DEFAULT_NAME), "comparison")
    for file in files_of(systems):
        readable_path(store, file)
    batches = settings.get("batches", ())
    named_batches = batches.items() if isinstance(batches, Mapping) else dict.fromkeys(batches)
    new = read_systems(systems, [imported_outputs(store, batch) for batch in named_batches])
    previous = _named(list_comparisons(store), name)
    chosen = _with_changes(previous or _NEW, settings)
    spec = revised_judge(
        store.user,
        JudgeSpec.of(previous.judge) if previous else None,
        model,
        settings.get("weighted"),
        chosen.criteria,
        only(ModelSettings, settings),
    )
    judge = spec.model_dump(mode="json", exclude_defaults=True)
    if previous and not new and _changes_nothing(store, previous, replace(chosen, judge=judge), settings):
        return previous  # joining and scheduling again would read every output
    if not previous:
        joined({}, new, chosen.by_row_order)  # so that files which do not join leave no project behind
        store.create()
    with store.write() as db:
        previous = _named(comparisons.listed(db), name)  # another process may have made it meanwhile
        stored = comparisons.outputs_of(db, previous) if previous else {}
        added = joined(stored, new, chosen.by_row_order)
        outputs = {system: stored.get(system, {}) | more for system, more in added.items()}
        _check_outputs(pair_judge_for(spec), outputs)
        meaning = _meaning(db, previous, chosen.criteria, settings.get("same_meaning"))
        labelled = previous if previous and previous.meaning == meaning else None
        examples = _examples(db, labelled, spec, settings.get("examples"))
        comparison = comparisons.save(
            db,
            name,
            judge=judge,
            fingerprint=digest([spec.fingerprint, examples], 8),
            examples=examples,
            criteria=chosen.criteria,
            meaning=meaning,
            order=chosen.order,
            schedule=chosen.schedule,
            baseline=_baseline(settings.get("baseline"), chosen.baseline, list(outputs)),
            sample=chosen.sample,
            by_row_order=chosen.by_row_order,
        )
        keep_outputs(db, comparison, added)
        _schedule(db, comparison, outputs)
        return comparison


def _named(stored: Sequence[Comparison], name: str) -> Comparison | None:
    return next((comparison for comparison in stored if comparison.name == name), None)


def _with_changes(previous: Comparison, settings: ComparisonSettings) -> Comparison:
    sample = settings.get("sample")
    if sample is not None and sample < 1:
        raise WorkbenchError("A sample needs at least one question for each pair of systems.")
    schedule = settings.get("schedule") or _default_schedule(sample, settings.get("baseline"), previous)
    return replace(
        previous,
        criteria=(settings.get("criteria") or "").strip() or previous.criteria,
        order=_choice(Order, settings.get("order") or previous.order, "order policy"),
        schedule=_choice(Schedule, schedule, "schedule"),
        sample=sample or previous.sample,
        by_row_order=settings.get("by_row_order", False) or previous.by_row_order,
    )


def _changes_nothing(
    store: Store, previous: Comparison, chosen: Comparison, settings: ComparisonSettings
) -> bool:
    if chosen != previous or settings.get("baseline") or settings.get("examples") is not None:
        return False
    systems = compared_systems(store, previous.name)  # a deletion may have taken some
    return len(systems) > 1 and previous.baseline in systems


def _default_schedule(sample: int | None, baseline: str | None, previous: Comparison) -> Schedule:
    if sample is not None:
        return Schedule.SAMPLE
    if baseline:
        return Schedule.BASELINE
    return previous.schedule


def _baseline(given: str | None, previous: str, systems: Sequence[str]) -> str:
    if given and given not in systems:
        raise NotFoundError("system", given, systems)
    if given:
        return given
    return previous if previous in systems else systems[0]


def _check_outputs(judge: PairJudge, outputs: Mapping[str, Mapping[str, Output]]) -> None:
    traces = [(system, output.trace) for system in outputs for output in outputs[system].values()]
    refuse_self_judging(judge, (trace.model or system for system, trace in traces))
    if judge.needs_references and not any(trace.references for _, trace in traces):
        raise WorkbenchError("Overlap needs a reference for each question, and there are none. Use a model.")


def _choice(kind: type[E], value: str, words: str) -> E:
    if value not in set(kind):
        raise NotFoundError(words, value, (choice.value for choice in kind))
    return kind(value)


def _schedule(db: Db, comparison: Comparison, outputs: Mapping[str, Mapping[str, Output]]) -> None:
    questions, systems = next(iter(outputs.values())), len(outputs)
    opponents, asked = math.comb(systems, 2), len(questions)
    if comparison.schedule is Schedule.BASELINE:
        opponents = systems - 1
    if comparison.schedule is Schedule.SAMPLE:
        asked = min(asked, comparison.sample)
    if opponents * asked > MAX_PAIRS:
        raise WorkbenchError(
            f"That makes {opponents * asked:,} pairs, and a comparison takes at most {MAX_PAIRS:,}. "
            "Compare against a baseline, or on a sample."
        )
    planned = pairings(comparison.schedule, list(outputs), questions, comparison.baseline, comparison.sample)
    identical = (
        outputs[a][question].trace.answer == outputs[b][question].trace.answer for question, a, b in planned
    )
    comparisons.schedule(db, comparison, zip(planned, identical, strict=True))


def _meaning(db: Db, before: Comparison | None, criteria: str, same_meaning: bool | None) -> str:
    if before and (same_meaning or criteria == before.criteria):
        return before.meaning
    if before and same_meaning is None and pair_labels.labelled_pairs(db, before):
        raise WorkbenchError(
            "Experts labelled pairs under the present criteria. Say whether the new words mean the same, "
            "which keeps the labels (--same-meaning), or need new labels (--new-meaning)."
        )
    return criteria


def _examples(db: Db, before: Comparison | None, spec: JudgeSpec, count: int | None) -> list[int]:
    """Pick labels to show the judge: from train, with a winner that no expert disputes, reasons first."""
    if count is None:
        return list(before.examples) if before and spec.endpoint else []
    if not 0 <= count <= MAX_EXAMPLES or (count and not spec.endpoint):
        raise WorkbenchError(f"Only a model takes examples, and at most {MAX_EXAMPLES}.")
    train = pair_labels.labelled(db, before, Part.TRAIN) if before else []
    clear = [
        max(votes, key=lambda vote: bool(vote.reason))
        for _, votes in train
        if len({vote.score_a for vote in votes}) == 1 and votes[0].score_a != DRAW
    ]
    if count and not clear:
        raise WorkbenchError("No train pair has a clear winner to show. Label some pairs, and split them.")
    return [vote.id for vote in sorted(clear, key=lambda vote: not vote.reason)[:count]]
