"""A row's cells, put together as one conversation."""

from collections.abc import Mapping
from typing import Any

from workbench.core.traces import Attachment
from workbench.formats.tables.json_values import as_dict, as_list, as_text
from workbench.formats.tables.sources import BadRowError
from workbench.formats.traces.messages import (
    Chat,
    Turn,
    chat_of,
    earlier_turns,
    holds_messages,
    kept_in_place,
    turns_of,
    without_reasoning,
)

_NO_REPLY = Turn("assistant", "")


def chat_in(cells: Mapping[str, Any], named: Mapping[str, str | None]) -> Chat:
    """Read the cells, given by role. Where they disagree, a column that the user named wins."""
    earlier = turns_of(cells.get("system"), "system") + earlier_turns(cells.get("history"))
    asked, said = turns_of(cells.get("question"), "user"), _answer_turns(cells.get("answer"))
    _refuse_unread(asked, named)
    messages = as_list(cells.get("messages"))
    if not messages:
        return _chat_of_columns(cells, earlier, asked, said)
    if not all(map(holds_messages, messages)):
        raise BadRowError('its messages must be a JSON list of objects, each with a "role" and "content".')
    turns = earlier + turns_of(messages, "user")
    _refuse_unread(turns, named)
    chat = chat_of(turns)
    if "question" not in cells and "answer" not in cells:
        return chat
    question, final = chat_of(asked).question, chat_of(said)
    if chat.closing and "answer" in cells and chat.answer != final.answer:
        chat = chat_of([*turns, _NO_REPLY])  # the user's last turn is what the column answers
    is_asked = any(turn.role == "user" and turn.text == question for turn in turns)
    has_new_question = question and "question" not in named and not is_asked
    if has_new_question and "answer" in cells and chat.answer not in (None, final.answer):
        chat = chat_of([*turns, *asked, _NO_REPLY])  # the messages are only the history
    if named.get("question"):
        chat = chat._replace(question=question)
    if "answer" not in named and None not in (chat.answer, final.answer) and chat.answer != final.answer:
        raise BadRowError(
            "its messages end with one answer, and a column holds another. Name that column with --answer "
            "to judge it, or with --reference if it is the right answer."
        )
    if final.answer == chat.answer:
        return chat._replace(cut_short=chat.cut_short or final.cut_short)
    if final.answer is not None or ("answer" in named and "answer" in cells):
        return _with_answer_of(final, chat)
    return chat


def _refuse_unread(turns: list[Turn], named: Mapping[str, str | None]) -> None:
    for turn in turns:
        if turn.unread and not named.get("question" if turn.role == "user" else "answer"):
            raise BadRowError(turn.unread)


def _answer_turns(answer: Any) -> list[Turn]:
    if isinstance(answer, str):
        return [Turn("assistant", without_reasoning(answer))]
    return turns_of(answer, "assistant") or [_NO_REPLY]


def _chat_of_columns(
    cells: Mapping[str, Any], earlier: list[Turn], asked: list[Turn], said: list[Turn]
) -> Chat:
    if not chat_of(asked).question:  # an earlier turn never stands in for the question
        earlier = [turn for turn in earlier if turn.role == "system"]
    steps, closing = earlier_turns(cells.get("steps")), earlier_turns(cells.get("closing"))
    chat = chat_of(earlier + asked + kept_in_place(steps) + said + kept_in_place(closing))
    exported = tuple(map(_exported_attachment, as_list(cells.get("attachments"))))
    if exported:
        return chat._replace(attachments=exported)
    return chat


def _exported_attachment(item: Any) -> Attachment:
    fields = as_dict(item)
    if type(fields.get("message")) is not int:
        raise BadRowError('each of its attachments must be a JSON object with the number of its "message".')
    return Attachment(fields["message"], *(as_text(fields.get(name)) for name in Attachment._fields[1:]))


def _with_answer_of(final: Chat, chat: Chat) -> Chat:
    answer_at = len(chat.history) + bool(chat.question) + len(chat.tools)
    kept = [attached for attached in chat.attachments if attached.message < answer_at]
    added = [attached._replace(message=answer_at) for attached in final.attachments]
    return chat._replace(answer=final.answer, attachments=(*kept, *added), cut_short=final.cut_short)
