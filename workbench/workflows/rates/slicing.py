"""A batch's pass rate by date, by system or by a metadata field."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import date, timedelta

from workbench.calibration.observed import SAMPLE
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.slices import Slices, slice_rate
from workbench.calibration.validation import Validation
from workbench.core.errors import NotFoundError
from workbench.core.estimate import Estimate
from workbench.core.traces import Trace
from workbench.store.data import batches, scopes
from workbench.store.data.scopes import Scope
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.store.rates import audit_slices, samples
from workbench.workflows.judges.releasing import version_for_batch
from workbench.workflows.rates.estimating import pass_rate_of

SLICE_SAMPLE = 5000
MOST_SLICES = 12
MOST_DATES = 31
FEWEST_A_PERIOD = 30  # traces on average; with fewer, the intervals span most of the scale
DATE, SYSTEM = "date", "system"
NONE, OTHERS = "(none)", "(all others)"
_PERIODS: Sequence[Callable[[date], str]] = (
    date.isoformat,
    lambda day: f"Week of {day - timedelta(day.weekday())}",
    lambda day: day.isoformat()[:7],
    lambda day: day.isoformat()[:4],
)


def slice_fields(store: Store, batch: str) -> list[str]:
    """List the fields that the batch can be sliced by: those whose values vary and repeat."""
    with store.read() as db:
        sample = scopes.sample(db, Scope.of_batch(batches.named(db, batch)), SAMPLE)
    values = {name: {_value(trace, name) for trace in sample} for name in _fields(sample)}
    return [
        name
        for name, seen in values.items()
        if len(seen) > 1 and (name == DATE or 2 * len(seen) <= len(sample))
    ]


def slices(store: Store, judge: str, batch: str, by: str) -> Slices:
    """Give pass rates by "date", "system" or a metadata field, from a fixed sample of a large batch."""
    with store.read() as db:
        named = batches.named(db, batch)
        version = version_for_batch(db, judge, named)
        return slices_of(db, version, pass_rate_of(db, version, named), [by])[0]


def slices_of(db: Db, version: Version, whole: PassRate, fields: Sequence[str]) -> list[Slices]:
    """Slice the batch whose pass rate is `whole` by each of the fields.

    A judge can be weaker in one slice, so each rate rests on the slice's own test labels or audit draws.
    """
    mode, batch = modes.named(db, version.mode), batches.named(db, whole.batch)
    sample = samples.with_verdicts(db, mode, version, batch, SLICE_SAMPLE) if fields else []
    traces, by_field = [sampled.trace for sampled in sample], []
    for by in fields:
        slice_of = _slicer(traces, by)
        members = defaultdict(list)
        for sampled in sample:
            members[slice_of(sampled.trace)].append(sampled)
        tests, audited = {}, {}
        if isinstance(whole.trusted_correction, Estimate) and _rests_on_stored_verdicts(whole):
            tests = samples.validation_by_slice(db, mode, version, slice_of)
        if whole.audit and whole.headline == "audited":
            audited = audit_slices.by_slice(db, mode, batch, whole.audit.quoted.look, traces, slice_of)
        in_order = sorted(members)
        if not _is_dated(traces, by):
            in_order.sort(key=lambda name: -len(members[name]))
        in_order.sort(key=lambda name: name in (NONE, OTHERS))
        rates = [
            slice_rate(name, members[name], tests.get(name), audited.get(name), whole) for name in in_order
        ]
        by_field.append(Slices(batch.name, by, len(sample), batch.size, rates))
    return by_field


def _rests_on_stored_verdicts(rate: PassRate) -> bool:
    """The validation of a new model keeps its totals only, which cannot be sliced."""
    return isinstance(rate.validation, Validation) and not rate.validation.repeat


def _slicer(traces: Sequence[Trace], by: str) -> Callable[[Trace], str]:
    """Make a function that names any trace's slice. One whose value these traces lack is in none."""
    if by not in _fields(traces):
        raise NotFoundError("field", by, _fields(traces))
    if _is_dated(traces, by):
        period = _period(traces)
        return lambda trace: period(date.fromisoformat(trace.time[:10])) if trace.time else NONE
    counts = Counter(_value(trace, by) for trace in traces)
    names = dict.fromkeys(counts, OTHERS) | {value: value for value, _ in counts.most_common(MOST_SLICES)}
    return lambda trace: names.get(_value(trace, by), "")


def _is_dated(traces: Sequence[Trace], by: str) -> bool:
    return by == DATE and any(trace.time for trace in traces)


def _fields(traces: Sequence[Trace]) -> list[str]:
    built_in = [name for name in (DATE, SYSTEM) if any(_value(trace, name) != NONE for trace in traces)]
    return [*built_in, *sorted({name for trace in traces for name in trace.metadata}.difference(built_in))]


def _value(trace: Trace, field: str) -> str:
    value = {DATE: trace.time[:10], SYSTEM: trace.model}.get(field) or trace.metadata.get(field)
    return NONE if value is None or value == "" else str(value)


def _period(traces: Sequence[Trace]) -> Callable[[date], str]:
    """Choose the shortest period that gives few enough slices, large enough, but never just one."""
    days = {date.fromisoformat(trace.time[:10]) for trace in traces if trace.time}
    chosen = _PERIODS[0]
    for period in _PERIODS:
        count = len(set(map(period, days)))
        if count == 1:
            break
        chosen = period
        if count <= min(MOST_DATES, len(traces) / FEWEST_A_PERIOD):
            break
    return chosen
