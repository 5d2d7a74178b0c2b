"""A file's recorded verdicts meet those that the project has. None is overwritten."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Mode
from workbench.core.plain import counted
from workbench.core.verdicts import Cause, NoVerdict, Outcome, Verdict
from workbench.formats.tables.sources import Notes, Source, quoted
from workbench.judges.kinds import judge_for
from workbench.store.data import imports
from workbench.store.db.sql import Db, chunks
from workbench.store.judges import judge_versions, outcomes
from workbench.workflows.data.intake.merging import Conflict, LabelledRow
from workbench.workflows.data.intake.options import Imported

_KEEPS_ITS_VERDICT = "Another batch has this very answer with the opposite verdict, which it keeps"


class VerdictMerger:
    def __init__(self, db: Db, judge: str, mode: Mode, author: str, result: Imported) -> None:
        from workbench.workflows.judges.versions import recorded_version  # slow to load

        if any(judge_for(version.spec).can_run for version in judge_versions.history(db, judge.strip())):
            raise WorkbenchError(
                f"{judge!r} is a judge that runs here. Give the recorded verdicts another name."
            )
        self._db, self._result = db, result
        self.version = recorded_version(db, judge, mode, author)
        self.added: Counter[str] = Counter()  # what `add` has stored, by verdict or cause

    def add(self, source: Source, rows: Sequence[tuple[int, int, Outcome]]) -> None:
        """Store the verdicts of traces that were just added. Each row is its number, key and outcome."""
        for number, _, outcome in rows:
            self._count(source, number, outcome)
        by_key = {key: outcome for _, key, outcome in rows}
        self.added += outcomes.save_for_new_traces(self._db, self.version, by_key)

    def merge(
        self, source: Source, rows: Sequence[LabelledRow], repeated: Callable[[list[str]], set[str]]
    ) -> list[Conflict]:
        """`repeated` picks the traces that are another batch's answers, given again in a new run."""
        given = [(row, row.outcome) for row in rows if row.outcome is not None]
        first = {
            row.trace_id: outcome.verdict
            for row, outcome in reversed(given)
            if isinstance(outcome.verdict, Verdict)
        }
        same_as_stored = imports.same_verdicts(self._db, self.version, first)
        judged_anew = repeated([id_ for id_, is_same in same_as_stored.items() if not is_same])
        new: dict[str, Outcome] = {}
        conflicts = []
        for row, outcome in given:
            id_ = row.trace_id
            if not isinstance(outcome.verdict, Verdict):
                self._count(source, row.number, outcome)
                if id_ not in first:
                    new[id_] = outcome  # which replaces no stored verdict
            elif id_ in judged_anew and outcome.verdict is first[id_]:
                self._result.verdicts_known += 1
                source.note(_KEEPS_ITS_VERDICT, row.number)
            elif (outcome.verdict is first[id_]) != same_as_stored.get(id_, True):
                cause = f"conflict: {self.version.judge!r} already has another verdict on {quoted(id_)}."
                advice = "Import a new run under a new --judge."
                conflicts.append(Conflict(row.number, cause, advice, row.row))
            elif id_ in same_as_stored or id_ in new:
                self._result.verdicts_known += 1
            else:
                new[id_] = outcome
                self._count(source, row.number, outcome)
        outcomes.save(self._db, self.version, new)
        return conflicts

    def share(self, copies: Iterable[tuple[str, str]], notes: Notes) -> None:
        """Give each copy of a recurring exchange that has no verdict that of the trace it is paired with."""
        shared = 0
        for pairs in chunks(copies):
            stored = imports.verdicts(self._db, self.version, {id_ for pair in pairs for id_ in pair})
            new = {copy: stored[judged] for copy, judged in pairs if judged in stored and copy not in stored}
            outcomes.save(self._db, self.version, new)
            shared += len(new)
            self._result.failing_verdicts += sum(outcome.verdict is Verdict.FAIL for outcome in new.values())
        self._result.verdicts += shared
        if shared:
            notes.add(f"The verdicts also went to {counted(shared, 'other trace')} with the same content.")

    def _count(self, source: Source, number: int, outcome: Outcome) -> None:
        if isinstance(outcome.verdict, NoVerdict):
            self._result.no_verdict += 1
            what = "is neither Pass nor Fail" if outcome.verdict.cause is Cause.UNPARSED else "is empty"
            source.note(f"The verdict {what}, which counts as no verdict", number)
        else:
            self._result.verdicts += 1
            self._result.failing_verdicts += outcome.verdict is Verdict.FAIL
