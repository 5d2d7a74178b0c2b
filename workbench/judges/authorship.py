"""Whether a judge is the model that wrote an answer."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.judges.protocol import Judge

_PROVIDER = re.compile(
    r"^((openai|anthropic|hf|huggingface|azure|azureopenai|azure_openai|ollama|openrouter"
    r"|bedrock|bedrock_converse|vertex|google|litellm|chat|completion|responses|messages|converse):)+"
)
# Bedrock's ids look like us.anthropic.claude-haiku-4-5-20251001-v1:0.
_BEDROCK_MAKER = re.compile(r"^([a-z-]+\.)?(anthropic|openai|meta|amazon|mistral|cohere|ai21|qwen|google)\.")
_BEDROCK_VERSION = re.compile(r"(-v\d+(:\d+)?|-\d:\d)(:\d+k)?$")
_ROUTE = re.compile(r":(free|nitro|floor|online)$")  # OpenRouter's ways to serve one model
_SNAPSHOT = re.compile(r"([-@](\d{4}-\d\d-\d\d|\d{8}|[01]\d[0-3]\d|latest)|:latest)$")


def refuse_self_judging(judge: Judge[Any, Any], writers: Iterable[str]) -> None:
    """`writers` names the model behind each answer. It is read only where the judge calls a model."""
    barred = [plain for plain in judge.plain_judges if not plain.spec.allow_self_judging]
    endpoints = [endpoint for plain in barred for endpoint in plain.endpoints]
    if not endpoints:
        return
    for writer in set(writers):
        if any(same_model(endpoint.model, writer) for endpoint in endpoints):
            raise WorkbenchError(
                f"{writer} wrote some of these answers, and a model tends to favour its own. Choose another "
                "model, or allow self-judging in the settings (--allow-self-judging)."
            )


def same_model(judge: str, writer: str) -> bool:
    """Whether two names mean one model.

    `openai:chat:gpt-5.4`, `openai/gpt-5.4` and `GPT-5.4-2026-03-05` do. `gpt-5.4-mini` is another model.
    """
    return bool(writer) and _bare(judge) == _bare(writer)


@lru_cache
def _bare(name: str) -> str:
    """The model's name without what says who serves it, or which snapshot it is."""
    name = _PROVIDER.sub("", name.strip().lower()).rstrip("/").rpartition("/")[2]
    if _BEDROCK_MAKER.match(name):
        name = _BEDROCK_VERSION.sub("", _BEDROCK_MAKER.sub("", name))
    name = _SNAPSHOT.sub("", _ROUTE.sub("", name))
    return re.sub(r"[._ ]", "-", name)
