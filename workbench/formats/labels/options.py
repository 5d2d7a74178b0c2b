"""What the user says about a file's labels and verdicts."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from workbench.formats.labels.values import Values


@dataclass(frozen=True, kw_only=True)
class LabelOptions:
    mode: str | None = None
    label: str | None = None
    reason: str | None = None
    step: str | None = None
    categories: str | None = None
    category: Mapping[str, str] = field(default_factory=dict)  # the mode of each that is named otherwise
    empty: str | None = None  # what an empty list of categories means
    labeller: str | None = None
    labeller_column: str | None = None
    hunted: bool = False  # the labelled traces were picked for their content or for a verdict
    judge: str | None = None
    verdict: str | None = None
    score: str | None = None  # `verdict` again, where it holds scores whose threshold is fitted later
    critique: str | None = None
    pass_value: Values | None = None
    fail_value: Values | None = None
    pass_from: float | None = None
    label_pass_value: Values | None = None  # for the labels, where verdicts come with them
    label_fail_value: Values | None = None
    label_pass_from: float | None = None

    @property
    def columns(self) -> list[str]:
        of_labels = (self.label, self.reason, self.step, self.categories, self.labeller_column)
        return [name for name in (*of_labels, self.verdict, self.critique) if name]

    @property
    def names_labels(self) -> bool:
        return bool(self.label or self.step or self.categories)
