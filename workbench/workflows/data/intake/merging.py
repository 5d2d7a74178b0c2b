"""A file's labels meet those that the project has. Nothing is overwritten unasked."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from workbench.core.hashing import trace_key
from workbench.core.labels import Choice, Label, Mode, Queue, standing
from workbench.core.verdicts import Outcome
from workbench.formats.labels.reading import GivenLabel
from workbench.formats.labels.values import are_scores, look_like_verdicts
from workbench.formats.tables.json_values import cell_text
from workbench.formats.tables.sources import Source, quoted
from workbench.store.data import imports
from workbench.store.db.sql import Db
from workbench.store.labelling import labels
from workbench.workflows.data.intake.options import Imported, ModeLabels

_MOST_CRITERIA = 20
_SUPERSEDED = (
    "The label was given before, and has since been changed or its criteria have, so it was left out "
    "(if the file is newer, pass --relabel)"
)
_DISPUTED = "The label differs from another labeller's, and both are kept (see Agreement)"
_OUTDATED = "The label was given under an earlier definition, so it does not count (--relabel makes it)"


class LabelledRow(NamedTuple):
    number: int
    row: dict[str, Any]
    trace_id: str
    exchange: Hashable  # shared by the rows that only their metadata tells apart
    labels: list[GivenLabel]
    outcome: Outcome | None


class Conflict(NamedTuple):
    number: int
    cause: str
    advice: str  # said once, however many rows it applies to
    row: dict[str, Any]


@dataclass
class LabelMerger:
    db: Db
    mode: Mode
    relabel: bool
    result: Imported
    _seen: dict[tuple[str, str, bool], Choice] = field(default_factory=dict)

    def merge(self, source: Source, rows: Sequence[LabelledRow]) -> list[Conflict]:
        rows = [row._replace(labels=self._of_this_mode(row.labels)) for row in rows if row.labels]
        ids = {row.trace_id for row in rows if row.labels}
        logs = labels.logs(self.db, self.mode, map(trace_key, ids))
        sealed = imports.in_test(self.db, self.mode, ids)
        _refuse_one_row_per_criterion(source, rows)
        new, conflicts = [], []
        for row in rows:
            log, disputed = logs[row.trace_id], self.result.disagreements
            for given in row.labels:
                entry = self._entry(source, row, given, log)
                if isinstance(entry, Conflict):
                    conflicts.append(entry)
                elif entry:
                    others = (
                        other for other in self._current_labels(log) if other.labeller != entry.labeller
                    )
                    shown_vote = entry.choice is not Choice.SKIP and row.trace_id not in sealed
                    if shown_vote and any(other.choice is not entry.choice for other in others):
                        self.result.disagreements += 1
                    log.append(entry)
                    new.append(entry)
            if self.result.disagreements > disputed:
                source.note(_DISPUTED, row.number, f"id {quoted(row.trace_id)}")
        labels.append(self.db, self.mode, new)
        self._count([entry for entry in new if entry.choice is not Choice.SKIP])
        return conflicts

    def _of_this_mode(self, given: list[GivenLabel]) -> list[GivenLabel]:
        return [label for label in given if label.mode == self.mode.name]

    def _count(self, votes: Sequence[Label]) -> None:
        if not votes:
            return
        result, fails = self.result, sum(vote.choice is Choice.FAIL for vote in votes)
        result.labels += len(votes)
        result.failing_labels += fails
        result.steps += sum(vote.step is not None for vote in votes)
        result.labellers = sorted({*result.labellers, *(vote.labeller for vote in votes)})
        of_mode = result.labels_by_mode.setdefault(self.mode.name, ModeLabels())
        of_mode.passes += len(votes) - fails
        of_mode.fails += fails

    def _current_labels(self, log: Sequence[Label]) -> list[Label]:
        return standing(entry for entry in log if entry.criteria_version >= self.mode.criteria.meaning)

    def _entry(
        self, source: Source, row: LabelledRow, given: GivenLabel, log: list[Label]
    ) -> Label | Conflict | None:
        """Return the label to append, or the conflict, or None where there is nothing new."""
        criteria, choice = self.mode.criteria, given.choice
        is_ruling = given.queue is Queue.ADJUDICATION
        history = _since_withdrawal(log, given.labeller, is_ruling)
        current = next(iter(self._current_labels(history)), None)
        version = criteria.version
        if given.criteria_version and not self.relabel:
            version = min(given.criteria_version, version)
        reason = _own_reason(given, history)
        entry = Label(row.trace_id, given.labeller, choice, version, given.queue, reason, step=given.step)
        about = f"{given.labeller!r} labelled {quoted(row.trace_id)}"
        if choice is Choice.SKIP:  # it takes nothing back, and only lets an audit finish without the trace
            if any(earlier.criteria_version >= version for earlier in history):
                return None
            return entry
        if self._seen.setdefault((row.trace_id, given.labeller, is_ruling), choice) is not choice:
            advice = "Choose rows with --where COLUMN=VALUE, or name a --labeller-column."
            return Conflict(row.number, f"{about} both Pass and Fail in this file.", advice, row.row)
        if current and current.choice is choice:
            return self._with_more_detail(row, entry, current, history)
        if self.relabel:
            return entry
        since = version if given.criteria_version else 0
        if any(earlier.choice is choice and earlier.criteria_version >= since for earlier in history):
            self.result.labels_known += 1
            source.note(_SUPERSEDED, row.number)
            return None
        if version < criteria.meaning:
            source.note(_OUTDATED, row.number)
        elif current:
            cause = f"conflict: {about} otherwise in the project, and the file says {choice.title()}."
            advice = "Pass --relabel if the file is right, or --labeller NAME if it is someone else's."
            return Conflict(row.number, cause, advice, row.row)
        return entry

    def _with_more_detail(
        self, row: LabelledRow, entry: Label, current: Label, history: list[Label]
    ) -> Label | Conflict | None:
        """A label that stands may gain a reason or a step from the file, and loses neither."""
        is_new_step = entry.step not in (None, current.step)
        if is_new_step and not self.relabel:
            if any(earlier.step == entry.step for earlier in history):  # it was moved or cleared since
                is_new_step = False
            elif current.step:
                cause = f"conflict: {entry.labeller!r} marked another step of {quoted(entry.trace_id)}."
                return Conflict(row.number, cause, "Pass --relabel if the file is right.", row.row)
        was_cleared = not self.relabel and any(earlier.reason == entry.reason for earlier in history)
        is_new_reason = entry.reason and not current.reason and not was_cleared
        if (is_new_step or is_new_reason) and entry.criteria_version >= self.mode.criteria.meaning:
            step = entry.step if is_new_step else current.step
            return replace(entry, reason=entry.reason or current.reason, step=step)
        self.result.labels_known += 1
        return None


def _own_reason(given: GivenLabel, history: Sequence[Label]) -> str:
    """Drop a reason that was left in its cell when the label beside it was changed."""
    explained = {earlier.choice for earlier in history if earlier.reason == given.reason}
    if explained and given.choice not in explained:
        return ""
    return given.reason


def _since_withdrawal(log: Sequence[Label], labeller: str, is_ruling: bool) -> list[Label]:
    """List a labeller's labels of one trace, or their rulings on it, since they last withdrew them."""
    history: list[Label] = []
    for entry in log:
        if entry.labeller == labeller and (entry.queue is Queue.ADJUDICATION) == is_ruling:
            history.append(entry)
            if entry.withdraws:
                history.clear()
    return history


def _refuse_one_row_per_criterion(source: Source, rows: Sequence[LabelledRow]) -> None:
    """Refuse a table that gives one labeller's Pass and Fail of a trace in a row for each criterion."""
    choices: dict[tuple[Hashable, str, bool], Choice] = {}
    for row in rows:
        for given in row.labels:
            vote = (row.exchange, given.labeller, given.queue is Queue.ADJUDICATION)
            if given.choice is Choice.SKIP or choices.setdefault(vote, given.choice) is given.choice:
                continue
            column = _criterion_column(row, rows)
            if column:
                raise source.error(
                    f"a trace has a row for each {column!r}, such as {quoted(row.row[column])}. "
                    f"Choose the rows of one with --where {column}=VALUE or, if those are people, "
                    "name it with --labeller-column."
                )


def _criterion_column(row: LabelledRow, rows: Sequence[LabelledRow]) -> str | None:
    """Find a column of words that tells apart the rows of one trace and labeller, where most have several."""
    groups = defaultdict(list)
    for other in rows:
        groups[other.exchange, *(given.labeller for given in other.labels)].append(other.row)
    repeated = [group for group in groups.values() if len(group) > 1]
    if not 2 * len(repeated) > len(groups) > 1:
        return None
    for name in row.row:
        by_group = [[cell_text(cells.get(name)) for cells in group] for group in repeated]
        distinct = list({value for values in by_group for value in values})
        words = len(distinct) <= _MOST_CRITERIA and not (look_like_verdicts(distinct) or are_scores(distinct))
        if words and all(len(set(values)) == len(values) for values in by_group):
            return name
    return None
