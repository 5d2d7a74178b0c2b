"""A row's spare columns become its metadata, less those that could give a label away."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from workbench.formats.labels.values import (
    Judgement,
    are_verdict_words,
    look_like_critiques,
    look_like_verdicts,
)
from workbench.formats.tables.column_names import names_a_judgement, names_a_remark, snake_case
from workbench.formats.tables.json_values import as_dict, as_text, listed
from workbench.formats.tables.table import ORIGINAL, PROBLEM, Sample, value_at
from workbench.formats.traces.columns import trial_column

MetadataReader = Callable[[dict[str, Any]], Mapping[str, Any]]
_EMPTY: tuple[Any, ...] = (None, "", [], {})
_MOST_REPORTED = 200
# A reason or note for one of these is about the customer's business. Any other may be about the answer.
_BUSINESS = re.compile(
    r"(return|refund|exchange|cancel(l?ation)?|churn|contact|call|visit|ticket|claim|dispute|order|delivery"
    r"|shipping|booking|payment|transfer|handoff|escalation|end|exit|termination)_(reason|note)s?(_code)?"
)


@dataclass
class SpareColumns:
    """Decides for a whole file which of its spare columns are kept, and remembers why any was not."""

    sample: Sample
    hidden: set[str]  # read as labels, verdicts and the like
    wanted: Collection[str]  # the user asked to keep them
    withheld: dict[str, str] = field(default_factory=dict)

    def reader(self, columns: Iterable[str], used: Collection[str]) -> MetadataReader | None:
        """Make the function that reads the metadata of rows with these columns."""
        taken = {*used, *self.hidden, *self.wanted, ORIGINAL, PROBLEM}
        risk_of = lru_cache(maxsize=4096)(lambda path: self._risk(path, self.sample.get(path, [])))

        def kept(value: Any, path: str) -> Any:
            if value in _EMPTY or path in taken:
                return None
            risk = risk_of(path)
            if not risk and not self.sample.get(path):
                risk = self._risk(path, [value])
            if risk:
                self._withhold(path, value, risk)
                return None
            return pruned(value, path)

        def pruned(value: Any, path: str) -> Any:
            if isinstance(value, list):
                return [pruned(item, path) for item in value]
            if isinstance(value, int) and abs(value) >= 2**63:
                return as_text(value)
            if not isinstance(value, dict):
                return value
            items = ((name, kept(item, f"{path}.{name}")) for name, item in value.items())
            return {name: item for name, item in items if item is not None}

        spare = [name for name in columns if name not in taken]
        plain = {name for name in spare if self.sample.get(name) and name != "metadata" and not risk_of(name)}

        def read(row: dict[str, Any]) -> Mapping[str, Any]:
            metadata = {}
            for name in spare:
                value = row[name]
                if type(value) is str and value and name in plain:
                    metadata[name] = value
                elif name in self.withheld:
                    continue
                elif name == "metadata" and as_dict(value):
                    metadata.update(pruned(as_dict(value), name))
                elif (value := kept(value, name)) is not None:
                    metadata[name] = value
            for path in self.wanted:
                value = value_at(row, path)
                if value not in _EMPTY:
                    metadata[path.removeprefix("metadata.")] = pruned(value, path)
            return metadata

        if spare or self.wanted:
            return read
        return None

    def _withhold(self, path: str, value: Any, why: str) -> None:
        if path == "scores" and isinstance(value, dict):  # as the tools' readers gather them
            for name, scores in value.items():
                self._withhold(f"scores.{name}", scores, why)
        elif path not in self.hidden and len(self.withheld) < _MOST_REPORTED:
            self.withheld[path] = why

    def _risk(self, path: str, values: list[Any]) -> str:
        """Say why a column is kept from judges' templates and from slices. The text is empty if it is not."""
        if path == "tools":
            return "lists the tools on offer, which are no steps"
        if names_a_judgement(path):
            return "is named like a label or a score"
        if any(isinstance(item, Judgement) for value in values[:20] for item in listed(value)):
            return "holds scores"
        if look_like_verdicts(values) and not trial_column([path]):
            return "holds values like Pass and Fail"
        if look_like_critiques(values) or (names_a_remark(path) and not self._is_about_the_business(path)):
            return "may explain a label"
        return ""

    def _is_about_the_business(self, path: str) -> bool:
        """Tell a `refund_reason` that a customer gave from one that stands beside labels for refunds."""
        name = _BUSINESS.fullmatch(snake_case(path.rpartition(".")[2]))
        if not name:
            return False
        namesakes = (column for column in self.sample if name[1] in snake_case(column))
        return not any(map(self._may_hold_labels, namesakes))

    def _may_hold_labels(self, column: str) -> bool:
        return column in self.hidden or names_a_judgement(column) or are_verdict_words(self.sample[column])
