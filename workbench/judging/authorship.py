"""Whether a judge is the model that wrote an answer."""

import re
from functools import lru_cache

_SNAPSHOT = re.compile(r"([-@](\d{4}-\d\d-\d\d|\d{8}|[01]\d[0-3]\d|latest)|:latest)$")


def same_model(judge: str, writer: str) -> bool:
    """`openai:gpt-4o`, `openai/gpt-4o` and `GPT-4o-2024-08-06` are one model; `gpt-4o-mini` is another."""
    return bool(writer) and _bare(judge) == _bare(writer)


@lru_cache
def _bare(name: str) -> str:
    name = re.sub(r"^(openai|anthropic|hf|azure|ollama):", "", name.strip().lower())
    return re.sub(r"[._ ]", "-", _SNAPSHOT.sub("", name.rstrip("/").rpartition("/")[2]))
