"""Which settings a judge may have, and who may set them."""

import logging
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from workbench.core.errors import WorkbenchError
from workbench.core.text import storable
from workbench.core.users import User
from workbench.judges import functions
from workbench.judges.kinds import JUDGES, kind_of
from workbench.judges.protocol import Judge
from workbench.judges.rubric import OVERLAP_MODEL
from workbench.judges.spec import RULE_LISTS, RULE_MODEL, JudgeSpec
from workbench.models.providers.access import PROVIDERS
from workbench.models.weights import weights_of

_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


def model_id(written: str) -> str:
    """`PROVIDER:ID` in the one spelling that is stored."""
    provider, _, name = (part.strip() for part in written.partition(":"))
    provider = provider.lower()
    if provider in ("rule", "rules"):
        return OVERLAP_MODEL if written == OVERLAP_MODEL else RULE_MODEL
    if provider == "recorded":
        raise WorkbenchError(
            "A recorded judge is made by importing its verdicts: see `workbench import --judge`."
        )
    if provider not in (*PROVIDERS, *JUDGES) or not name or not name.isprintable():
        raise WorkbenchError(
            f"{written!r} is not a model. Write openai:ID (with a base URL for any compatible server), "
            "anthropic:ID, hf:ID, python:MODULE.FUNCTION or rule."
        )
    if provider == "hf" and _is_folder(name):
        name = str(Path(os.path.expanduser(name)).absolute())  # noqa: PTH111, as Path's raises on "~nobody"
    return f"{provider}:{name}"


def revised(previous: JudgeSpec | None, model: str, changes: Mapping[str, Any]) -> JudgeSpec:
    """The previous settings with these changes. A URL or key variable never follows to another provider."""
    spec, kind = JudgeSpec(model=model), kind_of(model)
    stray = sorted(name for name, value in changes.items() if value and name not in kind.settings)
    if stray:
        raise WorkbenchError(f"A {kind.kind} judge has no {stray[0].replace('_', ' ')}. Leave that out.")
    if previous and kind_of(previous.model) is kind:
        spec = previous.changed(model=model)
        if previous.provider != spec.provider:
            spec = spec.changed(base_url=None, key_env=None)
        if previous.model != model:
            spec = spec.changed(allow_self_judging=False, source="")
    weights = weights_of(model)
    if weights:
        spec = spec.changed(source=weights)
    changes = {name: value for name, value in changes.items() if name in kind.settings}
    if "base_url" in changes and host_of(changes["base_url"]) != host_of(spec.base_url):
        spec = spec.changed(key_env=None)
    spec = spec.changed(**changes)
    if previous and "key_env" not in changes and key_cleared_sentence(previous, spec):
        logging.getLogger(__name__).warning(key_cleared_sentence(previous, spec))
    return spec.changed(
        base_url=(spec.base_url or "").strip().rstrip("/") or None,
        key_env=(spec.key_env or "").strip() or None,
        reasoning_effort=(spec.reasoning_effort or "").strip().lower() or None,
        template=spec.template.replace("\r\n", "\n").rstrip("\n") + "\n" if spec.template else "",
        **{name: [rule.strip() for rule in getattr(spec, name) if rule.strip()] for name in RULE_LISTS},
    )


def key_cleared_sentence(previous: JudgeSpec, spec: JudgeSpec) -> str:
    """Say that a change of server has cleared the key variable. The text is empty if it has not."""
    has_moved = (previous.provider, host_of(previous.base_url)) != (spec.provider, host_of(spec.base_url))
    if not (has_moved and previous.key_env and spec.endpoint) or spec.key_env:
        return ""
    return (
        f"The key variable {previous.key_env} is cleared, because a key never follows to another server. "
        "If the new one needs a key, name its variable."
    )


def check_rights(user: User, previous: JudgeSpec | None, spec: JudgeSpec) -> None:
    """Only the owner says where a key goes, which folder is read and what code runs. Others keep those."""
    if (spec.base_url or spec.key_env) and not (previous and _destination(previous) == _destination(spec)):
        user.require_owner("set a judge's base URL or key variable")
    if not (previous and (previous.model, previous.source) == (spec.model, spec.source)):
        if kind_of(spec.model).runs_code:
            user.require_owner("make a Python function a judge")
        if spec.provider == "hf" and _is_folder(spec.model.removeprefix("hf:")):
            user.require_owner("use a model folder on this machine")


def check(judge: Judge[Any, Any]) -> None:
    """Refuse now whatever would go wrong when the judge is stored or run."""
    for name, value in judge.spec:
        values = value if isinstance(value, tuple) else [value]
        if any(isinstance(text, str) and text != storable(text) for text in values):
            raise WorkbenchError(f"There is a character that is not text in the {name}. Remove it.")
    judge.check()


def _destination(spec: JudgeSpec) -> tuple[str, str | None, str | None]:
    return spec.provider, spec.base_url, spec.key_env


def host_of(url: object) -> str | None:
    try:
        return urlsplit(str(url or "").strip()).hostname
    except ValueError:
        return None


def _is_folder(name: str) -> bool:
    return not _HUB_ID.fullmatch(name) or os.path.exists(name)  # noqa: PTH110, as Path's raises on long names


def named_model(
    user: User, previous: JudgeSpec | None, model: str | Callable[..., Any]
) -> tuple[str, dict[str, str]]:
    """The model's id and, for a Python function, its `source` as a change."""
    if isinstance(model, str):
        model = model_id(model)
        if not kind_of(model).runs_code:
            return model, {}
        if not (previous and previous.model == model):
            user.require_owner("make a Python function a judge")  # importing it runs code
        model = functions.imported(model)
    name, source = functions.hand_over(model)
    return name, {"source": source}
