"""Everything that decides a judge's verdicts, and its fingerprint."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, Self, TypedDict

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from workbench.core.errors import WorkbenchError
from workbench.core.hashing import digest
from workbench.core.labels import LabelledTrace, Scope
from workbench.core.traces import Message, Trace
from workbench.core.verdicts import Outcome, Verdict
from workbench.judges.fitted import Bands, Term
from workbench.judges.rubric import Rubric
from workbench.models.calls import Endpoint
from workbench.models.providers.access import PROVIDERS

MAX_EXAMPLES = 50
RULE_MODEL = "rule:match"
_FAILING_LISTS = ("keywords", "patterns", "tools_called", "tools_not_called", "call_patterns", "tool_errors")
RULE_LISTS = (*_FAILING_LISTS, "exceptions")
FAILING_RULES = (*_FAILING_LISTS, "max_steps")
_DEFAULTS = Endpoint("")


class Example(BaseModel):
    """A train trace with its label, as they stood when the version was made."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    trace_id: str
    verdict: Verdict
    reason: str = ""
    question: str
    answer: str | None = None
    references: tuple[str, ...] = ()
    system: str = ""
    history: tuple[Message, ...] = ()
    tools: tuple[Message, ...] = ()
    context: tuple[str, ...] = ()
    metadata: dict[str, Any] = {}
    closing: tuple[Message, ...] = ()
    step: int | None = None  # the first wrong one, as the experts marked it

    @classmethod
    def of(cls, labelled: LabelledTrace) -> Self:
        trace = labelled.trace
        shown = {name: getattr(trace, name) for name in Trace._fields if name in cls.model_fields}
        return cls(
            trace_id=trace.id, verdict=labelled.verdict, reason=labelled.reason, step=labelled.step, **shown
        )

    @property
    def trace(self) -> Trace:
        return Trace(self.trace_id, **{name: value for name, value in self if name in Trace._fields})


class Member(BaseModel):
    """A judge in a panel or a cascade. Its settings are copied, so that no later edit reaches them."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    judge: str
    version: int
    terms: tuple[Term, ...] = ()  # in a panel
    spec: "JudgeSpec"

    @property
    def weight(self) -> float:
        return sum(abs(term.weight) for term in self.terms)

    def log_odds(self, outcome: Outcome) -> float | None:
        """What it adds to a panel's log-odds of failure. None where it abstains."""
        given = [odds for odds in (term.log_odds(outcome) for term in self.terms) if odds is not None]
        return sum(given) if given else None


class JudgeSpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    model: str  # PROVIDER:ID
    scope: Scope = Scope.ANSWER  # its failure mode's

    # Model judges
    base_url: str | None = None
    key_env: str | None = None
    temperature: float | None = Field(default=_DEFAULTS.temperature, ge=0, le=2)
    max_tokens: int = Field(default=_DEFAULTS.max_tokens, ge=1, le=1_000_000)
    reasoning_effort: str | None = None
    allow_self_judging: bool = False
    answers: Literal["verdict", "probability"] = "verdict"
    pass_label: str = "Pass"
    fail_label: str = "Fail"
    threshold: float = Field(default=0.5, ge=0, le=1)  # Fail from this probability of failure up
    criteria_version: int = 0  # the criteria's meaning, which an edit of their wording leaves alone
    definition: str = ""
    exclusions: str = ""
    template: str = ""
    examples: tuple[Example, ...] = ()

    # Rule judges
    keywords: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    exceptions: tuple[str, ...] = ()
    tools_called: tuple[str, ...] = ()
    tools_not_called: tuple[str, ...] = ()
    call_patterns: tuple[str, ...] = ()
    tool_errors: tuple[str, ...] = ()
    max_steps: int = Field(default=0, ge=0)  # 0 for no limit

    # What the model's name stood for: a Python judge's code, or the hash of a model folder's weights
    source: str = ""

    # Scorers, which become pass/fail judges when given a threshold
    rubric: Rubric | None = None
    pass_from: float | None = None  # Pass at this score or above
    pass_up_to: float | None = None  # or, where lower is better, at this score or below

    # Panels and cascades
    intercept: float = 0.0
    bands: Bands | None = None
    members: tuple[Member, ...] = ()

    @model_validator(mode="after")
    def _scores_or_judges(self) -> Self:
        if self.rubric and (self.examples or self.has_rules or self.answers != "verdict"):
            raise ValueError("this judge is a scorer with a threshold, so change the scorer instead")
        thresholds = [value for value in (self.pass_from, self.pass_up_to) if value is not None]
        if thresholds and not (self.rubric or self.provider == "recorded"):
            raise ValueError("only a scorer has a score to pass from")
        if len(thresholds) > 1:
            raise ValueError("a score passes from a threshold or up to one, not both")
        return self

    @classmethod
    def of(cls, fields: "StoredSpec") -> Self:
        """From a stored version's `spec`, or from what a user gave."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            # Pydantic's own message repeats the input, which may be a secret.
            problems = (
                f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].lower()}" for fault in error.errors()
            )
            raise WorkbenchError(f"The judge's settings are not valid. {'; '.join(problems)}.") from None

    def changed(self, **changes: Any) -> Self:
        return self.of(dict(self) | changes)

    @property
    def provider(self) -> str:
        return self.model.partition(":")[0]

    @property
    def endpoint(self) -> Endpoint | None:
        """None where `model` names no model to call."""
        if self.provider not in PROVIDERS:
            return None
        return Endpoint(
            self.model,
            base_url=self.base_url,
            key_env=self.key_env,
            temperature=self.temperature,
            max_tokens=self.max_tokens,
            weights=self.source,
            reasoning_effort=self.reasoning_effort,
        )

    @property
    def plain_members(self) -> list[Member]:
        """Its members, with their own members in the place of panels and cascades."""
        return [plain for member in self.members for plain in member.spec.plain_members or [member]]

    @property
    def member_names(self) -> set[str]:
        """At any depth."""
        return {name for member in self.members for name in (member.judge, *member.spec.member_names)}

    @property
    def all_examples(self) -> list[Example]:
        """With those of its members."""
        return [*self.examples, *(example for member in self.members for example in member.spec.all_examples)]

    @property
    def dear_limit(self) -> float | None:
        return self.bands.limit if self.bands else None

    @property
    def has_rules(self) -> bool:
        return any(getattr(self, name) for name in FAILING_RULES)

    @property
    def needs_a_threshold(self) -> bool:
        """A model's probabilities are seldom centred on the default."""
        return self.answers == "probability" and self.threshold == JudgeSpec.model_fields["threshold"].default

    @property
    def fingerprint(self) -> str:
        # Without defaults, so that a setting added later leaves stored fingerprints as they are.
        return digest(self.model_dump(mode="json", exclude_defaults=True), size=8)


Member.model_rebuild()
StoredSpec = JudgeSpec | Mapping[str, Any]


class ModelSettings(TypedDict, total=False):
    """What users set on any model that judges, compares or scores."""

    template: str
    base_url: str | None
    key_env: str | None
    temperature: float | None
    max_tokens: int
    reasoning_effort: str | None
    allow_self_judging: bool


class JudgeSettings(ModelSettings, total=False):
    """What users set on a pass/fail judge."""

    examples: int | Sequence[str] | None
    parts: Collection[str] | None
    wording: int | None
    answers: Literal["verdict", "probability"]
    threshold: float
    pass_label: str
    fail_label: str
    keywords: Sequence[str]
    patterns: Sequence[str]
    exceptions: Sequence[str]
    tools_called: Sequence[str]
    tools_not_called: Sequence[str]
    call_patterns: Sequence[str]
    tool_errors: Sequence[str]
    max_steps: int
    panel: Sequence[str]
    cascade: Sequence[str]
    dear_share: float | None
