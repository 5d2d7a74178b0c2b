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
from workbench.judges.spec import JudgeSpec
from workbench.prompts.templates import DEFAULT_TEMPLATES
from workbench.store.db.database import Store
from workbench.store.db.sql import Db
from workbench.store.judges import judge_versions
from workbench.store.judges.judge_versions import Version
from workbench.store.labelling import modes
from workbench.workflows.judges.editing import draft_judge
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
_MODEL_DEFAULT = "default"  # TOML has no null


def judge_toml(store: Store, judge: str, version: int | None = None) -> str:
    """Write a judge's current version, or the one with this number, as TOML. It holds no key."""
    with store.read() as db:
        wanted = judge_versions.named(db, judge, version)
    spec = JudgeSpec.of(wanted.spec)
    if not judge_for(spec).can_run:
        raise WorkbenchError(f"{judge!r} holds imported verdicts and has no settings. Export its verdicts.")
    fields = spec.model_dump(mode="json", exclude_defaults=True)
    if spec.temperature is None:
        fields["temperature"] = _MODEL_DEFAULT
    for example in fields.get("examples", ()):
        if "metadata" in example:
            example["metadata"] = orjson.dumps(example["metadata"]).decode()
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
    spec = JudgeSpec.of(fields)
    kind = kind_of(settings.model_id(spec.model))
    names = (kind.settings | set(fields)) - _DERIVED
    changes = {key: value for key, value in spec if key in names}
    if kind.has_prompt:
        with store.read() as db:
            failure_mode = modes.named(db, mode)
            changes["wording"] = _wording(db, failure_mode, spec)
        if spec.scope is not failure_mode.scope and DEFAULT_TEMPLATES[spec.scope].includes(spec.template):
            changes["template"] = ""  # for the default of this scope
    if examples is not None:
        changes["examples"] = examples
    return save_draft(store, name, *draft_judge(store, name, mode, spec.model, changes))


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
        examples = fields.get("examples")
        for example in examples if isinstance(examples, list) else ():
            if isinstance(example, dict) and isinstance(example.get("metadata"), str):
                example["metadata"] = orjson.loads(example["metadata"])
    except (ValueError, RecursionError) as error:
        raise WorkbenchError(f"The judge's file is not valid TOML in UTF-8: {error}.") from None
    if fields.get("temperature") == _MODEL_DEFAULT:
        fields["temperature"] = None
    return fields
