"""A file's recorded verdicts meet those that the project has. None is overwritten."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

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
        stated = [(row.trace_id, outcome) for row, outcome in given if _says_something(outcome)]
        first = dict(reversed(stated))
        stored = imports.verdicts(self._db, self.version, first)
        judged_anew = repeated([id_ for id_, outcome in stored.items() if _differ(outcome, first[id_])])
        new: dict[str, Outcome] = {}
        conflicts = []
        for row, outcome in given:
            id_ = row.trace_id
            known = new.get(id_) or stored.get(id_)
            if not _says_something(outcome):
                self._count(source, row.number, outcome)
                if id_ not in first and not known:
                    new[id_] = outcome  # which replaces no stored verdict
            elif known is None:
                new[id_] = outcome
                self._count(source, row.number, outcome)
            elif id_ in judged_anew and not _differ(outcome, first[id_]):
                self._result.verdicts_known += 1
                source.note(_KEEPS_ITS_VERDICT, row.number)
            elif _differ(outcome, known):
                what = "verdict" if isinstance(outcome.verdict, Verdict) else "score"
                cause = f"conflict: {self.version.judge!r} already has another {what} on {quoted(id_)}."
                advice = "Import a new run under a new --judge."
                conflicts.append(Conflict(row.number, cause, advice, row.row))
            else:
                self._result.verdicts_known += 1
                if known.score is None and outcome.score is not None:
                    new[id_] = replace(known, score=outcome.score)
                elif isinstance(known.verdict, NoVerdict) and isinstance(outcome.verdict, Verdict):
                    new[id_] = replace(known, verdict=outcome.verdict)
        outcomes.save(self._db, self.version, new)
        return conflicts

    def pass_on_scores(self) -> None:
        """Give the versions with a fitted threshold their verdicts on what was imported."""
        from workbench.workflows.judges.versions import pass_on_scores  # slow to load

        pass_on_scores(self._db, self.version)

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
        if isinstance(outcome.verdict, NoVerdict) and outcome.score is not None:
            self._result.scores += 1
        elif isinstance(outcome.verdict, NoVerdict):
            self._result.no_verdict += 1
            what = "is neither Pass nor Fail" if outcome.verdict.cause is Cause.UNPARSED else "is empty"
            source.note(f"The verdict {what}, which counts as no verdict", number)
        else:
            self._result.verdicts += 1
            self._result.failing_verdicts += outcome.verdict is Verdict.FAIL


def _says_something(outcome: Outcome) -> bool:
    return isinstance(outcome.verdict, Verdict) or outcome.score is not None


def _differ(one: Outcome, other: Outcome) -> bool:
    """Two verdicts are compared as such, and scores only where one has no verdict."""
    if isinstance(one.verdict, Verdict) and isinstance(other.verdict, Verdict):
        return one.verdict is not other.verdict
    return None not in (one.score, other.score) and one.score != other.score
