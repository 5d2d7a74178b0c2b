"""Bias probes, for a pass/fail judge or for a comparison's judge."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from workbench.calibration.families import family_of
from workbench.core.errors import NotFoundError, WorkbenchError
from workbench.core.estimate import Undefined
from workbench.core.keywords import only
from workbench.core.paths import File
from workbench.core.plain import counted
from workbench.models.options import RunKeywords, RunOptions
from workbench.pairwise.position import in_both_orders, position_shares
from workbench.reports.probes import Probes
from workbench.store import probes
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions
from workbench.store.judges.judge_versions import Version
from workbench.store.pairs import comparisons
from workbench.store.pairs.comparisons import Comparison
from workbench.workflows.judges.versions import next_version, version_to_run
from workbench.workflows.probes.probing_judges import judge_probes, probes_of_version, save_judge_probes
from workbench.workflows.probes.probing_pairs import pair_probes, probes_of_comparison, save_pair_probes
from workbench.workflows.runs.judging import Progress
from workbench.workflows.runs.model_calls import DELETED
from workbench.workflows.runs.run import RunPlan, plan, run
from workbench.workflows.runs.work import ListedWork

USUAL_LIMIT = 500
MAX_LIMIT = 10_000


@dataclass(frozen=True, slots=True)
class ProbeRun:
    problem: str | None = None  # why the probes are incomplete


class ProbeKeywords(RunKeywords, total=False):
    pairwise: bool
    limit: int
    family: str | None


def probe(
    store: Store, name: str, *, progress: Progress | None = None, **options: Unpack[ProbeKeywords]
) -> Probes:
    """Probe a pass/fail judge, or a comparison's judge, for position, verbosity and self-preference on dev.

    `pairwise` picks the comparison where a judge has the same name. `limit` is the most dev traces or pairs,
    and `family` the judge's, where its name does not tell. The other options are those of `run_judge`.
    """
    problem = run_probes(store, name, progress=progress, **options).problem
    stored = probes_of(store, name, pairwise=options.get("pairwise", False))
    if isinstance(stored, Undefined):
        return Probes(name, "", "dev", 0, stored, stored, stored, problem=problem)
    return replace(stored, problem=problem)


def quote_probes(store: Store, name: str, **options: Unpack[ProbeKeywords]) -> RunPlan:
    """Say what `probe` would pay for."""
    subject, limit = _subject(store, name, options.get("pairwise", False)), _limit(options)
    chosen = RunOptions(**only(RunKeywords, options))
    if isinstance(subject, Comparison):
        return plan(pair_probes(store, subject, limit), chosen)
    return plan(judge_probes(store, next_version(store, name), limit), chosen)


def run_probes(
    store: Store, name: str, *, progress: Progress | None = None, **options: Unpack[ProbeKeywords]
) -> ProbeRun:
    """Judge the probes and store them. Calls that failed or were never made say nothing about the judge."""
    subject, limit = _subject(store, name, options.get("pairwise", False)), _limit(options)
    chosen, family = RunOptions(**only(RunKeywords, options)), family_of(options.get("family") or "")
    if isinstance(subject, Comparison):
        of_pairs = pair_probes(store, subject, limit)
        return _run_and_save(
            of_pairs, chosen, progress, lambda db: save_pair_probes(db, subject, of_pairs.results, family)
        )
    version = version_to_run(store, name)
    work = judge_probes(store, version, limit)
    return _run_and_save(
        work, chosen, progress, lambda db: save_judge_probes(db, version, work.results, family, limit)
    )


def _run_and_save(
    work: ListedWork[Any, Any, Any],
    options: RunOptions,
    progress: Progress | None,
    save: Callable[[Db], None],
) -> ProbeRun:
    report = run(work, options, progress)
    if report.stopped:
        return ProbeRun(f"The probes stopped early. {report.stopped} Probe again to go on.")
    if report.errors:
        return ProbeRun(f"{counted(report.errors, 'call')} failed. Probe again to go on. {report.last_error}")
    trace_ids = {trace.id for task in work.listed for trace in work.judge.traces_in(task.item)}
    with work.store.write() as db:
        if work.deleted(db, trace_ids):
            raise WorkbenchError(f"The probes have stopped. {DELETED}")
        save(db)
    return ProbeRun()


def _limit(options: ProbeKeywords) -> int:
    limit = options.get("limit", USUAL_LIMIT)
    if not 1 <= limit <= MAX_LIMIT:
        raise WorkbenchError(f"Probe from 1 to {MAX_LIMIT:,} traces or pairs.")
    return limit


def probes_of(store: Store, name: str, *, pairwise: bool = False) -> Probes | Undefined:
    """Return the stored probes of a judge's current version, or of a comparison's judge. It makes no call."""
    subject = _subject(store, name, pairwise)
    if isinstance(subject, Comparison):
        return probes_of_comparison(store, subject)
    return probes_of_version(store, subject)


def was_probed(store: Store, subject: Version | Comparison) -> bool:
    with store.read() as db:
        if isinstance(subject, Comparison):
            return bool(probes.of_comparison(db, subject).said)
        return bool(probes.of_judge(db, subject).said)


def probe_recorded(file: File) -> Probes:
    """Probe a `question_id, model_a, model_b, winner` table for position bias. `model_a` came first."""
    from workbench.formats.recorded_matches import read_matches

    pairs = in_both_orders(read_matches(Path(file)))
    if not pairs:
        raise WorkbenchError(
            f"{file} has no pair in both orders. That takes two rows with one question_id, and model_a and "
            "model_b swapped."
        )
    return Probes(
        Path(file).name,
        fingerprint="",
        on="the recorded matches",
        n=len(pairs),
        position=position_shares(pairs),
        verbosity=Undefined("A recorded judge cannot be rerun on padded answers."),
        self_preference=Undefined("The recorded matches hold no experts' choices to compare with."),
    )


def _subject(store: Store, name: str, pairwise: bool) -> Version | Comparison:
    with store.read() as db:
        known: dict[str, Version | Comparison] = {stored.name: stored for stored in comparisons.listed(db)}
        if not pairwise:
            known |= {version.judge: version for version in judge_versions.listed(db)}
    if name not in known:
        raise NotFoundError("comparison" if pairwise else "judge or comparison", name, known)
    return known[name]
