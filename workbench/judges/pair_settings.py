"""Making and changing a comparison's judge."""

from collections.abc import Mapping
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.core.users import User
from workbench.judges import settings
from workbench.judges.functions import PairFunction
from workbench.judges.kinds import pair_judge_for
from workbench.judges.rubric import OVERLAP_MODEL
from workbench.judges.spec import JudgeSpec
from workbench.prompts.pairs import pair_template


def revised_judge(
    user: User,
    previous: JudgeSpec | None,
    model: str | PairFunction | None,
    weighted: bool | None,
    criteria: str,
    changes: Mapping[str, Any],
) -> JudgeSpec:
    """The previous judge with these changes, checked. Its `definition` holds the criteria."""
    name, source = _named(user, previous, model)
    spec = settings.revised(previous, name, {**changes, **source})
    settings.check_rights(user, previous, spec)
    if spec.endpoint is None:
        if weighted:
            raise WorkbenchError(
                "Only a model gives probabilities. A function may return a share from 0 to 1."
            )
        return spec
    if weighted is None:
        weighted = _is_weighted_by_default(previous, spec)
    answers = "probability" if weighted else "verdict"
    spec = spec.changed(answers=answers, definition=criteria, template=pair_template(spec.template, answers))
    settings.check(pair_judge_for(spec))
    return spec


def _is_weighted_by_default(previous: JudgeSpec | None, spec: JudgeSpec) -> bool:
    if previous and previous.endpoint:
        return previous.answers == "probability"
    return spec.provider == "hf"  # small local models write no usable critique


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
