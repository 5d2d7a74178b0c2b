"""The bias probes of a pass/fail judge."""

from collections.abc import Mapping

from workbench.calibration.families import family_of
from workbench.calibration.padding import padded
from workbench.calibration.probes import Favoured, Rejudged, flips, self_preference
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Undefined
from workbench.core.hashing import trace_key
from workbench.core.traces import Trace
from workbench.core.verdicts import NOT_RECORDED, Outcome, Verdict
from workbench.judges.kinds import judge_for
from workbench.reports.probes import EXAMPLES_SHOWN, SELF_PREFERENCE, VERBOSITY, ProbeExample, Probes
from workbench.store import probes
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import dev
from workbench.store.judges.dev import Case
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.store.probes import Said, Trials
from workbench.workflows.runs.work import ListedWork, Task

_SHARES = {Verdict.PASS: 1.0, Verdict.FAIL: 0.0}
_WORDS = {1.0: "Pass", 0.0: "Fail", None: "No verdict"}


def judge_probes(store: Store, version: Version, limit: int) -> ListedWork[tuple[str, str], Trace, Outcome]:
    """By trace id and variant: each dev trace as it is, padded, and as it is again."""
    with store.read() as db:
        cases = _cases(db, version, limit)
    if not cases:
        raise WorkbenchError(f"{version.mode!r} has no dev traces yet. Label some traces, then split them.")
    judge = judge_for(version.spec)
    tasks = [task for case in cases for task in _variants(case.trace)] if judge.can_run else []
    return ListedWork(store, judge, tasks, lock=f"probe {version.id}", checks_authors=False)


def save_judge_probes(
    db: Db, version: Version, results: Mapping[tuple[str, str], Outcome], family: str, limit: int
) -> None:
    judge = judge_for(version.spec)
    if not judge.can_run:
        cases = _cases(db, version, limit)
        results = {(case.trace.id, "original"): case.outcome or NOT_RECORDED for case in cases}
    said: dict[int, dict[str, Said]] = {}
    for (trace_id, variant), outcome in results.items():
        share = _SHARES[outcome.verdict] if isinstance(outcome.verdict, Verdict) else None
        said.setdefault(trace_key(trace_id), {})[variant] = Said(share, outcome.critique)
    family = family or probes.of_judge(db, version).family or family_of(judge.model_name)
    probes.save_for_judge(db, version, Trials(family, said))


def probes_of_version(store: Store, version: Version) -> Probes | Undefined:
    with store.read() as db:
        mode = modes.named(db, version.mode)
        family, said = probes.of_judge(db, version)
        cases = dev.cases(db, mode, version, list(said))
        cluster = {row.key: row.cluster for row in dev.rows(db, mode, version)}
    if not cases:
        return Undefined(f"Version {version.number} of {version.judge!r} has not been probed for bias yet.")
    rows = [(case, cluster[key], said[key]) for case in cases for key in [trace_key(case.trace.id)]]
    rejudged = [
        (case, each, Rejudged(group, *(each[name].share for name in ("original", "padded", "rerun"))))
        for case, group, each in rows
        if "padded" in each
    ]
    favoured = [
        (
            case,
            each,
            Favoured(
                group, family_of(case.trace.model) == family, each["original"].share, _SHARES[case.label]
            ),
        )
        for case, group, each in rows
        if case.trace.model
    ]
    flipped = [
        _example(VERBOSITY, case, each)
        for case, each, trial in rejudged
        if {trial.original, trial.padded} == {0, 1}
    ]
    excused = [
        _example(SELF_PREFERENCE, case, {"original": each["original"]})
        for case, each, item in favoured
        if item.own and (item.judge, item.experts) == (1, 0)
    ]
    return Probes(
        version.judge,
        version.fingerprint,
        on="dev",
        n=len(cases),
        position=Undefined("A pass/fail judge sees one answer at a time, so there is no position to favour."),
        verbosity=flips([trial for _, _, trial in rejudged])
        if rejudged
        else Undefined(
            "A recorded judge cannot be rerun. Add the judge itself to probe it with padded answers."
        ),
        self_preference=self_preference(family, [item for _, _, item in favoured]),
        examples=[*flipped[:EXAMPLES_SHOWN], *excused[:EXAMPLES_SHOWN]],
    )


def _cases(db: Db, version: Version, limit: int) -> list[Case]:
    mode = modes.named(db, version.mode)
    return dev.cases(db, mode, version, [row.key for row in dev.rows(db, mode, version)[:limit]])


def _variants(trace: Trace) -> list[Task[tuple[str, str], Trace]]:
    longer = trace._replace(answer=trace.answer and padded(trace.answer))
    return [
        Task((trace.id, "original"), trace),
        Task((trace.id, "padded"), longer),
        Task((trace.id, "rerun"), trace, repeat=1),
    ]


def _example(probe: str, case: Case, said: Mapping[str, Said]) -> ProbeExample:
    trace = case.trace
    facts = [
        ("Question", trace.question),
        ("Answer", trace.answer or ""),
        ("Written by", trace.model),
        ("Experts", f"{case.label.value.title()}. {case.reason}".strip()),
        *(
            (f"Judge, {name}", f"{_WORDS[each.share]}. {each.critique}".strip())
            for name, each in said.items()
        ),
    ]
    return ProbeExample(probe, trace.id, facts)
