"""What goes to a model and what comes back: the same for pass/fail, pairwise and scoring judges."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from workbench.core.verdicts import Cause


@dataclass(frozen=True, slots=True)
class Endpoint:
    """A model, where it is served, and the settings that shape its replies."""

    model: str  # PROVIDER:ID
    base_url: str | None = None
    key_env: str | None = None  # the name of the environment variable, never the key
    temperature: float | None = 0.0
    max_tokens: int = 2048


@dataclass(frozen=True, slots=True)
class Request:
    prefix: str  # the start of the prompt, the same for every trace, which providers can cache
    text: str  # the rest of the prompt
    schema: Mapping[str, Any] | None = None  # asks for structured output where the endpoint has it
    labels: tuple[str, ...] = ()  # asks for each label's probability as the final answer
    repeat: int = 0  # a deliberate rerun of the same prompt, cached apart from the first


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    model: str  # as the provider named it
    cause: Cause | None = None  # why the reply cannot hold a verdict
    probabilities: Mapping[str, float] = field(default_factory=dict)  # by label, not renormalised
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # dollars; None where the price is unknown
    seconds: float = 0.0
