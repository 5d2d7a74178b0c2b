"""The queries behind a failure mode's running counts, and what their rows mean."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    Boolean,
    ColumnElement,
    Select,
    TableClause,
    bindparam,
    column,
    exists,
    func,
    select,
    table,
)

from workbench.core.labels import Part, Sampling
from workbench.core.verdicts import Verdict
from workbench.store.db.sql import Db

Cells = Counter[tuple[Any, ...]]  # by a query's name, followed by the values that it groups by
Query = Select[*tuple[Any, ...]]


def _table(name: str, *columns: str) -> TableClause:
    """Name a table's columns here, since the module that holds it builds on the counts."""
    types = {"trace_key": BigInteger, "blind": Boolean}
    return table(name, *(column(each, types.get(each)) for each in columns))


criteria = _table("criteria", "mode_id", "meaning")
_modes = _table("modes", "id", "name")
_finals = _table("final_labels", "mode_id", "meaning", "trace_key", "verdict", "blind")
_splits = _table("splits", "mode_id", "trace_key", "part", "cluster", "sampling")
_held_out = _table("held_out", "mode_id", "trace_key")
_members = _table("members", "batch_id", "trace_key")
_evidence = _table("validated_traces", "validation_id", "trace_key", "label")
_validations = _table("validations", "id", "version_id")
_versions = _table("judge_versions", "id", "judge_id")
_judges = _table("judges", "id", "mode_id")

_MODE_ID, _MEANING = bindparam("mode_id", type_=BigInteger), bindparam("meaning", type_=BigInteger)
_IS_CURRENT = (_finals.c.mode_id == _MODE_ID) & (_finals.c.meaning == _MEANING)
_IN_TEST = (_splits.c.mode_id == _MODE_ID) & (_splits.c.part == Part.TEST.value)


def _counted_by(*columns: ColumnElement[Any]) -> Query:
    return select(*columns, func.count()).group_by(*columns)


def _row_of(other: TableClause, key: ColumnElement[int]) -> ColumnElement[bool]:
    return (other.c.mode_id == _MODE_ID) & (other.c.trace_key == key)


def _labels() -> Query:
    key, is_held_out = _finals.c.trace_key, _held_out.c.trace_key.is_not(None)
    return (
        _counted_by(*_finals.c["verdict", "blind"], *_splits.c["part", "sampling"], is_held_out)
        .outerjoin_from(_finals, _splits, _row_of(_splits, key))
        .outerjoin(_held_out, _row_of(_held_out, key))
        .where(_IS_CURRENT)
    )


def _ever_labelled() -> Query:
    so_far = select(criteria.c.meaning).where(criteria.c.mode_id == _MODE_ID, criteria.c.meaning <= _MEANING)
    traces = select(func.count(_finals.c.trace_key.distinct()))
    return traces.where(_finals.c.mode_id == _MODE_ID, _finals.c.meaning.in_(so_far))


def _evidence_where(condition: ColumnElement[bool]) -> Query:
    of_mode = (
        select(_validations.c.id)
        .join_from(_validations, _versions, _versions.c.id == _validations.c.version_id)
        .join(_judges, _judges.c.id == _versions.c.judge_id)
        .where(_judges.c.mode_id == _MODE_ID)
    )
    return _counted_by(_evidence.c.validation_id).where(_evidence.c.validation_id.in_(of_mode), condition)


def _evidence_left() -> Query:
    same = func.coalesce(_finals.c.verdict, _evidence.c.label) == _evidence.c.label  # a tie is on no side
    return _evidence_where(exists().where(_IS_CURRENT, _finals.c.trace_key == _evidence.c.trace_key, same))


def _fair_evidence() -> Query:
    is_fair = _splits.c.sampling == Sampling.FAIR.value
    return _evidence_where(exists().where(_row_of(_splits, _evidence.c.trace_key), is_fair))


def _tested_by_batch() -> Query:
    tested = select(_splits.c.trace_key).where(_IN_TEST)
    return _counted_by(_members.c.batch_id).where(_members.c.trace_key.in_(tested))


def _overlaps(here: list[Part], there: list[Part]) -> Query:
    other = _splits.alias()
    overlap = select(func.count()).where(
        _splits.c.mode_id == _MODE_ID,
        _splits.c.part.in_(part.value for part in here),
        other.c.mode_id == _modes.c.id,
        other.c.trace_key == _splits.c.trace_key,
        other.c.part.in_(part.value for part in there),
    )
    return select(_modes.c.name, overlap.scalar_subquery()).where(_modes.c.id != _MODE_ID)


# Those that a label can change, with their column of trace keys. Each must be a sum over single traces.
_OF_LABELS = {
    "labels": (_labels(), _finals.c.trace_key),
    "ever labelled": (_ever_labelled(), _finals.c.trace_key),
    "evidence left": (_evidence_left(), _evidence.c.trace_key),
}
_OF_SOME_LABELS = {
    name: query.where(key.in_(bindparam("keys", expanding=True))) for name, (query, key) in _OF_LABELS.items()
}
_OVERLAPS = {
    "open elsewhere": _overlaps([Part.TEST], [Part.TRAIN, Part.DEV]),
    "sealed elsewhere": _overlaps([Part.TRAIN, Part.DEV], [Part.TEST]),
}
_ALL = {
    **{name: query for name, (query, _) in _OF_LABELS.items()},
    **_OVERLAPS,
    "fair evidence": _fair_evidence(),
    "groups in test": select(func.count(_splits.c.cluster.distinct())).where(_IN_TEST),
    "retired": select(func.count()).where(_splits.c.mode_id == _MODE_ID, _splits.c.part.is_(None)),
    "in test": _tested_by_batch(),
}


def count_all(db: Db, mode_id: int, meaning: int) -> Cells:
    return _count(db, _ALL, mode_id=mode_id, meaning=meaning)


def count_labels_on(db: Db, mode_id: int, meaning: int, keys: Sequence[int]) -> Cells:
    return _count(db, _OF_SOME_LABELS, mode_id=mode_id, meaning=meaning, keys=keys)


def has_overlaps(db: Db, mode_id: int) -> bool:
    return bool(_count(db, _OVERLAPS, mode_id=mode_id))


def _count(db: Db, queries: dict[str, Query], **values: Any) -> Cells:
    rows = ((name, *row) for name, query in queries.items() for row in db.execute(query, values))
    return Counter({tuple(cell): n for *cell, n in rows if n})


class LabelKind(NamedTuple):
    """What the counts tell apart among the final labels."""

    verdict: Verdict | None  # None on a tie
    is_blind: bool
    part: Part | None
    sampling: Sampling | None  # None until it is split
    is_held_out: bool

    @property
    def is_retired(self) -> bool:
        return self.sampling is not None and self.part is None


@dataclass(frozen=True)
class ModeCounts:
    cells: Cells

    @property
    def labelled(self) -> int:
        """Traces with a final label under the present meaning, or a tie."""
        return self._labels.total()

    @property
    def tied(self) -> int:
        return sum(n for kind, n in self._labels.items() if kind.verdict is None)

    @property
    def to_relabel(self) -> int:
        """Traces with labels under earlier meanings only."""
        return self.cells["ever labelled",] - self.labelled

    @property
    def classes(self) -> Counter[tuple[Part | None, Verdict]]:
        """The passes and failures of each part, and under None those that are not split."""
        classes: Counter[tuple[Part | None, Verdict]] = Counter()
        for kind, n in self._labels.items():
            if kind.verdict is not None and not kind.is_retired:
                classes[kind.part, kind.verdict] += n
        return classes

    @property
    def held_out(self) -> int:
        """Of the traces that the last split gave no part, those that still have a label and no part."""
        unplaced = (kind for kind in self._labels if kind.verdict is not None and kind.sampling is None)
        return sum(self._labels[kind] for kind in unplaced if kind.is_held_out)

    @property
    def waiting(self) -> int:
        """The passes and failures that came since the last split."""
        return sum(self.classes[None, label] for label in Verdict) - self.held_out

    def hunted_in_test(self, label: Verdict) -> int:
        return sum(n for kind, n in self._in_test(label) if kind.sampling is not Sampling.FAIR)

    def not_blind_in_test(self, label: Verdict) -> int:
        """Count the labels that would be fair if they had been given blind."""
        fair = ((kind, n) for kind, n in self._in_test(label) if kind.sampling is Sampling.FAIR)
        return sum(n for kind, n in fair if not kind.is_blind)

    @property
    def groups_in_test(self) -> int:
        return self.cells["groups in test",]

    @property
    def retired(self) -> int:
        """The retired traces that stay sealed for other modes."""
        return self.cells["retired",]

    def tested_in(self, batch_id: int) -> int:
        """Count the batch's traces that are in test."""
        return self.cells["in test", batch_id]

    def evidence_left(self, validation_id: int) -> int:
        """Count the validation's labels that are not deleted or withdrawn, and have not changed sides."""
        return self.cells["evidence left", validation_id]

    def fair_evidence(self, validation_id: int) -> int:
        """Count the validation's labels that were picked fairly."""
        return self.cells["fair evidence", validation_id]

    @property
    def open_elsewhere(self) -> dict[str, int]:
        """The test traces that are in train or dev of each other mode. Only old projects have any."""
        return {mode: n for (mode,), n in sorted(self._of("open elsewhere"))}

    @property
    def sealed_elsewhere(self) -> dict[str, int]:
        """The traces of train and dev that are in test for each other mode."""
        return {mode: n for (mode,), n in sorted(self._of("sealed elsewhere"))}

    @cached_property
    def _labels(self) -> Counter[LabelKind]:
        return Counter({_as_kind(*cell): n for cell, n in self._of("labels")})

    def _in_test(self, label: Verdict) -> Iterator[tuple[LabelKind, int]]:
        return (
            (kind, n) for kind, n in self._labels.items() if (kind.part, kind.verdict) == (Part.TEST, label)
        )

    def _of(self, query: str) -> Iterator[tuple[list[Any], int]]:
        return ((cell, n) for (name, *cell), n in self.cells.items() if name == query)


def _as_kind(
    verdict: str | None, is_blind: bool, part: str | None, sampling: str | None, is_held_out: bool
) -> LabelKind:
    return LabelKind(
        Verdict(verdict) if verdict else None,
        is_blind,
        Part(part) if part else None,
        Sampling(sampling) if sampling else None,
        is_held_out,
    )
