"""A column that lists each trace's failure categories, and so labels several failure modes at once."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Choice
from workbench.core.plain import counted
from workbench.formats.labels.values import Judgement, Origin, is_empty, says_skip
from workbench.formats.tables.column_names import snake_case
from workbench.formats.tables.json_values import as_list, as_text
from workbench.formats.tables.sources import BadRowError, quoted

NO_MODE = "none"  # for a category that the project does not follow
_SEPARATORS = re.compile(r"[,;|\n，；、]")
_NO_FAILURE = ("none", "nofailure", "nofailures", "noissue", "noissues", "ok", "pass")
_UNKNOWN_SHOWN = 20


class EmptyCells(StrEnum):
    PASS = "pass"  # somebody read the trace and found nothing
    UNLABELLED = "unlabelled"


@dataclass
class Categories:
    """Call `survey` with every cell of the column, and then `settle`, before reading any row."""

    known_modes: Sequence[str]
    renamed: Mapping[str, str]  # the failure mode of a category that is named otherwise
    modes: list[str] = field(default_factory=list)  # those that get labels
    unknown: Counter[str] = field(default_factory=Counter)
    empty_passes: bool = False
    _listed: set[str] = field(default_factory=set)
    _empty_cells: int = 0
    _clean_cells: int = 0

    def __post_init__(self) -> None:
        self._mode_of: dict[str, str | None] = {_key(mode): mode for mode in self.known_modes}
        targets = {_key(NO_MODE): None} | self._mode_of
        for category, mode in self.renamed.items():
            if _key(mode) not in targets:
                raise WorkbenchError(f"There is no failure mode {mode!r}. {self._choices}")
            self._mode_of[_key(category)] = targets[_key(mode)]

    @property
    def unlisted(self) -> list[str]:
        return [mode for mode in self.known_modes if mode not in self._listed]

    def survey(self, cells: Iterable[Any]) -> None:
        for cell in (own for shared in cells for own in by_labeller(shared).values()):
            names = self.names_in(cell)
            self._empty_cells += names is None and not says_skip(cell)
            self._clean_cells += names == []
            self.unknown.update(name for name in names or () if _key(name) not in self._mode_of)
            self._listed.update(filter(None, map(self.mode_of, names or ())))

    def settle(self, only_mode: str | None, empty: str | None, *, has_labels: bool) -> None:
        """Decide which modes get labels and what an empty cell means, or refuse to guess.

        A mode that no row lists gets none unless it is asked for, since nobody may have looked for it.
        """
        self._refuse_unknown()
        self.modes = [mode for mode in self.known_modes if mode in self._listed]
        if only_mode:
            self.modes = [only_mode]
        if not self.modes:
            raise WorkbenchError(
                "No row lists a failure mode. If every trace passes one, name it with --mode."
            )
        if empty not in (None, *EmptyCells):
            raise WorkbenchError(f"--empty takes {' or '.join(EmptyCells)}.")
        if self._empty_cells and not (empty or has_labels or self._clean_cells):
            raise WorkbenchError(
                f"The list of categories is empty in {counted(self._empty_cells, 'row')}. Say what that "
                "means with --empty: pass if somebody read them and found no failure, else unlabelled."
            )
        self.empty_passes = empty == EmptyCells.PASS

    def names_in(self, cell: Any) -> list[str] | None:
        """List a cell's categories. The list is empty where the cell says so, and None where it is blank."""
        if cell == [] or as_text(cell).replace(" ", "") == "[]":
            return []
        parts = [part for item in as_list(cell) for part in self._split(as_text(item))]
        names = [part for part in parts if not (self._says_no_failure(part) or is_empty(part))]
        if names or any(map(self._says_no_failure, parts)):
            return names
        return None

    def mode_of(self, category: str) -> str | None:
        return self._mode_of.get(_key(category))

    def choices(self, cell: Any, overall: Choice | None) -> dict[str, Choice]:
        """Give a row's label for each mode. `overall` is its label for the whole trace, if it has one."""
        if says_skip(cell) or overall is Choice.SKIP:
            return dict.fromkeys(self.modes, Choice.SKIP)
        names = self.names_in(cell)
        if names and overall is Choice.PASS:
            raise BadRowError(f"its label is Pass, but it lists the failure {quoted(names[0])}.")
        if not names and overall is Choice.FAIL:  # it fails some mode, and nothing says which
            return {}
        if names is None and overall is None and not self.empty_passes:
            return {}
        failed = set(map(self.mode_of, names or ()))
        return {mode: Choice.FAIL if mode in failed else Choice.PASS for mode in self.modes}

    def _says_no_failure(self, text: str) -> bool:
        return _key(text) in _NO_FAILURE and _key(text) not in self._mode_of

    def _split(self, text: str) -> list[str]:
        """Cut a text at its separators, except those inside a name that is known."""
        pieces, names = _SEPARATORS.split(text), []
        while pieces:
            lengths = range(min(len(pieces), 5), 1, -1)
            length = next((n for n in lengths if _key(",".join(pieces[:n])) in self._mode_of), 1)
            names.append(",".join(pieces[:length]).strip())
            del pieces[:length]
        return names

    def _refuse_unknown(self) -> None:
        """An unknown category may be a mode's name misspelled, and its trace would then pass that mode."""
        if not self.unknown:
            return
        commonest = self.unknown.most_common(_UNKNOWN_SHOWN)
        names = ", ".join(f"{quoted(name)} ({counted(rows, 'row')})" for name, rows in commonest)
        raise WorkbenchError(
            f"These categories are not failure modes of the project: {names}. Add each as a failure mode, "
            f"or use --category NAME=MODE to say which it is, or that it is {NO_MODE}. {self._choices}"
        )

    @property
    def _choices(self) -> str:
        return f"The failure modes are: {', '.join(map(repr, self.known_modes))}."


def by_labeller(cell: Any) -> dict[str, Any]:
    """Split a cell in which another tool's export says who chose each category."""
    if not (isinstance(cell, list) and any(isinstance(item, Judgement) for item in cell)):
        return {"": cell}
    chosen = defaultdict(list)
    for score in cell:
        if score.origin is not Origin.MACHINE:
            chosen[score.name].append(score.value)
    return chosen


def _key(name: str) -> str:
    """Ignore letter case, spacing and punctuation, unless the name has nothing else."""
    return snake_case(name.casefold()).replace("_", "") or name.strip()
