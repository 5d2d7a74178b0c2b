"""Whether a judge is the model that wrote an answer."""

import re
from collections.abc import Iterable
from functools import lru_cache

from workbench.core.errors import WorkbenchError
from workbench.judges.spec import JudgeSpec

_SNAPSHOT = re.compile(r"([-@](\d{4}-\d\d-\d\d|\d{8}|[01]\d[0-3]\d|latest)|:latest)$")


def refuse_self_judging(spec: JudgeSpec, writers: Iterable[str]) -> None:
    """`writers` names the model behind each answer. It is read only where the version calls a model."""
    if spec.endpoint is None or spec.allow_self_judging:
        return
    for writer in writers:
        if same_model(spec.model, writer):
            raise WorkbenchError(
                f"{writer} wrote some of these answers, and a model tends to favour its own. Choose another "
                "model, or allow self-judging in the settings (--allow-self-judging)."
            )


def same_model(judge: str, writer: str) -> bool:
    """`openai:gpt-4o`, `openai/gpt-4o` and `GPT-4o-2024-08-06` are one model; `gpt-4o-mini` is another."""
    return bool(writer) and _bare(judge) == _bare(writer)


@lru_cache
def _bare(name: str) -> str:
    name = re.sub(r"^(openai|anthropic|hf|azure|ollama):", "", name.strip().lower())
    return re.sub(r"[._ ]", "-", _SNAPSHOT.sub("", name.rstrip("/").rpartition("/")[2]))
