"""Tells whether a trace that an earlier release stored was read from this row, though it read it otherwise.

No earlier reader is kept. Each took its texts whole from the row, so a stored trace is this row if the row
holds everything that it says, and neither gives another answer nor carries the conversation on.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import accumulate
from typing import Any

from workbench.core.hashing import without_layout
from workbench.core.traces import Message, Trace
from workbench.formats.labels.values import look_like_critiques, look_like_verdicts
from workbench.formats.tables.column_names import ROLES, names_a_remark, snake_case
from workbench.formats.tables.json_values import as_text, parse_if_json, parse_if_literal
from workbench.formats.tables.table import ORIGINAL
from workbench.formats.traces.columns import trial_column
from workbench.formats.traces.messages import Turn, is_chat, plain_chat, without_reasoning
from workbench.formats.traces.row_ids import METADATA, attributes_of, contradictions

_RANDOM_ID = re.compile(r"[0-9a-f-]{16,}")
_CHOSEN_BY_READERS = ("model", "group", f"{METADATA}id", f"{METADATA}name")
_BESIDE_MESSAGES = {*ROLES["question"], *ROLES["answer"], *ROLES["history"], *ROLES["system"]}
_ATTRIBUTES = ("id", "group", "model", "time", "metadata")
_CONTENT = [name for name in Trace._fields if name not in _ATTRIBUTES]


def say_the_same(one: Trace, other: Trace) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in _CONTENT)


class Rereading:
    """A row as it is read today, with the column of each role."""

    def __init__(self, cells: Mapping[str, Any], trace: Trace, roles: Mapping[str, str]) -> None:
        self._cells, self.trace, self._has_answer_column = cells, trace, "answer" in roles
        self._has_several_inputs = isinstance(cells.get(roles.get("question", "")), dict)
        self.is_from_a_tool = ORIGINAL in cells
        self.is_plain = not self.is_from_a_tool and _is_plain(cells, roles)

    @cached_property
    def texts(self) -> set[str]:
        """Every text that some reader could have taken from the row."""
        said = {"", *(message.text for message in self.trace.messages)}
        return said.union(*map(_texts_in, self._cells.values()))

    def was_stored_as(self, stored: Trace, hash_before: str | None) -> bool:
        """A trace with a `hash_before` has today's reading, and only that and the earlier one are it."""
        hashes = (stored.content_hash, hash_before)
        has_own_id = stored.id.partition("-")[0] not in hashes
        if not self._may_have_the_id_of(stored, has_own_id):
            return False
        is_unchanged = self.in_place_of(stored).content_hash in hashes or self.trace.content_hash in hashes
        if not self._is_from_the_run_of(stored, has_own_id, is_unchanged):
            return False
        if is_unchanged or hash_before:
            return is_unchanged
        if self.is_plain or not self._holds_all_of(stored):
            return False
        if self.is_from_a_tool and (has_own_id or stored.time or "id" in stored.metadata):
            return self._has_the_answer_of(stored)  # it is the same record, however much more is read of it
        if self._has_the_answer_of(stored):
            return self._says_no_more_than(stored, but_the_answer=_is_structured(stored.answer))
        # An earlier guess may have put another field, such as the expected output, after the messages.
        has_replies = len(self.trace.messages) > 2 and not self._has_answer_column
        return has_replies and self._says_no_more_than(stored, but_the_answer=False)

    def in_place_of(self, stored: Trace) -> Trace:
        """Return today's reading under the stored id, with what only the earlier import was told to read."""
        row = self.trace
        if self.is_plain:
            return row._replace(id=stored.id)
        return row._replace(
            id=stored.id,
            references=row.references or stored.references,
            system=row.system or stored.system,
            context=row.context if self.is_from_a_tool else row.context or stored.context,
        )

    def loses_turns_of(self, stored: Trace) -> bool:
        """Tell whether the earlier import named a column of turns that this one leaves out."""
        return not self.is_from_a_tool and len(self.trace.messages) + 1 < len(stored.messages)

    def _may_have_the_id_of(self, stored: Trace, has_own_id: bool) -> bool:
        """A tool's reader may now take the id from another field, and an id may now be read as the group."""
        row = self.trace
        if not has_own_id:
            return row.id in ("", stored.id) or self.is_from_a_tool
        if self.is_from_a_tool and stored.id in self.texts:
            return True
        return stored.id == (row.id or row.group)

    def _is_from_the_run_of(self, stored: Trace, has_own_id: bool, is_unchanged: bool) -> bool:
        """A tracer's random id names one run. A task's id, or none, may come again with another run."""
        row = self.trace
        is_random = has_own_id and self.is_from_a_tool and bool(_RANDOM_ID.fullmatch(stored.id))
        if is_random and (stored.id == row.id or stored.time == row.time):
            return True
        if stored.time not in ("", row.time):
            return False
        if not (has_own_id and stored.id == row.id):
            return self._has_the_attributes_of(stored, is_unchanged)
        if self.is_from_a_tool and is_unchanged:
            return self._has_the_attributes_of(stored, is_unchanged)
        return stored.model == row.model or stored.model in self.texts

    def _has_the_attributes_of(self, stored: Trace, is_unchanged: bool) -> bool:
        """With no id to go by, the same words at another time or in another channel are another trace."""
        scalars = {name: value for name, value in stored.metadata.items() if not _is_structured(value)}
        before, now = attributes_of(stored._replace(metadata=scalars)), attributes_of(self.trace)
        if self.is_from_a_tool:  # its reader may now take these from other fields
            now = {name: value for name, value in now.items() if name not in _CHOSEN_BY_READERS}
        if contradictions(before, now) or (is_unchanged and stored.time != self.trace.time):
            return False
        if self.is_plain:  # it gains only what an earlier release took for a label or its reason, and a group
            gained = (
                name.removeprefix(METADATA) for name in now.keys() - attributes_of(stored).keys() - {"group"}
            )
            if not all(names_a_remark(name) or trial_column([name]) for name in gained):
                return False
        return all(name in now or value in self.texts for name, value in before.items())

    def _holds_all_of(self, stored: Trace) -> bool:
        # A tool's reader puts calls together from several fields.
        messages = (m for m in stored.messages if not (self.is_from_a_tool and m.role == "tool_call"))
        said = map(_words_of, messages)
        return all(map(self._holds, (stored.system, *said, *stored.references, *stored.context)))

    def _holds(self, text: str) -> bool:
        """Tell whether the text is one of the row's, several line after line, or JSON made of them."""
        if without_layout(text) in self._bare_texts or self._holds_in_parts(text):
            return True
        value = parse_if_literal(text)
        if isinstance(value, dict):
            value = list(value.values())
        return isinstance(value, list) and all(self._holds(as_text(item)) for item in value)

    def _holds_in_parts(self, text: str) -> bool:
        lines = list(map(without_layout, text.split("\n")))
        whole, starts = "".join(lines), {0}
        for end in accumulate(map(len, lines)):
            if any(whole[start:end] in self._bare_texts for start in starts):
                starts.add(end)
        return len(whole) in starts

    @cached_property
    def _bare_texts(self) -> set[str]:
        return set(map(without_layout, self.texts))

    def _has_the_answer_of(self, stored: Trace) -> bool:
        """The earlier answer may be missing, or be the JSON around today's. It is never another text."""
        before, now = stored.answer, self.trace.answer
        if before is None or without_layout(before) == without_layout(now or ""):
            return True
        if _is_structured(before):
            return now is None or without_layout(now) in _all_words(before)
        if self._has_answer_column:
            return False
        last_said = next((text for role, text in self.trace.messages[::-1] if role == "assistant"), "")
        return without_layout(before) in map(without_layout, (last_said, *last_said.split("\n")))

    def _says_no_more_than(self, stored: Trace, *, but_the_answer: bool) -> bool:
        """A log may hold a conversation once for each of its turns, and each is a trace of its own."""
        row = self.trace._replace(answer=None) if but_the_answer else self.trace
        with_files = {attached.message for attached in row.attachments}  # these may have had no text
        said = [
            text
            for at, (role, text) in enumerate(row.messages)
            if text and role in ("user", "assistant") and at not in with_files
        ]
        kept = [stored.system, *(text for _, text in stored.messages), *stored.metadata.values()]
        if len(said) > len(stored.messages) and not any(map(_is_structured, kept)):
            return False
        known = _all_words(kept)
        if any(map(is_chat, stored.metadata.values())):  # metadata never holds a text such as "Yes, please"
            said = [text for text in said if not (look_like_critiques([text]) or look_like_verdicts([text]))]
        if not self._has_several_inputs:  # an earlier release dropped those beside the question
            said.append(row.system)
        return all(without_layout(line) in known for text in said for line in text.split("\n"))


def _is_plain(cells: Mapping[str, Any], roles: Mapping[str, str]) -> bool:
    """Tell whether the row has only plain text and messages, which every release reads alike."""
    for role, column in roles.items():
        if role == "messages":
            is_alone = not any(snake_case(name) in _BESIDE_MESSAGES for name in cells)
            if not (is_alone and column in ROLES[role] and plain_chat(cells.get(column))):
                return False
        elif role not in _ATTRIBUTES and (column not in cells or _is_structured(cells[column])):
            return False
    return True


def _is_structured(value: Any) -> bool:
    if isinstance(value, str):
        return value.lstrip().startswith(("{", "["))
    return isinstance(value, dict | list)


def _texts_in(value: Any) -> Iterator[str]:
    """Yield the value as text, and likewise everything inside it, even inside JSON that a string holds."""
    if isinstance(value, Turn):
        value = value.text
    yield as_text(value)
    if isinstance(value, str):
        yield without_reasoning(value)
        inner = parse_if_literal(parse_if_json(value, '[{"'))
        if inner != value:
            yield from _texts_in(inner)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)


def _all_words(value: Any) -> str:
    return "\0".join(map(without_layout, _texts_in(value)))


def _words_of(message: Message) -> str:
    """Return what a reader took whole. It put a call's name and arguments together itself."""
    if message.role == "tool_call" and message.text.endswith(")"):
        return message.text.partition("(")[2][:-1]
    return message.text
