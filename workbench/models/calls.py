"""What goes to a model and what comes back: the same for pass/fail, pairwise and scoring judges."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Protocol

from workbench.core.hashing import digest
from workbench.core.verdicts import Cause

REASONING_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")  # a model takes some of them


@dataclass(frozen=True, slots=True)
class Endpoint:
    """A model, where it is served, and the settings that shape its replies."""

    model: str  # PROVIDER:ID
    base_url: str | None = None
    key_env: str | None = None  # the name of the environment variable, never the key
    temperature: float | None = 0.0
    max_tokens: int = 2048
    weights: str = ""  # the hash of the weights, for a model in a folder
    reasoning_effort: str | None = None  # one of REASONING_EFFORTS; None leaves it to the model

    @property
    def provider(self) -> str:
        return self.model.partition(":")[0]

    @property
    def model_id(self) -> str:
        return self.model.partition(":")[2]


@dataclass(frozen=True, slots=True)
class Request:
    prefix: str  # the start of the prompt, the same for every trace, which providers can cache
    text: str  # the rest of the prompt
    schema: Mapping[str, Any] | None = None  # asks for structured output where the endpoint has it
    labels: tuple[str, ...] = ()  # asks for each label's probability as the final answer
    repeat: int = 0  # a deliberate rerun of the same prompt, cached apart from the first
    about: tuple[str, ...] = ()  # the ids of the traces in the prompt: deleting one deletes the reply

    @property
    def prompt(self) -> str:
        return self.prefix + self.text


@dataclass(frozen=True, slots=True)
class Reply:
    text: str  # for Cause.ERROR, and where the provider turned the prompt down, the reason
    model: str  # as the provider named it
    cause: Cause | None = None  # why the reply cannot hold a verdict
    probabilities: Mapping[str, float] = field(default_factory=dict)  # by label, not renormalised
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # dollars; None where the price is unknown
    seconds: float = 0.0
    settings: Mapping[str, Any] = field(default_factory=dict)  # those that took effect
    cached_tokens: int = 0  # of the input tokens, those read from the provider's prompt cache
    cache_write_tokens: int = 0  # of the input tokens, those written to it


class RetryPolicy(Enum):
    """What to do about a failed call."""

    RETRY = auto()
    RECONNECT = auto()  # retry, and stop the run if the server stays out of reach
    SLOW_DOWN = auto()
    SKIP = auto()
    STOP = auto()  # every other call would fail too


@dataclass(frozen=True, slots=True)
class Failure:
    """One attempt that brought no reply."""

    message: str
    retry_policy: RetryPolicy
    retry_after: float | None = None  # seconds
    may_be_billed: bool = False  # the model may have done the work, though no reply came back


class Backend(Protocol):
    """Makes one attempt at each request of a shard. Retries, limits and the cache are the caller's."""

    shard_size: int
    capacity: int  # the most requests to have in flight

    def submit(self, shard: Sequence[Request]) -> Future[list[Reply | Failure]]: ...

    def close(self) -> None: ...


def cache_key(endpoint: Endpoint, request: Request) -> str:
    """The hash under which a reply is stored. It covers everything that can change the reply."""
    served = [endpoint.model, endpoint.base_url, endpoint.temperature, endpoint.max_tokens]
    # Optional settings join the key only when set, so that replies stored without them keep their keys.
    if endpoint.weights:
        served.append(endpoint.weights)
    if endpoint.reasoning_effort:
        served.append(f"reasoning_effort={endpoint.reasoning_effort}")
    # As a list, because the order of a schema's fields is the order in which the model writes them.
    fields = list((request.schema or {}).get("properties", ()))
    return digest([served, request.prompt, request.schema, fields, request.labels, request.repeat])
