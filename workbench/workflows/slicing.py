"""A batch's pass rate by date, by system or by a metadata field."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import date, timedelta

from workbench.calibration.correction import corrected_pass_rate
from workbench.calibration.draws import Share
from workbench.calibration.pass_rate import PassRate, Slice, Slices, observed_pass_rate
from workbench.calibration.validation import Validation
from workbench.core.errors import NotFoundError
from workbench.core.estimate import Statistic, Undefined
from workbench.core.intervals import design_effect
from workbench.core.traces import Trace
from workbench.core.verdicts import Verdict
from workbench.store import batches, modes, samples, scopes
from workbench.store.database import Store
from workbench.store.judges import Version
from workbench.store.samples import Sampled
from workbench.store.scopes import Scope
from workbench.store.sql import Db
from workbench.workflows.estimating import SAMPLE, pass_rate_of
from workbench.workflows.judges import current_version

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
    """What the batch can be sliced by: the fields whose values vary and repeat."""
    with store.read() as db:
        sample = scopes.sample(db, Scope.of_batch(batches.named(db, batch)), SAMPLE)
    values = {name: {_value(trace, name) for trace in sample} for name in _fields(sample)}
    return [
        name
        for name, seen in values.items()
        if len(seen) > 1 and (name == DATE or 2 * len(seen) <= len(sample))
    ]


def slices(store: Store, judge: str, batch: str, by: str) -> Slices:
    """Pass rates by "date", "system" or a metadata field, from a fixed random sample of a large batch."""
    version = current_version(store, judge)
    with store.read() as db:
        found = batches.named(db, batch)
        return slices_of(db, version, pass_rate_of(db, version, found), [by])[0]


def slices_of(db: Db, version: Version, whole: PassRate, fields: Sequence[str]) -> list[Slices]:
    """By each field, of the batch whose pass rate is `whole`."""
    mode, batch = modes.named(db, version.mode), batches.named(db, whole.batch)
    sample = samples.with_verdicts(db, mode, version, batch, SLICE_SAMPLE) if fields else []
    return [Slices(batch.name, by, len(sample), batch.size, _slices(sample, by, whole)) for by in fields]


def _slices(sample: Sequence[Sampled], by: str, whole: PassRate) -> list[Slice]:
    traces = [each.trace for each in sample]
    if by not in (fields := _fields(traces)):
        raise NotFoundError("field", by, fields)
    dated = by == DATE and any(trace.time for trace in traces)
    names = _periods(traces) if dated else _largest([_value(trace, by) for trace in traces])
    members = defaultdict(list)
    for name, each in zip(names, sample, strict=True):
        members[name].append(each)
    order = sorted(
        members, key=lambda name: (name in (NONE, OTHERS), 0 if dated else -len(members[name]), name)
    )
    return [_slice(name, members[name], whole) for name in order]


def _slice(name: str, sample: Sequence[Sampled], whole: PassRate) -> Slice:
    verdicts = Counter(each.verdict for each in sample)
    passed = Share(
        verdicts[Verdict.PASS], len(sample) - verdicts[None], design_effect(samples.in_groups(sample))
    )
    corrected: Statistic = whole.trusted_correction
    if not isinstance(corrected, Undefined) and isinstance(whole.validation, Validation):
        corrected = corrected_pass_rate(whole.validation.test, passed)
    return Slice(name, len(sample), verdicts[None], observed_pass_rate(passed), corrected)


def _fields(traces: Sequence[Trace]) -> list[str]:
    own = [name for name in (DATE, SYSTEM) if any(_value(trace, name) != NONE for trace in traces)]
    return [*own, *sorted({name for trace in traces for name in trace.metadata}.difference(own))]


def _value(trace: Trace, field: str) -> str:
    value = {DATE: trace.time[:10], SYSTEM: trace.model}.get(field) or trace.metadata.get(field)
    return NONE if value is None or value == "" else str(value)


def _largest(values: Sequence[str]) -> list[str]:
    kept = dict(Counter(values).most_common(MOST_SLICES))
    return [value if value in kept else OTHERS for value in values]


def _periods(traces: Sequence[Trace]) -> list[str]:
    """Days, or else the shortest period that gives few enough slices, large enough. Never just one."""
    days = {trace.time[:10] for trace in traces if trace.time}
    names: dict[str, str] = {}
    for period in _PERIODS:
        longer = {day: period(date.fromisoformat(day)) for day in days}
        if names and len(set(longer.values())) == 1:
            break
        names = longer
        if len(set(names.values())) <= min(MOST_DATES, len(traces) / FEWEST_A_PERIOD):
            break
    return [names.get(trace.time[:10], NONE) for trace in traces]
