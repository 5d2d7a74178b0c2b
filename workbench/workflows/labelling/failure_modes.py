"""Defining failure modes, and following their criteria as they change."""

from dataclasses import dataclass
from itertools import pairwise

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Criteria, Mode, Scope
from workbench.core.names import checked_name
from workbench.core.text import checked_text
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import worn_tests
from workbench.store.labelling import dependants, labels, modes, progress, queues, votes
from workbench.store.labelling.dependants import Dependants
from workbench.workflows.notes.leaks import refuse_sealed_notes
from workbench.workflows.rates.refuting import is_test_refuted

MAX_CRITERIA_LENGTH = 20_000
MAX_LABELLERS_PER_OVERLAP = 10
WHAT_A_REMOVAL_DOES = (
    "Its labels, judges, validations and audits go for good. Traces, notes and their groups stay, and each "
    "trace keeps its part. The log of its test split passes to any failure mode that later tests on them. "
    "If an audit refuted that test, it stays refuted for a failure mode of the same name."
)


@dataclass(frozen=True, slots=True)
class Drift:
    """What has become of the labels given before the criteria last changed their meaning."""

    awaiting: int  # in the relabel queue
    relabelled: int
    flipped: int
    to_fail: int
    to_pass: int


@dataclass(frozen=True, slots=True)
class ModeHistory:
    mode: Mode
    versions: list[Criteria]
    labelled: int  # traces whose labels count now
    drift: Drift

    @property
    def steps(self) -> list[tuple[Criteria, Criteria]]:
        """Pair each version with the one before it, newest first. The first is paired with itself."""
        return list(pairwise([self.versions[0], *self.versions]))[::-1]


def add_mode(
    store: Store, name: str, definition: str, *, exclusions: str = "", scope: str = "answer"
) -> Mode:
    """Add a failure mode: what goes wrong, in the expert's words, and what does not count.

    `scope` is what is judged: the last "answer", or the whole "conversation".
    """
    if scope not in tuple(Scope):
        raise WorkbenchError(f"The scope is answer or conversation; it cannot be {scope!r}.")
    name = checked_name(name, "failure mode")
    definition, exclusions = checked_criteria(definition, exclusions)
    store.create()
    with store.write() as db:
        _require_unused(db, name)
        refuse_sealed_notes(db, "The definition", f"{definition}\n{exclusions}")
        return modes.add(db, name, definition, exclusions, store.user.name, Scope(scope))


def edit_mode(
    store: Store,
    name: str,
    *,
    definition: str | None = None,
    exclusions: str | None = None,
    wording_only: bool = False,
    reason_on_fail: bool | None = None,
    overlap: float | None = None,
    labellers_per_overlap: int | None = None,
    based_on: int | None = None,
) -> Mode:
    """Change a failure mode's criteria or its labelling settings. What is not given stays as it is.

    New criteria are a new version. Unless it is `wording_only`, earlier labels stop counting until they are
    given again, and validations go stale. `based_on` is the version that the editor saw, if it might be old.
    """
    if overlap is not None and not 0 <= overlap <= 1:
        raise WorkbenchError(f"The overlap is a share from 0 to 1, such as 0.2; it cannot be {overlap}.")
    if labellers_per_overlap not in (None, *range(2, MAX_LABELLERS_PER_OVERLAP + 1)):
        raise WorkbenchError(f"An overlapping trace goes to 2 to {MAX_LABELLERS_PER_OVERLAP} labellers.")
    settings = {
        "reason_on_fail": reason_on_fail,
        "overlap": overlap,
        "labellers_per_overlap": labellers_per_overlap,
    }
    with store.write() as db:
        mode = modes.named(db, name)
        old = mode.criteria
        if based_on not in (None, old.version):
            raise WorkbenchError(
                f"{old.author} saved version {old.version} while you were editing. Read it, then save again."
            )
        if definition is None:
            definition = old.definition
        if exclusions is None:
            exclusions = old.exclusions
        definition, exclusions = checked_criteria(definition, exclusions)
        if (definition, exclusions) != (old.definition, old.exclusions):
            before = (old.definition, old.exclusions)
            refuse_sealed_notes(db, "The definition", f"{definition}\n{exclusions}", before)
            same_words = (definition.split(), exclusions.split()) == (
                old.definition.split(),
                old.exclusions.split(),
            )
            modes.add_criteria(
                db,
                mode.id,
                version=old.version + 1,
                meaning=old.meaning if wording_only or same_words else old.version + 1,
                definition=definition,
                exclusions=exclusions,
                author=store.user.name,
            )
        given = {setting: value for setting, value in settings.items() if value is not None}
        if given:
            modes.configure(db, mode, **given)
        return modes.named(db, name)


def restore_mode(store: Store, name: str, version: int) -> Mode:
    """Go back to an earlier version of the criteria, as a new one. The labels given under it count again."""
    with store.write() as db:
        mode = modes.named(db, name)
        history, latest = modes.history(db, mode.id), mode.criteria
        if not 1 <= version < latest.version:
            raise WorkbenchError(f"{name!r} is at version {latest.version}. Name an earlier one.")
        old, number = history[version - 1], latest.version + 1
        meaning = latest.meaning if old.meaning == latest.meaning else number
        words = {"definition": old.definition, "exclusions": old.exclusions, "author": store.user.name}
        modes.add_criteria(db, mode.id, version=number, meaning=meaning, **words)
        restored = modes.named(db, name)
        if meaning == number:
            # These words may have held more than once, and each time's labels and corrections count.
            wording = (old.definition, old.exclusions)
            meanings = {past.meaning for past in history if (past.definition, past.exclusions) == wording}
            labels.carry_over(db, restored, [past.version for past in history if past.meaning in meanings])
        return restored


def mode_dependants(store: Store, name: str) -> Dependants:
    """Say what depends on a failure mode, before it is renamed, merged or removed."""
    with store.read() as db:
        return dependants.of(db, modes.named(db, name))


def rename_mode(store: Store, name: str, new_name: str) -> Mode:
    """Rename a failure mode. All that depends on it follows, and its old name still finds it."""
    new_name = checked_name(new_name, "failure mode")
    with store.write() as db:
        mode, namesake = modes.named(db, name), modes.find(db, new_name)
        if namesake != mode:
            _require_unused(db, new_name)
        modes.rename(db, mode, new_name)
        return modes.named(db, new_name)


def remove_mode(store: Store, name: str) -> Dependants:
    """Delete a failure mode with its labels, judges, validations and audits. It cannot be undone.

    Its traces keep their parts, and its test openings pass to any mode that later tests on the same traces.
    """
    store.user.require_owner("remove a failure mode")
    with store.write() as db:
        mode = modes.named(db, name)
        removed = dependants.of(db, mode)
        worn_tests.keep(db, mode, is_refuted=is_test_refuted(db, mode, mode.test_round))
        modes.remove(db, mode)
    return removed


def mode_history(store: Store, name: str) -> ModeHistory:
    """List a failure mode's versions, with how many labels await relabelling or have flipped."""
    with store.read() as db:
        mode = modes.named(db, name)
        moves = votes.relabelled(db, mode)
        awaiting = queues.length(db, queues.to_relabel(mode))
        to_fail, to_pass = moves["pass", "fail"], moves["fail", "pass"]
        drift = Drift(awaiting, moves.total(), to_fail + to_pass, to_fail, to_pass)
        return ModeHistory(mode, modes.history(db, mode.id), progress.labelled(db, mode), drift)


def kind_of_change(criteria: Criteria) -> str:
    if criteria.meaning < criteria.version:
        return "wording only"
    if criteria.version == 1:
        return "the first"
    return "new meaning"


def _require_unused(db: Db, name: str) -> None:
    namesake = modes.find(db, name)
    if namesake is None:
        return
    if namesake.name == name:
        raise WorkbenchError(
            f"There is already a failure mode named {name!r}. Edit it, or choose another name."
        )
    raise WorkbenchError(
        f"{name!r} was the name of {namesake.name!r}, and scripts, judge files or unsent labels may still "
        "use it. Choose another name."
    )


def checked_criteria(definition: str, exclusions: str) -> tuple[str, str]:
    if not definition.strip():
        raise WorkbenchError("Give the failure mode a definition: say what a failing answer does.")
    checked_text(definition + exclusions, "A definition, with its exclusions,", MAX_CRITERIA_LENGTH)
    return definition.strip(), exclusions.strip()
