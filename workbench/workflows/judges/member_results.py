"""What the members of a panel or a cascade said on dev, which is all that its fit reads."""

from collections.abc import Iterable, Sequence

from workbench.calibration.folds import FOLDS
from workbench.core.errors import WorkbenchError
from workbench.core.labels import Mode, Part
from workbench.core.plain import counted
from workbench.core.unknown import SMALL_SHARE
from workbench.core.verdicts import Cause, Verdict
from workbench.judges.fitted import Signal
from workbench.judges.fitting import Labelled
from workbench.judges.kinds import judge_for
from workbench.judges.kinds.combined import is_unfinished, with_outcomes
from workbench.judges.spec import JudgeSpec, Member
from workbench.models.options import RunOptions
from workbench.reports.runs import calls_sentence
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import dev
from workbench.store.judges.dev import DevRow
from workbench.store.judges.judge_versions import Version
from workbench.workflows.judges.members import version_of
from workbench.workflows.judges.versions import next_version
from workbench.workflows.runs.run import RunPlan, plan, run
from workbench.workflows.runs.running import work_on_part

FEWEST_OF_A_CLASS = 10


def members_to_run(store: Store, judges: Iterable[str]) -> list[tuple[Version, RunPlan]]:
    """List the versions behind these judges that need calls on dev before a fit, each with its quote."""
    lacking = []
    for version in _plain_versions(store, judges):
        work = work_on_part(store, version, Part.DEV)
        tally = work.tally()
        if tally.unjudged or tally.causes.get(Cause.ERROR, 0) > SMALL_SHARE * tally.size:
            quote = plan(work, RunOptions())
            if quote.calls or not version.id:
                lacking.append((version, quote))
    return lacking


def judge_dev(store: Store, judges: Sequence[str]) -> None:
    """Let the members judge dev where that takes no call. Calls are for the user to start, after a quote."""
    lacking = members_to_run(store, judges)
    if lacking:
        quotes = [
            f"{version.judge!r}, version {version.number}: {calls_sentence(quote.calls, quote.cost)}"
            for version, quote in lacking
        ]
        raise WorkbenchError(
            f"The fit needs every member's results on dev. Run these on dev first. {' '.join(quotes)}"
        )
    for version in _plain_versions(store, judges):
        work = work_on_part(store, version, Part.DEV)
        if not plan(work, RunOptions()).calls:
            run(work, RunOptions())


def labelled_dev(db: Db, mode: Mode, spec: JudgeSpec) -> list[Labelled]:
    """List the dev traces that every member has finished with."""
    by_member = {}
    for member in spec.plain_members:
        version = _stored_member(db, mode, member)
        rows = dev.rows(db, mode, version)
        finished = {row.key: row.outcome for row in rows if row.outcome and not is_unfinished(row.outcome)}
        if all(signal.of(outcome) is None for outcome in finished.values() for signal in Signal):
            raise WorkbenchError(
                f"{member.judge!r} has no verdict on dev. Run it there, or import its verdicts."
            )
        by_member[version.fingerprint] = finished
    rows = [row for row in rows if all(row.key in finished for finished in by_member.values())]
    require_labels(mode, rows, " that all the members have judged")
    labelled = []
    for row, case in zip(rows, dev.cases(db, mode, version, [row.key for row in rows]), strict=True):
        known = {fingerprint: finished[row.key] for fingerprint, finished in by_member.items()}
        labelled.append(Labelled(with_outcomes(case.trace, known), row.label, row.cluster))
    return labelled


def require_labels(mode: Mode, rows: Sequence[DevRow], which: str = "") -> None:
    for label in Verdict:
        groups = [row.cluster for row in rows if row.label is label]
        if len(groups) < FEWEST_OF_A_CLASS or len(set(groups)) < FOLDS:
            advice = (
                "Run them on dev, or import their verdicts."
                if which
                else "Split the labelled traces, or label more first."
            )
            raise WorkbenchError(
                f"Dev has {counted(len(groups), 'trace')} labelled {label.value.title()} for {mode.name!r}"
                f"{which}, in {counted(len(set(groups)), 'group')}. A fit needs {FEWEST_OF_A_CLASS} of each "
                f"class, in {FOLDS} groups, so nothing was changed. {advice}"
            )


def _stored_member(db: Db, mode: Mode, member: Member) -> Version:
    version = version_of(db, member)
    if version is None or version.mode != mode.name:
        raise WorkbenchError(
            f"Version {member.version} of {member.judge!r} is not in this project, so it has no results on "
            "dev. Add it, and fit the judge that uses it again."
        )
    return version


def _plain_versions(store: Store, judges: Iterable[str]) -> list[Version]:
    """List the versions that can be run, with a panel's or cascade's members in its place."""
    versions: list[Version] = []
    for judge in judges:
        version = next_version(store, judge)
        with store.read() as db:
            members = [version_of(db, member) for member in JudgeSpec.of(version.spec).plain_members]
        versions += filter(None, members or [version])
    distinct = {(version.judge, version.number): version for version in versions}
    return [version for version in distinct.values() if judge_for(version.spec).can_run]
