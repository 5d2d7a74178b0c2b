"""Judges as TOML files, for version control."""

import tomllib
from pathlib import Path
from typing import Any

import orjson
import tomli_w

from workbench.core.errors import WorkbenchError
from workbench.core.labels import Mode
from workbench.core.paths import File
from workbench.judges import settings
from workbench.judges.kinds import judge_for, kind_of
from workbench.judges.kinds.cascade import CASCADE_MODEL
from workbench.judges.kinds.panel import PANEL_MODEL
from workbench.judges.short_questions import asks_short_question
from workbench.judges.spec import JudgeSpec
from workbench.prompts.templates import DEFAULT_TEMPLATES
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.workflows.judges.combining import save_imported
from workbench.workflows.judges.editing import draft_judge
from workbench.workflows.judges.members import version_of
from workbench.workflows.judges.versions import save_draft

MAX_FILE_SIZE = 10_000_000
_DERIVED = {
    "model",
    "scope",
    "criteria_version",
    "definition",
    "exclusions",
    "source",
}  # not taken as settings
_MODEL_DEFAULT = "default"


def judge_toml(store: Store, judge: str, version: int | None = None) -> str:
    """Write a judge's current version, or the one with this number, as TOML. It holds no key."""
    with store.read() as db:
        wanted = judge_versions.named(db, judge, version)
    spec = JudgeSpec.of(wanted.spec)
    if not judge_for(spec).can_run:
        raise WorkbenchError(f"{judge!r} holds imported verdicts and has no settings. Export its verdicts.")
    fields = spec.model_dump(mode="json", exclude_defaults=True)
    _spell_nulls(fields)
    head = {"name": wanted.judge, "mode": wanted.mode, "fingerprint": wanted.fingerprint}
    return tomli_w.dumps(head | fields, multiline_strings=True)


def export_judge(store: Store, judge: str, path: File, version: int | None = None) -> Path:
    """Write a judge to a TOML file."""
    store.user.require_owner("write files on this machine")
    file = Path(path)
    if file.suffix.lower() != ".toml":
        raise WorkbenchError(f"A judge is written as TOML. End {file.name!r} with .toml.")
    file.write_text(judge_toml(store, judge, version), encoding="utf-8", newline="\n")
    return file


def import_judge(
    store: Store,
    file: File | bytes,
    *,
    name: str | None = None,
    mode: str | None = None,
    examples: int | None = None,
) -> Version:
    """Add the judge in a TOML file, given by path or as bytes. What the file leaves out takes its default.

    The definition comes from this project's failure mode. `examples` picks that many from this project's
    train split, in place of the file's.
    """
    fields = _read(store, file)
    own_name, own_mode, _ = (fields.pop(key, None) for key in ("name", "mode", "fingerprint"))
    name, mode = name or own_name, mode or own_mode
    if not (isinstance(name, str) and isinstance(mode, str)):
        raise WorkbenchError(
            'The file must name the judge and its failure mode: name = "..." and mode = "...".'
        )
    failure_mode, spec = _drafted(store, name, mode, JudgeSpec.of(fields), examples)
    if spec.members:
        return save_imported(store, name, failure_mode, spec)
    return save_draft(store, name, failure_mode, spec)


def _drafted(
    store: Store, name: str, mode: str, spec: JudgeSpec, examples: int | None
) -> tuple[Mode, JudgeSpec]:
    """Check a file's judge as if it were added here."""
    if spec.model in (PANEL_MODEL, CASCADE_MODEL):
        return _drafted_with_members(store, name, mode, spec, examples)
    kind = kind_of(settings.model_id(spec.model))
    names = (kind.settings | spec.model_fields_set) - _DERIVED
    changes = {key: value for key, value in spec if key in names}
    if kind.has_prompt:
        with store.read() as db:
            failure_mode = modes.named(db, mode)
            changes["wording"] = _wording(db, failure_mode, spec)
        is_default = DEFAULT_TEMPLATES[spec.scope].includes(spec.template) or asks_short_question(spec)
        if spec.scope is not failure_mode.scope and is_default:
            changes["template"] = ""  # for the default of this scope
    if examples is not None:
        changes["examples"] = examples
    return draft_judge(store, name, mode, spec.model, changes)


def _drafted_with_members(
    store: Store, name: str, mode_name: str, spec: JudgeSpec, examples: int | None
) -> tuple[Mode, JudgeSpec]:
    """The weights and bands stay those of the file."""
    with store.read() as db:
        mode = modes.named(db, mode_name)
    members = []
    for member in spec.members:
        judge = judge_for(member.spec)
        if judge.can_run:
            picked = examples if member.spec.all_examples else None
            members.append(dict(member) | {"spec": _drafted(store, name, mode_name, member.spec, picked)[1]})
            continue
        with store.read() as db:
            version = version_of(db, member)
        if version is None or version.mode != mode.name:
            raise WorkbenchError(
                f"Import the verdicts of {member.judge!r} for {mode.name!r} first, with the file's threshold "
                "if they are scores. This judge reads them."
            )
        members.append(dict(member))
    spec = spec.changed(members=members, scope=mode.scope, criteria_version=mode.criteria.meaning)
    settings.check(judge_for(spec))
    return mode, spec


def _wording(db: Db, mode: Mode, spec: JudgeSpec) -> int:
    """Find the version of the criteria that the file quotes, if it still holds, or else the latest."""
    for criteria in modes.history(db, mode.id):
        is_quoted = (criteria.definition, criteria.exclusions) == (spec.definition, spec.exclusions)
        if is_quoted and criteria.meaning == mode.criteria.meaning:
            return criteria.version
    return mode.criteria.version


def _read(store: Store, file: File | bytes) -> dict[str, Any]:
    if not isinstance(file, bytes):
        store.user.require_owner("read files on this machine")
        with Path(file).open("rb") as opened:
            file = opened.read(MAX_FILE_SIZE + 1)
    if len(file) > MAX_FILE_SIZE:
        raise WorkbenchError(f"A judge's file takes at most {MAX_FILE_SIZE // 10**6} MB.")
    try:
        fields = tomllib.loads(file.decode("utf-8-sig"))
        _read_nulls(fields)
    except (ValueError, RecursionError) as error:
        raise WorkbenchError(f"The judge's file is not valid TOML in UTF-8: {error}.") from None
    return fields


def _spell_nulls(fields: dict[str, Any]) -> None:
    """TOML has no null, so a temperature of None becomes a word and metadata become JSON."""
    if fields.get("temperature", 0) is None:
        fields["temperature"] = _MODEL_DEFAULT
    for example in fields.get("examples", ()):
        if "metadata" in example:
            example["metadata"] = orjson.dumps(example["metadata"]).decode()
    for member in fields.get("members", ()):
        _spell_nulls(member["spec"])


def _read_nulls(fields: dict[str, Any]) -> None:
    if fields.get("temperature") == _MODEL_DEFAULT:
        fields["temperature"] = None
    for example in _tables(fields.get("examples")):
        if isinstance(example.get("metadata"), str):
            example["metadata"] = orjson.loads(example["metadata"])
    for spec in _tables([member.get("spec") for member in _tables(fields.get("members"))]):
        _read_nulls(spec)


def _tables(value: object) -> list[dict[str, Any]]:
    """Whatever is of another shape is refused with the settings."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
