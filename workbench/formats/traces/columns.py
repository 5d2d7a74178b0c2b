"""Which column holds which part of a trace."""

from collections.abc import Iterable, Mapping
from typing import Any

from workbench.core.errors import WorkbenchError
from workbench.formats.labels.values import look_like_verdicts
from workbench.formats.tables.column_names import (
    KNOWN,
    PLAIN_ANSWERS,
    ROLES,
    names_a_judgement,
    names_a_remark,
    snake_case,
)
from workbench.formats.tables.json_values import as_list
from workbench.formats.tables.sources import BadRowError
from workbench.formats.tables.table import Sample, cells_of, find_column
from workbench.formats.traces.messages import is_chat, turns_of
from workbench.formats.traces.times import utc_time

NO_COLUMN = "none"
_TRIALS = ("trial", "trial_id", "trial_index", "attempt", "epoch", "repetition", "rollout", "run_index")
_TASKS = ("task_id", "problem_id", "scenario_id", "instance_id", "case_id")
_OF_TOOLS = ("input", "inputs", "output", "outputs", "request", "response", "messages")
_MAY_BE_EXPECTED = ("answer", "output", "outputs")


def recognise(row: Mapping[str, Any], named: Mapping[str, str | None], sample: Sample) -> dict[str, str]:
    """Find the column of each role, such as "question", in rows shaped like this one.

    The columns that the user has `named` come first.
    """
    cells = dict(cells_of(row))
    by_name = _by_name([name for name in cells if name not in named.values()], row, named)
    roles = {role: column for role, column in named.items() if column}
    for role, names in ROLES.items():
        if role in named:
            continue
        candidates = [column for name in names for column in by_name.get(name, ())]
        candidates = [name for name in candidates if _suits(role, sample.get(name) or [cells[name]])]
        if candidates and role == "answer":
            roles[role] = _answer_among(candidates, sample)
        elif candidates and role in ("reference", "context"):  # an export may have an empty one beside it
            roles[role] = max(candidates, key=lambda name: bool(sample.get(name)))
        elif candidates:
            roles[role] = candidates[0]
    if not {"question", "messages"} & {*roles, *named}:
        speakers = by_name.get("user") or by_name.get("human")
        chats = [name for name in row if name not in roles.values() and is_chat(row[name])]
        if speakers and "assistant" in by_name:
            roles["question"] = speakers[0]
        if chats:
            roles["messages"] = chats[0]
    if "id" not in roles and "id" not in named and {"task_id", "model_id"} <= by_name.keys():
        roles["id"] = f"{by_name['task_id'][0]}+{by_name['model_id'][0]}"
    tasks = [column for name in _TASKS for column in by_name.get(name, ())]
    if tasks and trial_column(row) and "group" not in named:
        roles.setdefault("group", tasks[0])
    if "messages" in roles and "system" not in named and "system_instruction" in by_name:  # Gemini's
        roles.setdefault("system", by_name["system_instruction"][0])
    question = roles.get("question", "")
    passages = [f"{question}.{name}" for name in ROLES["context"] if f"{question}.{name}" in cells]
    if passages and "context" not in named:
        roles.setdefault("context", passages[0])
    may_be_a_chat = "messages" not in roles and snake_case(question) != "question"
    if may_be_a_chat and any(map(is_chat, sample.get(question, [])[:5])):
        roles["messages"] = roles.pop("question")
    return roles


def are_the_users_own(named: Mapping[str, str | None], row: Mapping[str, Any]) -> bool:
    """Tell whether the named columns hold the whole conversation, and are none that a tracing tool writes."""
    columns = [named.get("messages")]
    if not named.get("messages"):
        columns = [named.get("question"), named.get("answer")]
    matches = [find_column(column or "", row) for column in columns]
    return all(name and "." not in name and snake_case(name) not in _OF_TOOLS for name in matches)


def trial_column(columns: Iterable[str]) -> str | None:
    """Find the column that numbers the runs of one task."""
    return next((name for name in columns if snake_case(name) in _TRIALS), None)


def task_column(columns: Iterable[str]) -> str | None:
    """Find the column that names a row's task."""
    return next((name for name in columns if snake_case(name) in _TASKS), None)


def ruled_out_by(chats: list[Any], answer_column: str | None) -> list[str]:
    """List the roles that no guess may fill beside these chats, which are from a column that the user named.

    Only chats that all wait for a reply can take their answer from another column.
    """
    speakers = [speakers_in(chat) for chat in chats if is_chat(chat)]
    roles = ["question", "history", "steps", "closing"]
    if any("system" in chat for chat in speakers):
        roles.append("system")
    if any(chat[-1] != "user" for chat in speakers if chat):
        return [*roles, "answer"]
    all_have_replies = bool(speakers) and all("assistant" in chat for chat in speakers)
    if all_have_replies and snake_case(answer_column or "") in _MAY_BE_EXPECTED:
        raise WorkbenchError(
            f"the messages end with the user's turn, and {answer_column!r} could be the reply to it or the "
            "expected answer. Name it with --answer or with --reference, or pass --answer none."
        )
    return roles


def speakers_in(chat: Any) -> list[str]:
    try:
        return [turn.role for turn in turns_of(as_list(chat), "user")]
    except BadRowError:  # it is reported when its row is read
        return []


def _by_name(free: list[str], row: Mapping[str, Any], named: Mapping[str, Any]) -> dict[str, list[str]]:
    """Group columns by snake-case name. If none holds what was said, a path goes by its last part too."""
    outer: dict[str, list[str]] = {}
    inner: dict[str, list[str]] = {}
    for name in free:
        if name in row:
            outer.setdefault(snake_case(name), []).append(name)
        first, _, last = name.rpartition(".")
        if not name.startswith(("scores.", "metadata.")):
            is_reference = snake_case(first).removesuffix("_outputs") in ROLES["reference"]
            if is_reference:
                last = "reference"
            inner.setdefault(snake_case(last), []).append(name)
    has_question = named.get("question") or outer.keys() & {*ROLES["question"], *ROLES["messages"]}
    has_chat = any(is_chat(row[name]) for name in free if name in row and snake_case(name) not in KNOWN)
    if has_question or has_chat or named.get("messages"):
        return outer
    return inner | outer


def _answer_among(columns: list[str], sample: Sample) -> str:
    """Prefer `model_answer` to `answer`, which may be a reference. Any other choice would be a guess."""
    filled = [name for name in columns if sample.get(name)] or columns[:1]
    outermost = [name for name in filled if not any(name.startswith(f"{other}.") for other in filled)]
    specific = [name for name in outermost if snake_case(name.rpartition(".")[2]) not in PLAIN_ANSWERS]
    best, *others = specific or outermost
    if others:
        raise WorkbenchError(
            f"both {best!r} and {others[0]!r} could hold the answer to judge. Name it with "
            "--answer, and the other with --reference if it is the right answer."
        )
    return best


def _suits(role: str, values: list[Any]) -> bool:
    if role == "messages":
        return any(isinstance(value, list) or is_chat(value) for value in values[:20])
    if role == "reference":
        return not look_like_verdicts(values) or not any(
            snake_case(str(v)) in ("pass", "fail") for v in values
        )
    return role != "time" or any(map(is_time, values[:20]))


def is_time(value: Any) -> bool:
    for day_first in (True, False):
        try:
            return bool(utc_time(value, day_first))
        except WorkbenchError:
            continue
    return False


def looks_like_labels(column: str, values: list[Any]) -> bool:
    if any(isinstance(value, dict) for value in values) or names_a_remark(column.rpartition(".")[2]):
        return False
    return names_a_judgement(column) or look_like_verdicts(values)
