"""The bias probes of a pass/fail judge."""

from collections.abc import Mapping

from workbench.calibration.families import family_of
from workbench.calibration.padding import with_last_text_padded
from workbench.calibration.probes import Favoured, Rejudged, flips, self_preference
from workbench.core.errors import WorkbenchError
from workbench.core.estimate import Undefined
from workbench.core.hashing import trace_key
from workbench.core.traces import Trace
from workbench.core.verdicts import NOT_RECORDED, NoVerdict, Outcome, Verdict
from workbench.judges.kinds import judge_for
from workbench.judges.protocol import PassFailJudge
from workbench.reports.probes import EXAMPLES_SHOWN, SELF_PREFERENCE, VERBOSITY, ProbeExample, Probes
from workbench.store import probes
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import dev
from workbench.store.judges.dev import Case
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.store.probes import Said
from workbench.workflows.runs.work import ListedWork, Task

_SHARES: dict[Verdict | NoVerdict, float] = {Verdict.PASS: 1.0, Verdict.FAIL: 0.0}
_WORDS = {1.0: "Pass", 0.0: "Fail", None: "No verdict"}
_CANNOT_RERUN = Undefined(
    "A recorded judge cannot be rerun. Add the judge itself to probe it with padded answers."
)
_NOTHING_TO_PAD = Undefined("The assistant wrote no text in these traces, so there is nothing to pad.")


def judge_probes(store: Store, version: Version, limit: int) -> ListedWork[tuple[str, str], Trace, Outcome]:
    """Make the work of judging each dev trace as it is, padded, and as it is again."""
    with store.read() as db:
        cases = _cases(db, version, limit)
    if not cases:
        raise WorkbenchError(f"{version.mode!r} has no dev traces yet. Label some traces, then split them.")
    judge = judge_for(version.spec)
    tasks = [task for case in cases for task in _variants(case.trace)] if _can_rerun(judge) else []
    return ListedWork(store, judge, tasks, checks_authors=False)


def save_judge_probes(
    db: Db, version: Version, results: Mapping[tuple[str, str], Outcome], family: str, limit: int
) -> None:
    judge = judge_for(version.spec)
    if not _can_rerun(judge):
        cases = _cases(db, version, limit)
        results = {(case.trace.id, "original"): case.outcome or NOT_RECORDED for case in cases}
    said = {
        (trace_key(trace_id), variant): Said(_SHARES.get(outcome.verdict), outcome.critique)
        for (trace_id, variant), outcome in results.items()
    }
    family = family or probes.of_judge(db, version).family or family_of(judge.model_name)
    probes.save_for_judge(db, version, family, said)


def probes_of_version(store: Store, version: Version) -> Probes | Undefined:
    with store.read() as db:
        mode = modes.named(db, version.mode)
        family, said = probes.of_judge(db, version)
        cases = dev.cases(db, mode, version, list(said))
        cluster = {row.key: row.cluster for row in dev.rows(db, mode, version)}
    if not cases:
        return Undefined(f"Version {version.number} of {version.judge!r} has not been probed for bias yet.")
    rejudged, favoured, flipped, excused = [], [], [], []
    for case in cases:
        key = trace_key(case.trace.id)
        replies, original = said[key], said[key]["original"]
        if "padded" in replies:
            rejudged.append(
                Rejudged(cluster[key], original.share, replies["padded"].share, replies["rerun"].share)
            )
            if {original.share, replies["padded"].share} == {0, 1}:
                flipped.append(_example(VERBOSITY, case, replies))
        if case.trace.model:
            is_own = family_of(case.trace.model) == family
            favoured.append(Favoured(cluster[key], is_own, original.share, _SHARES[case.label]))
            if is_own and original.share == 1 and case.label is Verdict.FAIL:
                excused.append(_example(SELF_PREFERENCE, case, {"original": original}))
    unpadded = _NOTHING_TO_PAD if _can_rerun(judge_for(version.spec)) else _CANNOT_RERUN
    return Probes(
        version.judge,
        version.fingerprint,
        on="dev",
        n=len(cases),
        position=Undefined("A pass/fail judge sees one answer at a time, so there is no position to favour."),
        verbosity=flips(rejudged) if rejudged else unpadded,
        self_preference=self_preference(family, favoured),
        examples=[*flipped[:EXAMPLES_SHOWN], *excused[:EXAMPLES_SHOWN]],
    )


def _can_rerun(judge: PassFailJudge) -> bool:
    return all(plain.can_run for plain in judge.plain_judges)


def _cases(db: Db, version: Version, limit: int) -> list[Case]:
    mode = modes.named(db, version.mode)
    return dev.cases(db, mode, version, [row.key for row in dev.rows(db, mode, version)[:limit]])


def _variants(trace: Trace) -> list[Task[tuple[str, str], Trace]]:
    original, longer = Task((trace.id, "original"), trace), with_last_text_padded(trace)
    if longer is None:
        return [original]
    return [original, Task((trace.id, "padded"), longer), Task((trace.id, "rerun"), trace, repeat=1)]


def _example(probe: str, case: Case, said: Mapping[str, Said]) -> ProbeExample:
    trace = case.trace
    facts = [
        ("Question", trace.question),
        ("Answer", trace.answer or ""),
        ("Written by", trace.model),
        ("Experts", f"{case.label.value.title()}. {case.reason}".strip()),
    ]
    for variant, reply in said.items():
        facts.append((f"Judge, {variant}", f"{_WORDS[reply.share]}. {reply.critique}".strip()))
    return ProbeExample(probe, trace.id, facts)
