"""Making scorers, and making a pass/fail judge of one."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Scope
from workbench.core.names import checked_name
from workbench.judges import settings
from workbench.judges.kinds import judge_for, scorer_for
from workbench.judges.rubric import OVERLAP_MODEL, Rubric
from workbench.judges.spec import JudgeSpec, ModelSettings
from workbench.judges.thresholds import threshold_of, without_threshold
from workbench.models.providers.access import PROVIDERS
from workbench.prompts.scores import SCORE_TEMPLATES
from workbench.scoring.scale import Method, Scale
from workbench.store import scores
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions, outcomes
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.store.scores import Scorer
from workbench.workflows.judges.examples import refuse_leaks
from workbench.workflows.judges.members import reopen_waiting
from workbench.workflows.judges.versions import save_version, with_criteria

_OVERLAP = JudgeSpec(model=OVERLAP_MODEL, rubric=Rubric(method=Method.RATING, scale=Scale(0, 1)))
_USUAL_SCALES = {Method.RATING: "1-10", Method.CATEGORY: "poor=0, fair=0.5, good=1", Method.GEVAL: "1-5"}


def add_scorer(
    store: Store,
    name: str,
    model: str | None = None,
    *,
    criteria: str | None = None,
    method: str | None = None,
    scale: str | None = None,
    examples: Sequence[Mapping[str, Any]] | None = None,
    min_mass: float | None = None,
    parts: Sequence[str] | None = None,
    **changes: Unpack[ModelSettings],
) -> Scorer:
    """Add a scorer, or change one, keeping whatever is not given.

    `model` is "openai:ID", "anthropic:ID", "hf:ID" or "overlap" (with the reference; it takes nothing else).
    `method` is "rating", "category" or "geval", and `scale` is such as "1-5" or "bad=0, good=1". An example
    has a question, an answer and a score, and may have a reason and a reference. The rest is as for a judge.
    """
    name = checked_name(name, "scorer")
    given = {
        "criteria": criteria,
        "method": method,
        "scale": scale,
        "examples": examples,
        "min_mass": min_mass,
    }
    given = {field: value for field, value in given.items() if value is not None}
    stored = list_scorers(store) if store.exists else []
    before = next((JudgeSpec.of(known.spec) for known in stored if known.name == name), None)
    if before and not model:
        model = before.model
    if not model:
        raise WorkbenchError(f"Say which model the new scorer {name!r} uses, or choose overlap.")
    if model in ("overlap", OVERLAP_MODEL):
        if given or changes or parts:
            raise WorkbenchError("The overlap scorer asks no model, so it takes no other settings.")
        spec = _OVERLAP
    else:
        previous = before if before and before.endpoint else None
        spec = _model_scorer(previous, model, given, parts, changes)
        settings.check_rights(store.user, previous, spec)
        settings.check(scorer_for(spec))
    store.create()
    with store.write() as db:
        return scores.save_scorer(db, name, spec.fingerprint, spec.model_dump(mode="json"))


def list_scorers(store: Store) -> list[Scorer]:
    """List the current version of each scorer."""
    with store.read() as db:
        return scores.listed(db)


def threshold_scorer(
    store: Store, scorer: str, mode: str, pass_from: float | None = None, *, judge: str | None = None
) -> Version:
    """Make a pass/fail judge that passes a score of `pass_from` or more. It reuses the scorer's replies.

    By default that is the middle of the scale. `fit_threshold` then finds the best one on dev.
    """
    with store.write() as db:
        source, failure_mode = scores.named(db, scorer), modes.named(db, mode)
        if failure_mode.scope is not Scope.ANSWER and scorer_for(source.spec).can_run:
            raise WorkbenchError(
                f"A scorer scores the last answer, and {mode!r} is about the whole conversation. "
                "Add a judge for it instead."
            )
        scale = rubric_of(source).scale
        if pass_from is None:
            pass_from = (scale.low + scale.high) / 2
        if not scale.low < pass_from <= scale.high:
            raise WorkbenchError(f"The threshold must be above {scale.low:g} and at most {scale.high:g}.")
        name = checked_name(judge or scorer, "judge")
        if any(known.judge == name and not known.spec.get("rubric") for known in judge_versions.listed(db)):
            raise WorkbenchError(f"The name {name!r} is taken by a judge that is no scorer. Choose another.")
        spec = JudgeSpec.of(source.spec).changed(pass_from=pass_from)
        if judge_for(spec).has_prompt:
            spec = with_criteria(spec, failure_mode.criteria)
        refuse_leaks(db, failure_mode, judge_for(spec).prompt_texts())
        version = save_version(db, name, failure_mode, spec, store.user.name)
        record_verdicts(db, source)
        return version


def record_verdicts(db: Db, scorer: Scorer) -> None:
    """Give the judges made of recorded scores their verdicts, since no run can ask for those."""
    source = JudgeSpec.of(scorer.spec)
    if scorer_for(source).can_run:
        return
    for version in judge_versions.every_version(db):
        spec = JudgeSpec.of(version.spec)
        threshold = threshold_of(spec)
        if threshold and without_threshold(spec) == source:
            recorded = scores.everywhere(db, scorer).items()
            outcomes.save(
                db, version, {id_: threshold.applied(score.as_outcome()) for id_, score in recorded}
            )
            reopen_waiting(db, version.judge)


def rubric_of(scorer: Scorer) -> Rubric:
    return Rubric.model_validate(scorer.spec["rubric"])


def _model_scorer(
    previous: JudgeSpec | None,
    model: str,
    given: dict[str, Any],
    parts: Sequence[str] | None,
    changes: ModelSettings,
) -> JudgeSpec:
    if model.partition(":")[0].strip().lower() not in PROVIDERS:
        raise WorkbenchError(
            f"{model!r} cannot be a scorer's model. Write openai:ID, anthropic:ID, hf:ID or overlap."
        )
    spec = settings.revised(previous, settings.model_id(model), changes)
    old = previous.rubric if previous else None
    scale = old.scale if old else None
    if "scale" in given:
        scale = Scale.parse(given["scale"])
    method = given.get("method", old.method if old else _usual_method(spec, scale))
    if method not in list(Method):
        raise WorkbenchError(f"{method!r} is not a method. Choose from: {', '.join(Method)}.")
    template = SCORE_TEMPLATES.template_for(method, spec.template, parts)
    scale = scale or Scale.parse(_USUAL_SCALES[method])
    rubric = dict(old or {}) | given | {"method": method, "scale": scale}
    return spec.changed(rubric=rubric, template=template)


def _usual_method(spec: JudgeSpec, scale: Scale | None) -> str:
    if spec.provider == "hf":  # small local models write no usable critique
        return "geval"
    return "category" if scale and scale.labels else "rating"
