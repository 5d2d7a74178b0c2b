"""Bias probes, for a pass/fail judge or for a comparison's judge."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from workbench.calibration.families import family_of
from workbench.core.errors import NotFoundError, WorkbenchError
from workbench.core.estimate import Undefined
from workbench.core.paths import File
from workbench.core.plain import counted
from workbench.core.verdicts import Cause
from workbench.models.options import RunOptions
from workbench.pairwise.position import in_both_orders, position_shares
from workbench.reports.probes import Probes
from workbench.store import probes
from workbench.store.db.database import Store
from workbench.store.judges import judge_versions
from workbench.store.judges.judge_versions import Version
from workbench.store.pairs import comparisons
from workbench.store.pairs.comparisons import Comparison
from workbench.workflows.judges.editing import current_version
from workbench.workflows.probes.probing_judges import probe_version, probes_of_version
from workbench.workflows.probes.probing_pairs import probe_comparison, probes_of_comparison
from workbench.workflows.runs.model_calls import Progress
from workbench.workflows.runs.rejudging import StoppedError

USUAL_LIMIT = 500
MAX_LIMIT = 10_000


@dataclass(frozen=True, slots=True)
class ProbeRun:
    problem: str | None = None  # why the probes are incomplete


def probe(store: Store, name: str, *, pairwise: bool = False, **settings: Any) -> Probes:
    """Probe a pass/fail judge, or a comparison's judge, for position, verbosity and self-preference on dev.

    `pairwise` picks the comparison where a judge has the same name. The settings are `limit` (the most dev
    traces or pairs), `family` (the judge's, where its name does not tell), and the options of `run_judge`.
    """
    problem = run_probes(store, name, pairwise=pairwise, **settings).problem
    found = probes_of(store, name, pairwise=pairwise)
    if isinstance(found, Undefined):
        return Probes(name, "", "dev", 0, found, found, found, problem=problem)
    return replace(found, problem=problem)


def run_probes(
    store: Store,
    name: str,
    *,
    pairwise: bool = False,
    limit: int = USUAL_LIMIT,
    family: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> ProbeRun:
    """Judge the probes and store them."""
    if not 1 <= limit <= MAX_LIMIT:
        raise WorkbenchError(f"Probe from 1 to {MAX_LIMIT:,} traces or pairs.")
    subject = _subject(store, name, pairwise)
    how = limit, family and family_of(family), RunOptions(**options), progress
    try:
        if isinstance(subject, Comparison):
            trials, missing = probe_comparison(store, subject, *how)
        else:
            subject = current_version(store, name)
            trials, missing = probe_version(store, subject, *how)
    except StoppedError as stop:  # calls that were never made say nothing about the judge
        return ProbeRun(f"The probes stopped early. {stop} Probe again to go on.")
    errors = [each.detail for each in missing if each.cause is Cause.ERROR]
    if errors:  # nor do calls that failed
        return ProbeRun(f"{counted(len(errors), 'call')} failed. Probe again to go on. {errors[-1]}")
    with store.write() as db:
        if isinstance(subject, Comparison):
            probes.save_for_comparison(db, subject, trials)
        else:
            probes.save_for_judge(db, subject, trials)
    return ProbeRun()


def probes_of(store: Store, name: str, *, pairwise: bool = False) -> Probes | Undefined:
    """The stored probes of a judge's current version, or of a comparison's judge. It makes no call."""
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
    """The position probe of a `question_id, model_a, model_b, winner` table, where `model_a` came first."""
    from workbench.formats.recorded_matches import read_matches

    if not (pairs := in_both_orders(read_matches(Path(file)))):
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
        known: dict[str, Version | Comparison] = {each.name: each for each in comparisons.listed(db)}
        if not pairwise:
            known |= {each.judge: each for each in judge_versions.listed(db)}
    if name not in known:
        raise NotFoundError("comparison" if pairwise else "judge or comparison", name, known)
    return known[name]
