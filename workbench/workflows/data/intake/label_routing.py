"""Sends each label of an import to its failure mode. Our own exports name theirs, and get no other."""

from collections.abc import Sequence

from workbench.core.labels import Mode
from workbench.formats.labels.reading import GivenLabel
from workbench.formats.tables.sources import Source, quoted
from workbench.store.db.sql import Db
from workbench.store.labelling import modes
from workbench.workflows.data.intake.merging import Conflict, LabelledRow, LabelMerger
from workbench.workflows.data.intake.options import Imported, Options
from workbench.workflows.data.listing import only_mode


class LabelRouter:
    def __init__(self, db: Db, options: Options, result: Imported) -> None:
        """Takes the options as the user gave them, so `options.mode` is no default."""
        self._db, self._options, self._result = db, options, result
        self._mergers: dict[str, LabelMerger] = {}
        self._routes: dict[tuple[str, str], str] = {}

    def merge(self, source: Source, rows: Sequence[LabelledRow]) -> list[Conflict]:
        """Merge the rows' labels, and return at most one conflict for each row."""
        routed = [
            row._replace(labels=[self._routed(source, row.number, label) for label in row.labels])
            for row in rows
        ]
        by_row = {
            conflict.number: conflict
            for merger in self._mergers.values()
            for conflict in merger.merge(source, routed)
        }
        return list(by_row.values())

    def _routed(self, source: Source, number: int, label: GivenLabel) -> GivenLabel:
        route = (label.mode, label.exported_for)
        if route not in self._routes:
            mode = self._mode_of(source, number, label)
            self._routes[route] = mode.name
            self._mergers.setdefault(
                mode.name, LabelMerger(self._db, mode, self._options.relabel, self._result)
            )
            if not self._options.categories:
                self._result.mode = self._result.mode or mode.name
        return label._replace(mode=self._routes[route])

    def _mode_of(self, source: Source, number: int, label: GivenLabel) -> Mode:
        if not label.exported_for:
            return only_mode(self._db, label.mode or None)
        own, made_for = modes.find(self._db, label.exported_for), quoted(label.exported_for)
        if not self._options.mode:
            if own is None:
                raise source.error(
                    f"it was made for the failure mode {made_for}, which this project does not have. "
                    "If that has another name here, give the name with --mode.",
                    number,
                )
            return own
        asked = modes.named(self._db, self._options.mode)
        if own is None:
            source.notes.add(f"{source.name} was made for {made_for}, and its labels went to {asked.name!r}.")
        elif own.id != asked.id:
            raise source.error(
                f"it was made for the failure mode {own.name!r}, so it says nothing about {asked.name!r}. "
                "Import it without --mode. To store its labels there all the same, delete its mode column.",
                number,
            )
        return asked
