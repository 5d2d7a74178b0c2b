"""Making and changing a comparison's judge."""

from collections.abc import Mapping
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.users import User
from workbench.judges import settings
from workbench.judges.pair_judge import PairFunction
from workbench.judges.rubric import OVERLAP_MODEL
from workbench.judges.spec import JudgeSpec
from workbench.prompts.pairs import DEFAULT_CRITERIA, DEFAULT_TEMPLATES, pair_renderer

SETTINGS = ("template", "base_url", "key_env", "temperature", "max_tokens", "allow_self_judging")


def revised_judge(
    user: User,
    previous: JudgeSpec | None,
    model: str | PairFunction | None,
    weighted: bool | None,
    criteria: str | None,
    changes: Mapping[str, Any],
) -> JudgeSpec:
    """The previous judge with these changes, checked. Its `definition` holds the criteria."""
    if unknown := sorted(set(changes).difference(SETTINGS)):
        raise WorkbenchError(f"A comparison has no setting named {unknown[0]!r}.")
    name, source = _named(user, previous, model)
    spec = settings.revised(previous, name, {**changes, **source})
    settings.check_rights(user, previous, spec)
    if (endpoint := spec.endpoint) is None:
        if weighted:
            raise WorkbenchError(
                "Only a model gives probabilities. A function may return a share from 0 to 1."
            )
        return spec
    if weighted is None:  # small local models write no usable critique
        weighted = previous.answers == "probability" if previous and previous.endpoint else name[:3] == "hf:"
    answers = "probability" if weighted else "verdict"
    if not spec.template or spec.template in DEFAULT_TEMPLATES.values():
        spec = spec.changed(template=DEFAULT_TEMPLATES[answers])
    spec = spec.changed(answers=answers, definition=(criteria or spec.definition or DEFAULT_CRITERIA).strip())
    if weighted and spec.provider == "anthropic":
        raise WorkbenchError("Anthropic's models give no probabilities. Judge without weighted preferences.")
    settings.check_access(endpoint)
    pair_renderer(spec.template, spec.definition)
    return spec


def _named(
    user: User, previous: JudgeSpec | None, model: str | PairFunction | None
) -> tuple[str, dict[str, str]]:
    if model is None:
        if previous is None:
            raise WorkbenchError(
                "Say which model judges: openai:ID, anthropic:ID, hf:ID, python:NAME or overlap."
            )
        return previous.model, {}
    if isinstance(model, str) and model.strip().lower() in ("overlap", OVERLAP_MODEL):
        return OVERLAP_MODEL, {}
    name, source = settings.named_model(user, previous, model)
    if name.startswith("rule:"):
        raise WorkbenchError("Keyword rules cannot compare two answers. For a keyless judge, use overlap.")
    return name, source
