"""Which settings a judge may have, and who may set them."""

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
from workbench.judges.passfail import local_judge, renderer_for
from workbench.judges.rubric import OVERLAP_MODEL
from workbench.judges.spec import RULE_MODEL, JudgeSpec
from workbench.models.calls import Endpoint
from workbench.models.providers.access import check_endpoint
from workbench.models.weights import weights_of

MODEL_PROVIDERS = ("openai", "anthropic", "hf")
MAX_EXAMPLES = 50
_RULES = ("keywords", "patterns", "exceptions")
OWN_SETTINGS = {
    "rule": {*_RULES, "rubric", "pass_from"},
    "python": {"source"},
    "model": set(JudgeSpec.model_fields) - {*_RULES, "source"},
}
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
    if provider not in (*MODEL_PROVIDERS, "python") or not name or not name.isprintable():
        raise WorkbenchError(
            f"{written!r} is not a model. Write openai:ID (with a base URL for any compatible server), "
            "anthropic:ID, hf:ID, python:MODULE.FUNCTION or rule."
        )
    if provider == "hf" and _is_folder(name):
        name = str(Path(os.path.expanduser(name)).absolute())  # noqa: PTH111, as Path's raises on "~nobody"
    return f"{provider}:{name}"


def revised(previous: JudgeSpec | None, model: str, changes: Mapping[str, Any]) -> JudgeSpec:
    """The previous settings with these changes. A URL or key variable never follows to another provider."""
    spec = JudgeSpec(model=model)
    if stray := sorted(name for name in set(changes) - OWN_SETTINGS[spec.kind] if changes[name]):
        raise WorkbenchError(f"A {spec.kind} judge has no {stray[0].replace('_', ' ')}. Leave that out.")
    if previous and previous.kind == spec.kind:
        spec = previous.changed(model=model)
        if previous.provider != spec.provider:
            spec = spec.changed(base_url=None, key_env=None)
        if previous.model != model:
            spec = spec.changed(allow_self_judging=False, source="")
    if weights := weights_of(model):
        spec = spec.changed(source=weights)
    changes = {name: value for name, value in changes.items() if name in OWN_SETTINGS[spec.kind]}
    if "base_url" in changes and _host(changes["base_url"]) != _host(spec.base_url):
        spec = spec.changed(key_env=None)
    spec = spec.changed(**changes)
    return spec.changed(
        base_url=(spec.base_url or "").strip().rstrip("/") or None,
        key_env=(spec.key_env or "").strip() or None,
        template=spec.template.replace("\r\n", "\n").rstrip("\n") + "\n" if spec.template else "",
        **{name: [rule.strip() for rule in getattr(spec, name) if rule.strip()] for name in _RULES},
    )


def check_rights(user: User, previous: JudgeSpec | None, spec: JudgeSpec) -> None:
    """Only the owner says where a key goes, which folder is read and what code runs. Others keep those."""
    if (spec.base_url or spec.key_env) and not (previous and _destination(previous) == _destination(spec)):
        user.require_owner("set a judge's base URL or key variable")
    if not (previous and (previous.model, previous.source) == (spec.model, spec.source)):
        if spec.kind == "python":
            user.require_owner("make a Python function a judge")
        if spec.provider == "hf" and _is_folder(spec.model.removeprefix("hf:")):
            user.require_owner("use a model folder on this machine")


def check(spec: JudgeSpec) -> None:
    """Refuse now whatever would go wrong during a run."""
    for name, value in spec:
        texts = [each for each in (value if isinstance(value, tuple) else [value]) if isinstance(each, str)]
        if any(text != storable(text) for text in texts):
            raise WorkbenchError(f"There is a character that is not text in the {name}. Remove it.")
    if spec.kind == "rule":
        local_judge(spec)
    if spec.endpoint is None:
        return
    check_access(spec.endpoint)
    if len(spec.examples) > MAX_EXAMPLES:
        raise WorkbenchError(f"A judge takes at most {MAX_EXAMPLES} examples. A few clear ones work best.")
    names = renderer_for(spec).names
    if spec.answers == "probability":
        _check_labels(spec, names)
    elif (spec.pass_label, spec.fail_label, spec.threshold) != ("Pass", "Fail", 0.5):
        raise WorkbenchError("Only a judge that answers by probability has a threshold and its own labels.")


def check_access(endpoint: Endpoint) -> None:
    check_endpoint(endpoint)
    if endpoint.provider == "hf" and (endpoint.base_url or endpoint.key_env):
        raise WorkbenchError("An hf: model runs on this machine, so it takes no base URL or key variable.")
    # Many keys, such as gsk_x1Y2, would do as a variable's name, but have letters of both cases.
    name = endpoint.key_env
    if name and not (name.isupper() or name in os.environ):
        raise WorkbenchError("Give the name of the key's variable, such as MY_API_KEY, and not the key.")


def _check_labels(spec: JudgeSpec, names: frozenset[str]) -> None:
    if spec.provider == "anthropic":
        raise WorkbenchError("Anthropic gives no probabilities. Let this judge answer with a verdict.")
    if len({"", spec.pass_label.strip().casefold(), spec.fail_label.strip().casefold()}) < 3:
        raise WorkbenchError("The pass label and the fail label must be two different words.")
    for name, label in (("pass_label", spec.pass_label), ("fail_label", spec.fail_label)):
        if name not in names and label.casefold() not in spec.template.casefold():
            raise WorkbenchError(
                f"The template never offers the answer {label!r}, whose probability is read. Ask for it, "
                "or set the pass label and the fail label to the words that the template asks for."
            )


def _destination(spec: JudgeSpec) -> tuple[str, str | None, str | None]:
    return spec.provider, spec.base_url, spec.key_env


def _host(url: object) -> str | None:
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
        if not (model := model_id(model)).startswith("python:"):
            return model, {}
        if not (previous and previous.model == model):
            user.require_owner("make a Python function a judge")  # importing it runs code
        model = functions.imported(model)
    name, source = functions.hand_over(model)
    return name, {"source": source}
