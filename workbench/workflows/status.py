"""Where each failure mode stands, and its one next step."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from workbench.calibration.confusion import Confusion
from workbench.calibration.correction import beats_chance
from workbench.calibration.headline import NextStep
from workbench.calibration.note_shares import Advice
from workbench.calibration.pass_rate import PassRate
from workbench.calibration.validation import Validation
from workbench.core.labels import Mode, Sampling, Scope
from workbench.core.plain import counted
from workbench.core.users import User
from workbench.judges.kinds import judge_for
from workbench.reports.audit import seen_draws_sentence
from workbench.store.data import batches
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import dev, judge_versions, releases
from workbench.store.labelling import counts, progress, queues, splits
from workbench.store.notes import confirming
from workbench.workflows.data.listing import list_batches, list_judges, list_modes
from workbench.workflows.judges.dev_figures import dev_result
from workbench.workflows.judges.releasing import ReleaseState, leading_version, release_state
from workbench.workflows.judges.staleness import current_validation
from workbench.workflows.labelling.label_session import Source
from workbench.workflows.labelling.splitting import LabelGoal, label_goal
from workbench.workflows.notes.grouping import list_notes
from workbench.workflows.notes.shares import note_shares
from workbench.workflows.rates.evidence import is_labelled_set
from workbench.workflows.rates.trends import trend

_DEV_SAMPLE = 1000  # enough to see that a judge gives nearly every trace one verdict, or none


class Step(NamedTuple):
    page: str
    action: str
    why: str
    queue: str = ""  # on the Label page, if not the usual one


@dataclass(frozen=True, slots=True)
class ModeStatus:
    mode: str
    scope: Scope
    passes: int
    failures: int
    tied: int  # traces whose votes are split evenly, so that they have no final label
    judge: str | None  # of the released ones if there are any: the one validated last, else the newest
    test: Confusion | None
    pass_rate: PassRate | None  # of the latest batch that it has judged
    next: Step
    released: int | None = None  # the judge's released version
    draft: int | None = None

    @property
    def judge_in_words(self) -> str:
        text = self.judge or ""
        if self.released:
            text += f", version {self.released} released"
        if self.draft:
            text += f", version {self.draft} a draft"
        return text


@dataclass(frozen=True, slots=True)
class Status:
    modes: list[ModeStatus]
    next: Step | None  # what the project as a whole lacks


def status(store: Store) -> Status:
    """Say where each failure mode stands, and what to do next."""
    if not list_batches(store):
        return Status([], Step("data", "Import traces", "Start with a file of your product's conversations."))
    modes = list_modes(store)
    if not modes:
        return Status([], _step_from_notes(store))
    return Status([_mode_status(store, mode) for mode in modes], None)


def _step_from_notes(store: Store) -> Step:
    """Lead a project that has traces to its first failure mode."""
    waiting = list_notes(store, ungrouped=True, size=0).total
    if waiting:
        return Step(
            "notes", f"Group {counted(waiting, 'note')}", "Put notes about the same problem together."
        )
    shares = note_shares(store)
    if not shares.groups:
        why = "Note what goes wrong, in your own words. Common problems then become failure modes."
        return Step("read", "Read traces", why)
    if shares.discovery.read and shares.discovery.advice in (Advice.READ_MORE, Advice.STILL_NEW):
        return Step("read", "Read more traces", "New problems may still come up.")
    return Step(
        "promotion", "Make a failure mode of a group", f"The commonest is {shares.groups[0].group!r}."
    )


def _mode_status(store: Store, mode: Mode) -> ModeStatus:
    judges = list_judges(store, mode.name)
    version = state = None
    if judges:
        version = leading_version(store, judges)
        state = release_state(store, version.judge)
    with store.read() as db:
        validation = version and current_validation(db, version)
        tied = counts.of(db, mode).tied
    goal = label_goal(store, mode.name)
    test = validation.test if isinstance(validation, Validation) else None
    rate = next(iter(trend(store, version.judge, last=1)), None) if version else None
    has_headline = bool(rate and rate.headline)
    with store.read() as db:
        requested = _requested_labels(db, mode, store.user)
        release = state and _step_to_release(db, state, is_in_use=has_headline)
    if requested:
        step = requested
    elif release:
        step = release
    elif isinstance(validation, Validation) and not beats_chance(validation.test) and not has_headline:
        step = step_from_weak_validation(store, mode, validation)
    elif rate and (test or has_headline):
        step = step_to_headline(rate) or Step("report", "Export the report", "There is a pass rate to quote.")
    elif test and not _has_production(store, mode):
        step = Step(
            "report", "Export the report", "The judge is validated. A pass rate needs a batch of new traces."
        )
    elif test:
        step = Step("pass_rate", "Measure the pass rate", "The judge is validated. Run it on a batch.")
    else:
        step = _step_from_split(goal) or _step_from_judge(store, mode, state)
    result = ModeStatus(mode.name, mode.scope, goal.passes, goal.failures, tied, None, test, rate, step)
    if state is None:
        return result
    released = state.released.number if state.released else None
    draft = state.draft.number if state.draft else None
    return replace(result, judge=state.current.judge, released=released, draft=draft)


def _has_production(store: Store, mode: Mode) -> bool:
    with store.read() as db:
        return any(not is_labelled_set(db, mode, batch) for batch in batches.listed(db))


def _step_to_release(db: Db, state: ReleaseState, *, is_in_use: bool) -> Step | None:
    """Ask for a release where a gate waits for one, or a new draft is validated. A rollback is left alone."""
    current = state.current
    if state.latest and not state.released:
        return Step("judge", "Release a version", "The released one was deleted with a batch that it quoted.")
    history = judge_versions.history(db, current.judge)
    if len(history) == 1:
        return None
    validated = [each.number for each in history if isinstance(current_validation(db, each), Validation)]
    if is_in_use and state.latest is None and validated and current.number not in validated:
        why = f"The gate fails on version {current.number}, which is not validated. Look under Versions."
        return Step("judge", f"Release version {validated[-1]}", why)
    ever_released = [release.version for release in releases.log(db, current.judge)]
    if state.released and current.number in validated and current.number > max(ever_released):
        why = f"It is validated. Batch runs and gates still use version {state.released.number}."
        return Step("validate", f"Release version {current.number}", why)
    return None


def _requested_labels(db: Db, mode: Mode, user: User) -> Step | None:
    to_relabel = counts.of(db, mode).to_relabel
    if to_relabel:
        return Step("label", f"Relabel {counted(to_relabel, 'trace')}", "The definition has changed.")
    to_confirm = queues.length(db, confirming.to_confirm(mode, user.name))
    if to_confirm:
        action = f"Confirm {counted(to_confirm, 'noted trace')}"
        return Step("label", action, "Each comes with its note as a draft reason.")
    labelled, drawn = progress.audit(db, mode)
    waiting = drawn - labelled
    if not waiting:
        return None
    if Source.ADJUDICATION.open_to(user) and waiting <= queues.length(db, queues.conflicts(mode)):
        return Step(
            "label", "Settle the experts' ties", "The audit is waiting for final labels.", "Adjudication"
        )
    if waiting <= queues.length(db, queues.left_to_others(mode, user.name)):
        action = f"Have a colleague label {counted(waiting, 'audit trace')}"
        return Step("label", action, seen_draws_sentence(waiting))
    return Step("label", f"Label {counted(waiting, 'audit trace')}", "The audit is waiting for them.")


def _step_from_split(goal: LabelGoal) -> Step | None:
    if not (goal.is_split or goal.reached):
        return Step("label", "Label traces", goal.in_words)
    if goal.waiting:
        return Step("split", f"Split {counted(goal.waiting, 'labelled trace')}", "They have no part yet.")
    if not goal.test_has_both:
        return Step("label", "Label more traces", "The test split needs both failures and passes.")
    return None


def _step_from_judge(store: Store, mode: Mode, state: ReleaseState | None) -> Step:
    if state is None:
        return Step("judge", "Make a judge", "The labels are split and ready.")
    with store.read() as db:
        if judge_for(state.current.spec).can_run and dev.has_unjudged(db, mode, state.current):
            return Step("judge", "Run the judge on dev", "See where it disagrees with the experts.")
        problem = dev_result(db, state.current, most=_DEV_SAMPLE).problem
    if problem:
        return Step("judge", problem.action, problem.why)
    return Step("validate", "Validate the judge", "When dev looks good, measure it on the sealed test split.")


def step_from_weak_validation(store: Store, mode: Mode, validation: Validation) -> Step:
    if not validation.lacks_fair_labels:
        return Step("judge", "Improve the judge", "On the test split it is not shown to beat chance.")
    with store.read() as db:
        is_used_up = splits.holds(db, mode, Sampling.LOST)
    if is_used_up:
        why = (
            "Earlier hunts have thinned the batches labelled so far, so more of their labels cannot measure "
            "the judge. An audit needs no test split. Otherwise import a new batch, and label that at random."
        )
        return Step("pass_rate", "Audit a batch", why)
    why = "Hunted labels cannot correct a pass rate. Then split, and validate again."
    return Step("label", "Label more traces at random", why, "Random")


def step_to_headline(rate: PassRate) -> Step | None:
    """Say where to go for a pass rate, if the batch has none."""
    if rate.next_step is None:
        return None
    pages = {NextStep.VALIDATE: "validate", NextStep.SETTLE: "label", NextStep.LABEL_AUDIT: "label"}
    queue = ""
    if rate.next_step is NextStep.SETTLE:
        queue = "Audit" if rate.audit and rate.audit.skipped > rate.audit.tied else "Adjudication"
    return Step(pages.get(rate.next_step, "pass_rate"), rate.next_step.value, rate.why_none, queue)
