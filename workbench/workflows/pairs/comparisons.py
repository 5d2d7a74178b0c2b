"""Setting up a comparison: its systems, who meets whom, and its judge. Nothing here makes a call."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, TypeVar

from workbench.core.errors import NotFoundError, WorkbenchError
from workbench.core.hashing import digest
from workbench.core.labels import Part
from workbench.core.names import checked_name
from workbench.formats.system_outputs import Systems, read_systems
from workbench.judges.authorship import refuse_self_judging
from workbench.judges.pair_judge import PairFunction
from workbench.judges.pair_settings import revised_judge
from workbench.judges.settings import MAX_EXAMPLES
from workbench.judges.spec import JudgeSpec
from workbench.pairwise.alignment import Output
from workbench.pairwise.matches import DRAW
from workbench.pairwise.orders import Order
from workbench.pairwise.schedule import Schedule, pairings
from workbench.prompts.pairs import DEFAULT_CRITERIA
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.pairs import comparisons, pair_labels
from workbench.store.pairs.comparisons import Comparison
from workbench.workflows.pairs.comparison_outputs import joined, keep_outputs, traces_of

E = TypeVar("E", bound=StrEnum)

DEFAULT_NAME = "comparison"
MAX_PAIRS = 100_000
_USUAL_SAMPLE = 100


def set_up_comparison(
    store: Store,
    systems: Systems = (),
    model: str | PairFunction | None = None,
    *,
    name: str = DEFAULT_NAME,
    batches: Sequence[str] = (),
    baseline: str | None = None,
    schedule: str | None = None,
    sample: int | None = None,
    order: str | None = None,
    by_row_order: bool = False,
    criteria: str | None = None,
    same_meaning: bool | None = None,
    weighted: bool | None = None,
    examples: int | None = None,
    **settings: Any,
) -> Comparison:
    """Make a comparison, or add systems to one and change what is given. See `compare` for the arguments."""
    name = checked_name(name, "comparison")
    new = read_systems(systems, {batch: traces_of(store, batch) for batch in batches})
    before = next((each for each in list_comparisons(store) if each.name == name), None)
    criteria = (criteria or "").strip() or (before.criteria if before else DEFAULT_CRITERIA)
    spec = revised_judge(
        store.user, JudgeSpec.of(before.judge) if before else None, model, weighted, criteria, settings
    )
    implied = (
        "sample" if sample is not None else "baseline" if baseline else before.schedule if before else "all"
    )
    chosen: dict[str, Any] = {
        "judge": spec.model_dump(mode="json", exclude_defaults=True),
        "criteria": criteria,
        "order": _choice(Order, order or (before.order if before else "agree"), "order policy"),
        "schedule": _choice(Schedule, schedule or implied, "schedule"),
        "sample": sample if sample is not None else before.sample if before else _USUAL_SAMPLE,
        "by_row_order": by_row_order or bool(before and before.by_row_order),
    }
    if chosen["sample"] < 1:
        raise WorkbenchError("A sample needs at least one question for each pair of systems.")
    if not before:
        joined({}, new, by_row_order)  # so that files which do not join leave no project behind
        store.create()
    with store.write() as db:
        stored = comparisons.outputs_of(db, before) if before else {}
        added = joined(stored, new, chosen["by_row_order"])
        outputs = {system: stored.get(system, {}) | own for system, own in added.items()}
        writers = {each.trace.model or system for system, own in outputs.items() for each in own.values()}
        refuse_self_judging(spec, sorted(writers))
        referenced = (each.trace.references for own in outputs.values() for each in own.values())
        if spec.kind == "rule" and not any(referenced):
            raise WorkbenchError(
                "Overlap needs a reference for each question, and there are none. Use a model."
            )
        if baseline and baseline not in outputs:
            raise NotFoundError("system", baseline, outputs)
        candidates = (baseline, before and before.baseline, *outputs)
        chosen["baseline"] = next(system for system in candidates if system in outputs)
        chosen["meaning"] = _meaning(db, before, criteria, same_meaning)
        shown = _examples(
            db, before if before and before.meaning == chosen["meaning"] else None, spec, examples
        )
        comparison = comparisons.save(
            db, name, **chosen, examples=shown, fingerprint=digest([spec.fingerprint, shown], 8)
        )
        keep_outputs(db, comparison, added)
        _schedule(db, comparison, outputs)
        return comparison


def list_comparisons(store: Store) -> list[Comparison]:
    """The project's comparisons, oldest first."""
    if not store.exists:
        return []
    with store.read() as db:
        return comparisons.listed(db)


def comparison_named(store: Store, name: str | None = None) -> Comparison:
    """The comparison with this name or, without one, the project's only comparison."""
    found = {comparison.name: comparison for comparison in list_comparisons(store)}
    if name is None and len(found) != 1:
        known = (
            f"Name one of: {', '.join(map(repr, found))}." if found else "Make one with `workbench compare`."
        )
        raise WorkbenchError(f"This project has {len(found) or 'no'} comparisons. {known}")
    if name is not None and name not in found:
        raise NotFoundError("comparison", name, found)
    return found[name or next(iter(found))]


def compared_systems(store: Store, comparison: str | None = None) -> dict[str, int]:
    """How many outputs each of a comparison's systems has."""
    found = comparison_named(store, comparison)
    with store.read() as db:
        return comparisons.sizes(db, found)


def _choice(kind: type[E], value: str, words: str) -> E:
    if value not in set(kind):
        raise NotFoundError(words, value, (each.value for each in kind))
    return kind(value)


def _schedule(db: Db, comparison: Comparison, outputs: Mapping[str, Mapping[str, Output]]) -> None:
    questions, systems = next(iter(outputs.values())), len(outputs)
    opponents = systems - 1 if comparison.schedule is Schedule.BASELINE else systems * (systems - 1) // 2
    each = (
        min(len(questions), comparison.sample) if comparison.schedule is Schedule.SAMPLE else len(questions)
    )
    if opponents * each > MAX_PAIRS:
        raise WorkbenchError(
            f"That makes {opponents * each:,} pairs, and a comparison takes at most {MAX_PAIRS:,}. "
            "Compare against a baseline, or on a sample."
        )
    planned = pairings(comparison.schedule, list(outputs), questions, comparison.baseline, comparison.sample)
    answers = (
        {outputs[side][pairing.question_id].trace.answer for side in pairing[1:]} for pairing in planned
    )
    identical = (len(both) == 1 for both in answers)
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
    """The labels to show the judge: from train, with a winner that no expert disputes, reasons first."""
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
