"""A short cut for the commonest chat, which has roles and texts alone and ends with a question's answer."""

from typing import Any

from workbench.core.traces import Message
from workbench.formats.traces.messages.attachments import MEDIA_TOKEN_START
from workbench.formats.traces.messages.chats import Chat
from workbench.formats.traces.messages.parts import CALL_IN_TEXT


def is_plain_message(message: Any) -> bool:
    """Tell whether a message is a role and a text, with nothing in the text to take out."""
    if type(message) is not dict or len(message) != 2:
        return False
    text = message.get("content")
    if type(text) is not str or not text or message.get("role") not in ("user", "assistant", "system"):
        return False
    if "<" in text and ("<think" in text or CALL_IN_TEXT in text):
        return False
    return not ("@" in text and MEDIA_TOKEN_START in text)


def plain_chat(messages: Any) -> Chat | None:
    """Return what `chat_of(turns_of(messages))` would, several times faster, or None if it is not plain."""
    if type(messages) is not list:
        return None
    system, said = "", []
    for message in messages:
        if not is_plain_message(message):
            return None
        role, text = message["role"], message["content"]
        if role != "system":
            said.append((role, text))
        elif not system and not said:
            system = text
        else:
            return None
    if len(said) < 2:
        return None
    (answerer, answer), (asker, question) = said.pop(), said.pop()
    if asker != "user" or answerer != "assistant" or question.isspace():
        return None
    return Chat._make((question, answer, system, tuple(map(Message._make, said)), (), (), (), False))
